#include <inttypes.h>

#include "compiler/hlo/text/printing.h"
#include "compiler/hlo/text/syntax.h"

static bool is_all(const Dims *list, int64_t value) {
  return dims_equal(*list, dims_filled(list->count, value));
}

static void print_joined(Text *text, const Dims *list, const char *separator) {
  for (int i = 0; i < list->count; ++i)
    text_printf(text, "%s%" PRId64, i > 0 ? separator : "", list->at[i]);
}

static void print_slice(Text *text, const HloSlice *slice) {
  text_append(text, "{");
  for (int i = 0; i < slice->starts.count; ++i) {
    text_printf(text, "%s[%" PRId64 ":%" PRId64, i > 0 ? ", " : "", slice->starts.at[i],
                slice->limits.at[i]);
    if (!is_all(&slice->strides, 1)) text_printf(text, ":%" PRId64, slice->strides.at[i]);
    text_append(text, "]");
  }
  text_append(text, "}");
}

static void print_padding(Text *text, const HloPadding *padding) {
  for (int i = 0; i < padding->low.count; ++i) {
    text_printf(text, "%s%" PRId64 "_%" PRId64, i > 0 ? "x" : "", padding->low.at[i],
                padding->high.at[i]);
    if (!is_all(&padding->interior, 0)) text_printf(text, "_%" PRId64, padding->interior.at[i]);
  }
}

static void print_unless_ones(Text *text, const char *name, const Dims *list) {
  if (is_all(list, 1)) return;
  text_printf(text, " %s=", name);
  print_joined(text, list, "x");
}

static void print_window(Text *text, const HloWindow *window) {
  text_append(text, "{size=");
  print_joined(text, &window->sizes, "x");
  print_unless_ones(text, "stride", &window->strides);
  if (!is_all(&window->pad_low, 0) || !is_all(&window->pad_high, 0)) {
    text_append(text, " pad=");
    print_padding(text, &(HloPadding){.low = window->pad_low, .high = window->pad_high});
  }
  print_unless_ones(text, "lhs_dilate", &window->base_dilation);
  print_unless_ones(text, "rhs_dilate", &window->window_dilation);
  text_append(text, "}");
}

static void print_labels(Text *text, const Dims *layout, bool is_kernel) {
  const LabelsByRole labels = labels_by_role(layout->count, is_kernel);
  for (int i = 0; i < layout->count; ++i)
    text_append_bytes(text, &labels.at[dims_find(*layout, i)], 1);
}

static void print_dim_labels(Text *text, const HloConvolution *convolution) {
  print_labels(text, &convolution->input_layout, false);
  text_append(text, "_");
  print_labels(text, &convolution->kernel_layout, true);
  text_append(text, "->");
  print_labels(text, &convolution->output_layout, false);
}

static void print_callees(Text *text, const HloComputationVector *callees) {
  text_append(text, "{");
  for (int i = 0; i < callees->count; ++i)
    text_printf(text, "%s%%%s", i > 0 ? ", " : "", callees->at[i]->name);
  text_append(text, "}");
}

static void print_value(Text *text, const AttributeSyntax *row, const void *value) {
  switch (row->syntax) {
    case SYNTAX_INTEGER:
      text_printf(text, "%" PRId64, *(const int64_t *)value);
      break;
    case SYNTAX_FLOAT:
      print_float(text, *(const float *)value, HLO_F32);
      break;
    case SYNTAX_WORD:
      text_append(text, row->words[*(const int64_t *)value]);
      break;
    case SYNTAX_LIST:
      text_append(text, "{");
      print_joined(text, value, ",");
      text_append(text, "}");
      break;
    case SYNTAX_DIMENSION:
      print_joined(text, value, ",");
      break;
    case SYNTAX_SLICE:
      print_slice(text, value);
      break;
    case SYNTAX_PADDING:
      print_padding(text, value);
      break;
    case SYNTAX_WINDOW:
      print_window(text, value);
      break;
    case SYNTAX_DIM_LABELS:
      print_dim_labels(text, value);
      break;
    case SYNTAX_CALLEE:
      text_printf(text, "%%%s", (*(HloComputation *const *)value)->name);
      break;
    case SYNTAX_CALLEES:
      print_callees(text, value);
      break;
    case SYNTAX_TRIP_COUNT:
      text_printf(text, "{\"known_trip_count\":{\"n\":\"%" PRId64 "\"}}", *(const int64_t *)value);
      break;
    case SYNTAX_PRECISION:
      text_append(text, "{highest,highest}");
      break;
  }
}

static bool is_default(ValueSyntax syntax, const void *value, const void *default_value) {
  switch (syntax) {
    case SYNTAX_INTEGER:
    case SYNTAX_WORD:
    case SYNTAX_TRIP_COUNT:
    case SYNTAX_PRECISION:
      return *(const int64_t *)value == *(const int64_t *)default_value;
    case SYNTAX_LIST:
      return ((const Dims *)value)->count == 0;
    case SYNTAX_PADDING:
      return ((const HloPadding *)value)->low.count == 0;
    case SYNTAX_WINDOW:
      return ((const HloWindow *)value)->sizes.count == 0;
    case SYNTAX_CALLEE:
      return *(HloComputation *const *)value == NULL;
    case SYNTAX_CALLEES:
      return ((const HloComputationVector *)value)->count == 0;
    default:
      return false;
  }
}

void print_attributes(Text *text, const Hlo *instruction) {
  const AttributeRows rows = attribute_rows(instruction->opcode);
  if (rows.count == 0) return;
  const AttributeValues values = attribute_values_of(instruction);
  const AttributeValues defaults = attribute_defaults(instruction->opcode);
  for (const AttributeSyntax *row = rows.at; row < rows.at + rows.count; ++row) {
    const void *value = (const char *)&values + row->offset;
    if (!row->required && is_default(row->syntax, value, (const char *)&defaults + row->offset))
      continue;
    text_printf(text, ", %s=", row->name);
    print_value(text, row, value);
  }
}
