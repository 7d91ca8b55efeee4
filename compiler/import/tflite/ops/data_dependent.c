// Ops whose result's length depends on the values of an input.
#include "compiler/hlo/formula.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/selection.h"
#include "compiler/import/sizes/sizes.h"
#include "compiler/import/tflite/lowering.h"

static void lower_where(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *flags = nn_real_flags(b, hlo_compare_to(b, HLO_NE, tflite_input(op, 0), 0));
  const NnSelection found =
      nn_select_flagged(b, hlo_reshape(b, flags, DIMS(hlo_element_count(flags))));
  Hlo *coordinates = nn_coordinates(b, found.positions, hlo_dims(flags));
  tflite_set_converted_output(op, 0, sized_prefix(b, coordinates, 0, found.length));
}

static void lower_unique(TfliteOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = tflite_input_of_rank(op, 0, 1), *count = NULL;
  if (hlo_failed(b)) return;
  const NnGroups groups = nn_in_order_of_appearance(b, nn_group_equal_slices(b, x, 0), &count);
  tflite_set_output(op, 0, sized_prefix(b, nn_gather(b, x, groups.firsts, 0, 0), 0, count));
  tflite_set_converted_output(op, 1, groups.numbers);
}

static const TfliteLowering LOWERINGS[] = {
    {"UNIQUE", lower_unique, 0, TFLITE_NO_OPTIONS, TFLITE_QUANTISED},
    {"WHERE", lower_where, 0, TFLITE_NO_OPTIONS, TFLITE_PLAIN},
};

const TfliteFamily tflite_data_dependent_family = {"Lengths that depend on data", LOWERINGS,
                                                   COUNT_OF(LOWERINGS)};
