#include "compiler/hlo/attribute_lists.h"

#define LISTS(...) ((HloAttributeLists){COUNT_OF(((const Dims *[]){__VA_ARGS__})), {__VA_ARGS__}})
#define WINDOW_LISTS(w)                                                           \
  &(w)->sizes, &(w)->strides, &(w)->pad_low, &(w)->pad_high, &(w)->base_dilation, \
      &(w)->window_dilation

HloAttributeLists hlo_attribute_lists(const Hlo *instruction) {
  const HloAttributes a = instruction->attributes;
  switch (instruction->opcode) {
    case HLO_BROADCAST:
    case HLO_CONCATENATE:
    case HLO_DYNAMIC_SLICE:
    case HLO_FFT:
    case HLO_IOTA:
    case HLO_REDUCE:
    case HLO_REDUCE_PREFIX:
    case HLO_REVERSE:
    case HLO_SORT:
    case HLO_TRANSPOSE:
      return LISTS(&instruction->dimensions);
    case HLO_SLICE:
      return LISTS(&a.slice->starts, &a.slice->limits, &a.slice->strides);
    case HLO_PAD:
      return LISTS(&a.padding->low, &a.padding->high, &a.padding->interior);
    case HLO_REDUCE_WINDOW:
    case HLO_SELECT_AND_SCATTER:
      return LISTS(WINDOW_LISTS(a.window));
    case HLO_DOT:
      return LISTS(&a.dot->lhs_batch, &a.dot->lhs_contracting, &a.dot->rhs_batch,
                   &a.dot->rhs_contracting);
    case HLO_CONVOLUTION:
      return LISTS(&a.convolution->input_layout, &a.convolution->kernel_layout,
                   &a.convolution->output_layout, WINDOW_LISTS(&a.convolution->window));
    case HLO_GATHER:
      return LISTS(&a.indexing->window_dims, &a.indexing->collapsed_dims, &a.indexing->index_map,
                   &a.indexing->slice_sizes);
    case HLO_SCATTER:
      return LISTS(&a.indexing->window_dims, &a.indexing->collapsed_dims, &a.indexing->index_map);
    default:
      return (HloAttributeLists){0};
  }
}
