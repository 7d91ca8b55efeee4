#include "compiler/artifacts/snapshot.h"

#include <inttypes.h>

#include "compiler/artifacts/xla_proto.h"
#include "proto/hlo.pb-c.h"

#define SET_DIMS(arena, message, field, dims) \
  message_set_dims(arena, &(message)->field, &(message)->n_##field, dims)

typedef struct Writer {
  Arena *arena;
  Map computations;  // From each written computation to its message.
  int64_t next_id;   // Instructions and computations share the numbers.
} Writer;

static Kiln__LiteralProto *literal_proto(Arena *arena, const HloLiteral *literal) {
  Kiln__LiteralProto *proto = message_create(arena, &kiln__literal_proto__descriptor);
  proto->shape = shape_proto(arena, &literal->shape);
  ProtobufCBinaryData *const byte_fields[HLO_TYPE_COUNT] = {
      [HLO_PRED] = &proto->preds, [HLO_S8] = &proto->s8s,     [HLO_U8] = &proto->u8s,
      [HLO_S16] = &proto->s16s,   [HLO_U16] = &proto->u16s,   [HLO_F16] = &proto->f16s,
      [HLO_BF16] = &proto->bf16s, [HLO_F32] = &proto->f32s,   [HLO_F64] = &proto->f64s,
      [HLO_C64] = &proto->c64s,   [HLO_C128] = &proto->c128s,
  };
  size_t *const count_fields[HLO_TYPE_COUNT] = {
      [HLO_S32] = &proto->n_s32s,
      [HLO_S64] = &proto->n_s64s,
      [HLO_U32] = &proto->n_u32s,
      [HLO_U64] = &proto->n_u64s,
  };
  HloType type = literal->shape.type;
  if (byte_fields[type]) {
    *byte_fields[type] =
        (ProtobufCBinaryData){(size_t)hlo_array_bytes(&literal->shape), literal->data};
    return proto;
  }
  // Only the list that gets a count is written.
  proto->s32s = literal->data;
  proto->s64s = literal->data;
  proto->u32s = literal->data;
  proto->u64s = literal->data;
  *count_fields[type] = (size_t)dims_product(literal->shape.dims);
  return proto;
}

static Kiln__Window *window_proto(Arena *arena, const HloWindow *window) {
  Kiln__Window *proto = message_create(arena, &kiln__window__descriptor);
  proto->n_dimensions = (size_t)window->sizes.count;
  proto->dimensions = ARENA_ARRAY(arena, Kiln__WindowDimension *, window->sizes.count);
  for (int i = 0; i < window->sizes.count; i++) {
    Kiln__WindowDimension *dimension = message_create(arena, &kiln__window_dimension__descriptor);
    dimension->size = window->sizes.at[i];
    dimension->stride = window->strides.at[i];
    dimension->padding_low = window->pad_low.at[i];
    dimension->padding_high = window->pad_high.at[i];
    dimension->window_dilation = window->window_dilation.at[i];
    dimension->base_dilation = window->base_dilation.at[i];
    proto->dimensions[i] = dimension;
  }
  return proto;
}

static Kiln__PaddingConfig *padding_proto(Arena *arena, const HloPadding *padding) {
  Kiln__PaddingConfig *proto = message_create(arena, &kiln__padding_config__descriptor);
  proto->n_dimensions = (size_t)padding->low.count;
  proto->dimensions = ARENA_ARRAY(arena, Kiln__PaddingConfigDimension *, padding->low.count);
  for (int i = 0; i < padding->low.count; i++) {
    proto->dimensions[i] = message_create(arena, &kiln__padding_config_dimension__descriptor);
    proto->dimensions[i]->edge_padding_low = padding->low.at[i];
    proto->dimensions[i]->edge_padding_high = padding->high.at[i];
    proto->dimensions[i]->interior_padding = padding->interior.at[i];
  }
  return proto;
}

static void set_slice(Arena *arena, const HloSlice *slice, Kiln__HloInstructionProto *proto) {
  proto->n_slice_dimensions = (size_t)slice->starts.count;
  proto->slice_dimensions = ARENA_ARRAY(arena, Kiln__SliceDimensions *, slice->starts.count);
  for (int i = 0; i < slice->starts.count; i++) {
    proto->slice_dimensions[i] = message_create(arena, &kiln__slice_dimensions__descriptor);
    proto->slice_dimensions[i]->start = slice->starts.at[i];
    proto->slice_dimensions[i]->limit = slice->limits.at[i];
    proto->slice_dimensions[i]->stride = slice->strides.at[i];
  }
}

static Kiln__DotDimensionNumbers *dot_proto(Arena *arena, const HloDotDims *dot) {
  Kiln__DotDimensionNumbers *proto =
      message_create(arena, &kiln__dot_dimension_numbers__descriptor);
  SET_DIMS(arena, proto, lhs_contracting_dimensions, dot->lhs_contracting);
  SET_DIMS(arena, proto, rhs_contracting_dimensions, dot->rhs_contracting);
  SET_DIMS(arena, proto, lhs_batch_dimensions, dot->lhs_batch);
  SET_DIMS(arena, proto, rhs_batch_dimensions, dot->rhs_batch);
  return proto;
}

static void set_convolution(Arena *arena, const HloConvolution *convolution,
                            Kiln__HloInstructionProto *proto) {
  Dims input = convolution->input_layout;
  Dims kernel = convolution->kernel_layout;
  Dims output = convolution->output_layout;
  int last = input.count - 1;
  Kiln__ConvolutionDimensionNumbers *numbers =
      message_create(arena, &kiln__convolution_dimension_numbers__descriptor);
  numbers->input_batch_dimension = input.at[0];
  numbers->input_feature_dimension = input.at[last];
  numbers->output_batch_dimension = output.at[0];
  numbers->output_feature_dimension = output.at[last];
  numbers->kernel_input_feature_dimension = kernel.at[last - 1];
  numbers->kernel_output_feature_dimension = kernel.at[last];
  SET_DIMS(arena, numbers, input_spatial_dimensions, dims_slice(input, 1, last));
  SET_DIMS(arena, numbers, output_spatial_dimensions, dims_slice(output, 1, last));
  SET_DIMS(arena, numbers, kernel_spatial_dimensions, dims_slice(kernel, 0, last - 1));
  proto->convolution_dimension_numbers = numbers;
  proto->window = window_proto(arena, &convolution->window);
  proto->feature_group_count = convolution->feature_groups;
  proto->batch_group_count = convolution->batch_groups;
}

static Kiln__IndexingDimensionNumbers *indexing_proto(Arena *arena, const HloIndexing *indexing) {
  Kiln__IndexingDimensionNumbers *proto =
      message_create(arena, &kiln__indexing_dimension_numbers__descriptor);
  SET_DIMS(arena, proto, window_dims, indexing->window_dims);
  SET_DIMS(arena, proto, collapsed_dims, indexing->collapsed_dims);
  SET_DIMS(arena, proto, index_map, indexing->index_map);
  proto->index_vector_dim = indexing->index_vector_dim;
  return proto;
}

static Kiln__TriangularSolveOptions *solve_proto(Arena *arena, HloTriangular options) {
  Kiln__TriangularSolveOptions *proto =
      message_create(arena, &kiln__triangular_solve_options__descriptor);
  proto->left_side = options.left_side;
  proto->lower = options.lower;
  proto->unit_diagonal = options.unit_diagonal;
  proto->transpose_a = 1 + (int32_t)options.transpose_a;  // XLA's 0 is "invalid".
  return proto;
}

static void set_comparison(const Hlo *x, Kiln__HloInstructionProto *proto) {
  static char *const DIRECTIONS[] = {[HLO_EQ] = "EQ", [HLO_NE] = "NE", [HLO_LT] = "LT",
                                     [HLO_LE] = "LE", [HLO_GT] = "GT", [HLO_GE] = "GE"};
  proto->comparison_direction = DIRECTIONS[x->attributes.comparison.direction];
  if (x->attributes.comparison.total_order &&
      hlo_type_is(hlo_type(x->operands[0]), HLO_KIND_FLOAT)) {
    proto->comparison_type = "TOTALORDER";
  }
}

static void set_dimensions(Arena *arena, const Hlo *x, Kiln__HloInstructionProto *proto) {
  if (x->opcode == HLO_DYNAMIC_SLICE) {
    SET_DIMS(arena, proto, dynamic_slice_sizes, x->dimensions);
  } else if (x->opcode == HLO_FFT) {
    SET_DIMS(arena, proto, fft_length, x->dimensions);
  } else {
    SET_DIMS(arena, proto, dimensions, x->dimensions);
  }
}

static void set_attributes(Arena *arena, const Hlo *x, Kiln__HloInstructionProto *proto) {
  static char *const FUSION_KINDS[] = {
      [HLO_LOOP_FUSION] = "kLoop", [HLO_INPUT_FUSION] = "kInput", [HLO_OUTPUT_FUSION] = "kOutput"};
  const HloAttributes *attributes = &x->attributes;
  switch (x->opcode) {
    case HLO_BATCH_NORM_GRAD:
    case HLO_BATCH_NORM_INFERENCE:
    case HLO_BATCH_NORM_TRAINING:
      proto->epsilon = attributes->batch_norm.epsilon;
      proto->feature_index = attributes->batch_norm.feature_index;
      break;
    case HLO_CHOLESKY:
      proto->cholesky_options = message_create(arena, &kiln__cholesky_options__descriptor);
      proto->cholesky_options->lower = attributes->triangular.lower;
      break;
    case HLO_COMPARE:
      set_comparison(x, proto);
      break;
    case HLO_CONSTANT:
      proto->literal = literal_proto(arena, attributes->literal);
      break;
    case HLO_CONVOLUTION:
      set_convolution(arena, attributes->convolution, proto);
      break;
    case HLO_DOT:
      proto->dot_dimension_numbers = dot_proto(arena, attributes->dot);
      break;
    case HLO_FFT:
    case HLO_FFT_STEP:
      proto->fft_type = (int32_t)attributes->fft_type;
      break;
    case HLO_FUSION:
      proto->fusion_kind = FUSION_KINDS[attributes->fusion_kind];
      break;
    case HLO_GATHER:
      proto->gather_dimension_numbers = indexing_proto(arena, attributes->indexing);
      SET_DIMS(arena, proto, gather_slice_sizes, attributes->indexing->slice_sizes);
      break;
    case HLO_GET_TUPLE_ELEMENT:
      proto->tuple_index = attributes->number;
      break;
    case HLO_PAD:
      proto->padding_config = padding_proto(arena, attributes->padding);
      break;
    case HLO_PARAMETER:
      proto->parameter_number = attributes->number;
      break;
    case HLO_REDUCE_WINDOW:
    case HLO_SELECT_AND_SCATTER:
      proto->window = window_proto(arena, attributes->window);
      break;
    case HLO_SCATTER:
      proto->scatter_dimension_numbers = indexing_proto(arena, attributes->indexing);
      break;
    case HLO_SLICE:
      set_slice(arena, attributes->slice, proto);
      break;
    case HLO_SORT:
      proto->is_stable = true;
      break;
    case HLO_TRIANGULAR_SOLVE:
      proto->triangular_solve_options = solve_proto(arena, attributes->triangular);
      break;
    default:
      break;
  }
}

static Kiln__OpMetadata *source_proto(Arena *arena, const HloSource *source) {
  Kiln__OpMetadata *proto = message_create(arena, &kiln__op_metadata__descriptor);
  if (source->op) proto->op_type = arena_strdup(arena, source->op);
  if (source->node) proto->op_name = arena_strdup(arena, source->node);
  return proto;
}

// As XLA writes it. The two agree because the importers start each one from an identity.
static const Hlo *as_reduce_window(Arena *arena, const Hlo *prefix) {
  const HloWindow window =
      hlo_running_window(hlo_dims(prefix->operands[0]), prefix->dimensions.at[0], false);
  Hlo *x = arena_copy(arena, prefix, sizeof *prefix);
  x->opcode = HLO_REDUCE_WINDOW;
  x->dimensions = NO_DIMS;
  x->attributes.window = arena_copy(arena, &window, sizeof window);
  return x;
}

// The instructions of a computation are numbered from `first_id`, by position.
static Kiln__HloInstructionProto *instruction_proto(const Writer *writer, const Hlo *x,
                                                    int64_t first_id) {
  Arena *arena = writer->arena;
  if (x->opcode == HLO_REDUCE_PREFIX) x = as_reduce_window(arena, x);
  Kiln__HloInstructionProto *proto =
      message_create(arena, &kiln__hlo_instruction_proto__descriptor);
  proto->id = first_id + x->position;
  proto->opcode = arena_strdup(arena, hlo_opcode_name(x->opcode));
  proto->name = arena_printf(arena, "%s.%" PRId64, proto->opcode, proto->id);
  proto->shape = shape_proto(arena, &x->shape);
  if (x->source) proto->metadata = source_proto(arena, x->source);
  proto->n_operand_ids = (size_t)x->operand_count;
  proto->operand_ids = ARENA_ARRAY(arena, int64_t, x->operand_count);
  for (int i = 0; i < x->operand_count; i++) {
    proto->operand_ids[i] = first_id + x->operands[i]->position;
  }
  proto->n_called_computation_ids = (size_t)x->callee_count;
  proto->called_computation_ids = ARENA_ARRAY(arena, int64_t, x->callee_count);
  for (int i = 0; i < x->callee_count; i++) {
    const Kiln__HloComputationProto *callee = map_get_pointer(&writer->computations, x->callees[i]);
    // XLA lists a loop's body before its condition.
    proto->called_computation_ids[x->opcode == HLO_WHILE ? 1 - i : i] = callee->id;
  }
  set_dimensions(arena, x, proto);
  set_attributes(arena, x, proto);
  return proto;
}

static Kiln__ProgramShapeProto *signature_proto(Arena *arena, const HloComputation *computation,
                                                Kiln__HloInstructionProto *const *instructions) {
  const HloVector *parameters = &computation->parameters;
  Kiln__ProgramShapeProto *proto = message_create(arena, &kiln__program_shape_proto__descriptor);
  proto->n_parameters = proto->n_parameter_names = (size_t)parameters->count;
  proto->parameters = ARENA_ARRAY(arena, Kiln__ShapeProto *, parameters->count);
  proto->parameter_names = ARENA_ARRAY(arena, char *, parameters->count);
  for (int i = 0; i < parameters->count; i++) {
    proto->parameters[i] = instructions[parameters->at[i]->position]->shape;
    proto->parameter_names[i] = instructions[parameters->at[i]->position]->name;
  }
  proto->result = instructions[computation->root->position]->shape;
  return proto;
}

static Kiln__HloComputationProto *computation_proto(Writer *writer,
                                                    const HloComputation *computation) {
  Arena *arena = writer->arena;
  const HloVector *instructions = &computation->instructions;
  Kiln__HloComputationProto *proto =
      message_create(arena, &kiln__hlo_computation_proto__descriptor);
  proto->n_instructions = (size_t)instructions->count;
  proto->instructions = ARENA_ARRAY(arena, Kiln__HloInstructionProto *, instructions->count);
  for (int i = 0; i < instructions->count; i++) {
    proto->instructions[i] = instruction_proto(writer, instructions->at[i], writer->next_id);
  }
  proto->root_id = writer->next_id + computation->root->position;
  proto->id = writer->next_id + instructions->count;
  proto->name = arena_printf(arena, "computation.%" PRId64, proto->id);
  proto->program_shape = signature_proto(arena, computation, proto->instructions);
  writer->next_id = proto->id + 1;
  map_put_pointer(&writer->computations, computation, proto);
  return proto;
}

static bool check_opcodes(const HloComputation *computation, Diagnostics *diagnostics) {
  for (int i = 0; i < computation->instructions.count; i++) {
    const Hlo *x = computation->instructions.at[i];
    if (x->opcode != HLO_ERFC && x->opcode != HLO_ERF_PLUS_ONE &&
        !hlo_opcode_is(x->opcode, HLO_QUANTISED)) {
      continue;
    }
    return report_error(
        diagnostics, "--out_session_module: node '%s' needs %s, which XLA's HLO does not have",
        x->source && x->source->node ? x->source->node : "", hlo_opcode_name(x->opcode));
  }
  return true;
}

bool snapshot_serialise(const HloModule *module, Arena *arena, Bytes *snapshot,
                        Diagnostics *diagnostics) {
  Writer writer = {.arena = arena, .computations = {.arena = arena}, .next_id = 1};
  HloComputationVector order = hlo_module_post_order(module, arena);
  Kiln__HloModuleProto proto = KILN__HLO_MODULE_PROTO__INIT;
  proto.n_computations = (size_t)order.count;
  proto.computations = ARENA_ARRAY(arena, Kiln__HloComputationProto *, order.count);
  for (int i = 0; i < order.count; i++) {
    if (!check_opcodes(order.at[i], diagnostics)) return false;
    proto.computations[i] = computation_proto(&writer, order.at[i]);
  }
  const Kiln__HloComputationProto *entry = map_get_pointer(&writer.computations, module->entry);
  proto.name = "tfcompile";
  proto.entry_computation_name = entry->name;
  proto.entry_computation_id = entry->id;
  proto.host_program_shape = entry->program_shape;

  Kiln__HloProto hlo = KILN__HLO_PROTO__INIT;
  hlo.hlo_module = &proto;
  Kiln__HloSnapshot whole = KILN__HLO_SNAPSHOT__INIT;
  whole.hlo = &hlo;
  *snapshot = message_serialise(arena, &whole.base);
  return true;
}
