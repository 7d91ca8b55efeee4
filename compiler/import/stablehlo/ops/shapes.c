// Constants, tuples, and what changes nothing once shapes are static and there is one device.
#include "compiler/hlo/text/normalise.h"
#include "compiler/import/stablehlo/lowering.h"

static void lower_constant(ShloOp *op) {
  const MlirAttribute *value = shlo_attribute(op, "value", MLIR_TENSOR);
  if (value == NULL) return;
  Hlo *elements = hlo_constant(op->builder, hlo_literal_retain(value->tensor.elements));
  shlo_add_result(op, hlo_broadcast_to(op->builder, elements, value->tensor.shape->dims));
}

static void lower_zeros(ShloOp *op) {
  const HloShape shape = shlo_shape(op, 0);
  shlo_add_result(op, hlo_full(op->builder, shape.type, shape.dims, 0));
}

static void lower_identity(ShloOp *op) {
  for (int i = 0; i < op->result_count; ++i) shlo_add_result(op, shlo_operand(op, i));
}

static void lower_tuple(ShloOp *op) {
  shlo_add_result(op, hlo_tuple(op->builder, op->operands.at, op->operands.count));
}

static void lower_get_tuple_element(ShloOp *op) {
  shlo_add_result(
      op, hlo_get_tuple_element(op->builder, shlo_operand(op, 0), shlo_integer(op, "index")));
}

static void lower_broadcast(ShloOp *op) {
  shlo_add_result(op, hlo_broadcast_to(op->builder, shlo_operand(op, 0), shlo_shape(op, 0).dims));
}

// A dimension of size 1 may grow, which HLO spells as a reshape and then a broadcast.
static void lower_broadcast_in_dim(ShloOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = shlo_operand(op, 0);
  const Dims dimensions = shlo_dims(op, "broadcast_dimensions", NO_DIMS);
  if (dimensions.count != hlo_rank(x))
    hlo_fail(b, "it needs one dimension for each of its operand's");
  Dims sizes = NO_DIMS;
  AttributeValues values = {0};
  for (int d = 0; d < dimensions.count; ++d) {
    if (hlo_dim(x, d) == 1) continue;
    dims_push(&sizes, hlo_dim(x, d));
    dims_push(&values.dimensions, dimensions.at[d]);
  }
  x = hlo_reshape(b, x, sizes);
  const Hlo prototype = {
      .opcode = HLO_BROADCAST, .shape = shlo_shape(op, 0), .operands = &x, .operand_count = 1};
  shlo_add_result(op, build_normalised(b, prototype, &values));
}

static void lower_get_dimension_size(ShloOp *op) {
  const Hlo *x = shlo_operand(op, 0);
  const int64_t dimension = shlo_integer(op, "dimension");
  if (dimension < 0 || dimension >= hlo_rank(x) || hlo_dim(x, dimension) > INT32_MAX)
    hlo_fail(op->builder, "its dimension must exist, and have a size that fits in an i32");
  shlo_add_result(op, hlo_scalar_int(op->builder, HLO_S32, hlo_dim(x, dimension)));
}

const ShloLowering SHLO_SHAPES[] = {
    {"@AllocateBuffer", lower_zeros, 0},
    {"@LayoutConstraint", lower_identity, 0},
    {"@Sharding", lower_identity, 0},
    {"@annotate_device_placement", lower_identity, 0},
    {"@control_dep", lower_identity, 0},
    {"@dce_sink", lower_identity, 0},
    {"@xla.sdy.FuncResultSharding", lower_identity, 0},
    {"chlo.constant", lower_constant, 0},
    {"sdy.constant", lower_constant, 0},
    {"sdy.propagation_barrier", lower_identity, 0},
    {"sdy.reshard", lower_identity, 0},
    {"sdy.sharding_constraint", lower_identity, 0},
    {"sdy.sharding_group", lower_identity, 0},
    {"stablehlo.after_all", lower_zeros, 0},
    {"stablehlo.broadcast", lower_broadcast, 0},
    {"stablehlo.broadcast_in_dim", lower_broadcast_in_dim, 0},
    {"stablehlo.constant", lower_constant, 0},
    {"stablehlo.create_token", lower_zeros, 0},
    {"stablehlo.get_dimension_size", lower_get_dimension_size, 0},
    {"stablehlo.get_tuple_element", lower_get_tuple_element, 0},
    {"stablehlo.optimization_barrier", lower_identity, 0},
    {"stablehlo.partition_id", lower_zeros, 0},
    {"stablehlo.replica_id", lower_zeros, 0},
    {"stablehlo.tuple", lower_tuple, 0},
    {0},
};
