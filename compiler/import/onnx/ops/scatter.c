// Writing elements by their indices. One that is out of range when the model runs is skipped.
#include <inttypes.h>
#include <string.h>

#include "compiler/import/math/division.h"
#include "compiler/import/nn/indexing.h"
#include "compiler/import/nn/window.h"
#include "compiler/import/onnx/ops/elements.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"

// The old value counts as one of the terms.
static Hlo *scatter_mean(HloBuilder *b, Hlo *x, Hlo *indices, Hlo *updates) {
  HloType type = hlo_type(x);
  nn_check(b, hlo_type_is(type, HLO_KIND_INTEGER | HLO_KIND_FLOAT), "it cannot take a mean of %s",
           hlo_type_name(type));
  bool is_float = hlo_type_is(type, HLO_KIND_FLOAT);
  HloType wide = is_float ? HLO_F64 : hlo_type_is(type, HLO_KIND_SIGNED) ? HLO_S64 : HLO_U64;
  x = hlo_convert(b, x, wide);
  Hlo *sums = nn_scatter_nd(b, HLO_ADD, x, indices, hlo_convert(b, updates, wide));
  Hlo *counts = nn_scatter_nd(b, HLO_ADD, hlo_like(b, x, 1), indices, hlo_scalar(b, wide, 1));
  return hlo_convert(b, is_float ? hlo_div(b, sums, counts) : math_floor_div(b, sums, counts),
                     type);
}

static Hlo *scatter(OnnxOp *op, Hlo *x, Hlo *indices, Hlo *updates) {
  static const HloOpcode COMBINERS[] = {NN_REPLACE, HLO_ADD, HLO_MULTIPLY, HLO_MAXIMUM,
                                        HLO_MINIMUM};
  HloBuilder *b = op->builder;
  int reduction = onnx_attr_choice(op, "reduction", "none add mul max min mean");
  nn_check(b, hlo_type(updates) == hlo_type(x), "the data and the updates must be of one type");
  if (reduction == COUNT_OF(COMBINERS)) return scatter_mean(b, x, indices, updates);
  return nn_scatter_nd(b, COMBINERS[reduction], x, indices, updates);
}

// PyTorch's scatter_add has an index for each element, so a sum of rows expands each row's index.
static bool names_whole_rows(const Hlo *x, const Hlo *indices) {
  if (indices->opcode != HLO_BROADCAST || hlo_element_count(indices) == 0) return false;
  const Hlo *given = indices->operands[0];
  return hlo_rank(given) > 0 && indices->dimensions.at[0] == 0 &&
         hlo_element_count(given) == hlo_dim(indices, 0) &&
         dims_equal(dims_erase(hlo_dims(indices), 0), dims_erase(hlo_dims(x), 0));
}

static void lower_scatter_elements(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *updates = onnx_input(op, 2);
  Hlo *positions = onnx_element_positions(op, false);
  for (int d = 0; d < hlo_rank(updates) && d < hlo_rank(positions); d++)
    sized_match(b, &positions, d, &updates, d);
  nn_check_dims(b, "the updates", updates, hlo_dims(positions));
  if (hlo_failed(b)) return;
  const Hlo *indices = onnx_input(op, 1);
  if (onnx_axis(op, onnx_attr_int(op, "axis", 0), hlo_rank(x)) == 0 &&
      names_whole_rows(x, indices)) {
    Hlo *rows = hlo_reshape(b, indices->operands[0], DIMS(hlo_dim(indices, 0), 1));
    rows = onnx_positive_indices(op, rows, x, DIMS(0));
    onnx_set_output(op, 0, scatter(op, x, rows, updates));
    return;
  }
  positions = hlo_reshape(b, positions, dims_concat(hlo_dims(positions), DIMS(1)));
  Hlo *flat = scatter(op, onnx_flattened(b, sized_bare(b, x)), positions, updates);
  onnx_set_output(op, 0, sized_like(b, hlo_reshape(b, flat, hlo_dims(x)), x));
}

// Whether constant tuples of indices go through a box in row-major order, and if so which.
static bool fills_box(const Hlo *indices, Dims *corner, Dims *sizes) {
  int64_t count = hlo_element_count(indices);
  if (indices->opcode != HLO_CONSTANT || count == 0) return false;
  const HloLiteral *values = indices->attributes.literal;
  int depth = (int)hlo_dim(indices, -1);
  for (int d = 0; d < depth; d++) {
    dims_push(corner, hlo_literal_get_int(values, d));
    dims_push(sizes, hlo_literal_get_int(values, count - depth + d) - corner->at[d] + 1);
    if (sizes->at[d] <= 0) return false;
  }
  if (dims_product(*sizes) != count / depth) return false;
  Dims at = dims_filled(depth, 0);
  int64_t position = 0;
  do {
    for (int d = 0; d < depth; d++) {
      if (hlo_literal_get_int(values, position++) != corner->at[d] + at.at[d]) return false;
    }
  } while (dims_next_index(&at, sizes));
  return true;
}

static Hlo *replace_box(HloBuilder *b, Hlo *x, Hlo *updates, Dims corner, Dims sizes) {
  Hlo *starts[HLO_MAX_RANK];
  for (int d = 0; d < hlo_rank(x); d++) {
    starts[d] = hlo_scalar_int(b, HLO_S64, d < corner.count ? corner.at[d] : 0);
  }
  sizes = dims_concat(sizes, dims_slice(hlo_dims(x), corner.count, hlo_rank(x)));
  return hlo_dynamic_update_slice(b, x, hlo_reshape(b, updates, sizes), starts);
}

// PyTorch spells an assignment to a slice as one of these, with an index for each element.
static void lower_scatter_nd(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = onnx_input(op, 0), *indices = onnx_input_in_ranks(op, 1, 1, HLO_MAX_RANK);
  Hlo *updates = onnx_input(op, 2);
  if (!nn_check(b, hlo_dim(indices, -1) <= hlo_rank(x),
                "the indices have more coordinates than the data has dimensions")) {
    return;
  }
  int depth = (int)hlo_dim(indices, -1);
  for (int d = 0; d < hlo_rank(indices) - 1 && d < hlo_rank(updates); d++)
    sized_match(b, &indices, d, &updates, d);
  nn_check_dims(b, "the updates", updates,
                dims_concat(dims_slice(hlo_dims(indices), 0, hlo_rank(indices) - 1),
                            dims_slice(hlo_dims(x), depth, hlo_rank(x))));
  indices = onnx_positive_indices(op, indices, x, dims_range(0, depth));
  if (hlo_failed(b)) return;
  Dims corner = NO_DIMS, sizes = NO_DIMS;
  bool replaces = strcmp(onnx_attr_string(op, "reduction", "none"), "none") == 0;
  onnx_set_output(op, 0,
                  replaces && !x->sizes && !updates->sizes && fills_box(indices, &corner, &sizes)
                      ? replace_box(b, x, updates, corner, sizes)
                      : scatter(op, x, indices, updates));
}

static void lower_tensor_scatter(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *cache = onnx_input_in_ranks(op, 0, 2, HLO_MAX_RANK), *update = onnx_input(op, 1);
  int rank = hlo_rank(cache), axis = onnx_axis(op, onnx_attr_int(op, "axis", -2), rank);
  int64_t batch = hlo_dim(cache, 0), room = hlo_dim(cache, axis), length = hlo_dim(update, axis);
  nn_check(b, axis > 0, "'axis' cannot be the batch's");
  nn_check(b, length <= room, "the update is longer than the cache");
  nn_check(b, onnx_input_type(op, 1) == onnx_input_type(op, 0),
           "the cache and the update must be of one type");
  Dims dims = hlo_dims(cache), grid = DIMS(batch, length, 1);
  dims.at[axis] = length;
  nn_check_dims(b, "the update", update, dims);
  Hlo *starts = onnx_has_input(op, 2) ? onnx_input(op, 2) : hlo_full(b, HLO_S64, DIMS(batch), 0);
  if (!nn_check_dims(b, "the write indices", starts, DIMS(batch))) return;
  Hlo *steps = hlo_broadcast(b, starts, grid, DIMS(0));
  steps = hlo_add(b, steps, hlo_iota(b, HLO_S64, grid, 1));
  if (onnx_attr_choice(op, "mode", "linear circular") == 1) {
    steps = math_floor_mod(b, steps, hlo_scalar_int(b, HLO_S64, room));
  }
  Hlo *indices = hlo_concatenate(b, HLO_LIST(hlo_iota(b, HLO_S64, grid, 0), steps), 2);
  onnx_set_output(op, 0,
                  nn_scatter_in_dims(b, NN_REPLACE, cache, indices, update, DIMS(0, axis),
                                     dims_complement(rank, DIMS(0, axis))));
}

// For each tap and each position of the window, the row-major position in the image, or -1.
static Hlo *window_positions(HloBuilder *b, const HloWindow *window, Dims image) {
  int rank = image.count;
  Dims grid = dims_concat(window->sizes, nn_window_output(window, image));
  Hlo *positions = hlo_full(b, HLO_S64, grid, 0), *is_outside = hlo_full(b, HLO_PRED, grid, 0);
  for (int d = 0; d < rank; d++) {
    Hlo *tap = hlo_binary_int(b, HLO_MULTIPLY, hlo_iota(b, HLO_S64, grid, d),
                              window->window_dilation.at[d]);
    Hlo *start = hlo_binary_int(b, HLO_MULTIPLY, hlo_iota(b, HLO_S64, grid, rank + d),
                                window->strides.at[d]);
    Hlo *at = hlo_binary_int(b, HLO_SUBTRACT, hlo_add(b, start, tap), window->pad_low.at[d]);
    is_outside = hlo_or(b, is_outside, hlo_compare_to(b, HLO_LT, at, 0));
    is_outside = hlo_or(b, is_outside, hlo_compare_to(b, HLO_GE, at, (double)image.at[d]));
    positions = hlo_add(b, hlo_binary_int(b, HLO_MULTIPLY, positions, image.at[d]), at);
  }
  return hlo_except(b, positions, is_outside, -1);
}

static void lower_col_to_image(OnnxOp *op) {
  HloBuilder *b = op->builder;
  Hlo *x = hlo_widen(b, onnx_input_in_ranks(op, 0, 3, 3));
  Dims image = onnx_shape_input(op, 1), block = onnx_shape_input(op, 2);
  int rank = image.count;
  Dims strides = onnx_attr_ints(op, "strides", dims_filled(rank, 1));
  Dims dilations = onnx_attr_ints(op, "dilations", dims_filled(rank, 1));
  Dims pads = onnx_attr_ints(op, "pads", dims_filled(2 * rank, 0));
  if (!nn_check(b,
                block.count == rank && strides.count == rank && dilations.count == rank &&
                    pads.count == 2 * rank,
                "the block, strides, dilations and pads must be those of %d dimensions", rank)) {
    return;
  }
  HloWindow window = nn_window(b, block, strides, dilations);
  nn_pad_window(b, &window, dims_slice(pads, 0, rank), dims_slice(pads, rank, 2 * rank));
  if (hlo_failed(b)) return;
  int64_t taps = dims_product(block), blocks = dims_product(nn_window_output(&window, image));
  Dims planes = DIMS(hlo_dim(x, 0), hlo_dim(x, 1) / taps);
  if (!nn_check(b, planes.at[1] * taps == hlo_dim(x, 1) && hlo_dim(x, 2) == blocks,
                "the input must have %" PRId64 " blocks, each of a multiple of %" PRId64
                " elements",
                blocks, taps)) {
    return;
  }
  Hlo *positions = hlo_reshape(b, window_positions(b, &window, image), DIMS(taps, blocks, 1));
  Hlo *zeros = hlo_full(b, hlo_type(x), dims_concat(planes, DIMS(dims_product(image))), 0);
  x = hlo_reshape(b, x, dims_concat(planes, DIMS(taps, blocks)));
  x = nn_scatter_in_dims(b, HLO_ADD, zeros, positions, x, DIMS(2), DIMS(0, 1));
  onnx_set_narrowed_output(op, 0, hlo_reshape(b, x, dims_concat(planes, image)));
}

static const OnnxLowering LOWERINGS[] = {
    {"Col2Im", lower_col_to_image, .since = 18, .inputs = {3, 3},
     .attributes = "dilations pads strides"},
    {"Scatter", lower_scatter_elements, .since = 9, .inputs = {3, 3}, .attributes = "axis"},
    {"ScatterElements", lower_scatter_elements, .since = 11, .inputs = {3, 3},
     .attributes = "axis reduction"},
    {"ScatterND", lower_scatter_nd, .since = 11, .inputs = {3, 3}, .attributes = "reduction"},
    {"TensorScatter", lower_tensor_scatter, .since = 24, .inputs = {2, 3},
     .attributes = "axis mode", .narrow = ONNX_MOVES_NARROW},
};

const OnnxFamily onnx_scatter_family = {"Scattering", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
