#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "compiler/hlo/parser.h"
#include "compiler/hlo/text/parsing.h"

// These say how to run an instruction, and cannot change what it may compute.
static const char *const IGNORED_ATTRIBUTES[] = {
    "backend_config",
    "control-predecessors",
    "frontend_attributes",
    "indices_are_sorted",
    "is_composite",
    "is_stable",
    "origin",
    "parameter_replication",
    "sharding",
    "statistics",
    "unique_indices",
    NULL,
};

static int find_word(const char *const *words, const char *word) {
  for (int i = 0; words[i] != NULL; ++i) {
    if (strcmp(words[i], word) == 0) return i;
  }
  return -1;
}

static int64_t parse_word(Scanner *s, const AttributeSyntax *row) {
  for (int i = 0; row->words[i] != NULL; ++i) {
    if (scan_accept_keyword(s, row->words[i])) return i;
  }
  Text choices = {.arena = s->arena};
  for (int i = 0; row->words[i] != NULL; ++i)
    text_printf(&choices, "%s%s", i > 0 ? " or " : "", row->words[i]);
  return scan_expected(s, text_string(&choices));
}

static Dims parse_list(Scanner *s) {
  Dims list = NO_DIMS;
  scan_expect(s, "{");
  for (int64_t i = 0; scan_item(s, i, "}"); ++i) dims_push(&list, scan_integer(s));
  return list;
}

static void parse_slice(Scanner *s, HloSlice *slice) {
  scan_expect(s, "{");
  for (int64_t i = 0; scan_item(s, i, "}"); ++i) {
    scan_expect(s, "[");
    dims_push(&slice->starts, scan_integer(s));
    scan_expect(s, ":");
    dims_push(&slice->limits, scan_integer(s));
    dims_push(&slice->strides, scan_accept(s, ":") ? scan_integer(s) : 1);
    scan_expect(s, "]");
  }
}

// With no space before it, for the next line may begin with a name such as x.
static bool accept_attached(Scanner *s, const char *token) {
  return *s->next == *token && scan_accept(s, token);
}

static Dims parse_sizes(Scanner *s) {
  Dims list = NO_DIMS;
  do {
    dims_push(&list, scan_integer(s));
  } while (accept_attached(s, "x"));
  return list;
}

static HloPadding parse_padding(Scanner *s, bool with_interior) {
  HloPadding padding = {0};
  do {
    dims_push(&padding.low, scan_integer(s));
    scan_expect(s, "_");
    dims_push(&padding.high, scan_integer(s));
    dims_push(&padding.interior, with_interior && accept_attached(s, "_") ? scan_integer(s) : 0);
  } while (accept_attached(s, "x"));
  return padding;
}

static void parse_window_field(Scanner *s, HloWindow *window, Dims *reversal) {
  static const char *const FIELDS[] = {"size",       "stride",       "lhs_dilate",
                                       "rhs_dilate", "rhs_reversal", NULL};
  Dims *const lists[] = {&window->sizes, &window->strides, &window->base_dilation,
                         &window->window_dilation, reversal};
  const char *place = scan_peek(s);
  const char *name = scan_name(s);
  const int field = find_word(FIELDS, name);
  scan_expect(s, "=");
  if (field >= 0) {
    *lists[field] = parse_sizes(s);
  } else if (strcmp(name, "pad") == 0) {
    const HloPadding padding = parse_padding(s, false);
    window->pad_low = padding.low;
    window->pad_high = padding.high;
  } else {
    scan_fail(s, place, "a window has no field '%s'", name);
  }
}

static void fill_if_absent(Dims *list, int count, int64_t value) {
  if (list->count == 0) *list = dims_filled(count, value);
}

static void parse_window(Scanner *s, HloWindow *window, Dims *reversal) {
  scan_expect(s, "{");
  while (s->error == NULL && !scan_accept(s, "}")) parse_window_field(s, window, reversal);
  const int rank = window->sizes.count;
  fill_if_absent(&window->strides, rank, 1);
  fill_if_absent(&window->pad_low, rank, 0);
  fill_if_absent(&window->pad_high, rank, 0);
  fill_if_absent(&window->base_dilation, rank, 1);
  fill_if_absent(&window->window_dilation, rank, 1);
}

static Dims parse_labels(Scanner *s, bool is_kernel) {
  const char *labels = scan_peek(s);
  int rank = 0;
  while (isalnum((unsigned char)labels[rank])) ++rank;
  Dims layout = NO_DIMS;
  if (rank < 2 || rank > HLO_MAX_RANK) {
    scan_expected(s, "dimension labels, such as b01f_01io->b01f");
    return layout;
  }
  const LabelsByRole roles = labels_by_role(rank, is_kernel);
  for (int i = 0; i < rank; ++i) {
    const char *label = memchr(labels, roles.at[i], rank);
    if (label == NULL) scan_fail(s, labels, "these labels lack '%c'", roles.at[i]);
    if (label != NULL) dims_push(&layout, label - labels);
  }
  s->next += rank;
  return layout;
}

static void parse_dim_labels(Scanner *s, HloConvolution *convolution) {
  convolution->input_layout = parse_labels(s, false);
  scan_expect(s, "_");
  convolution->kernel_layout = parse_labels(s, true);
  scan_expect(s, "->");
  convolution->output_layout = parse_labels(s, false);
}

static HloComputation *parse_callee(Scanner *s, const Map *computations) {
  const char *place = scan_peek(s);
  const char *name = scan_name(s);
  HloComputation *callee = map_get_string(computations, name);
  if (callee == NULL) scan_fail(s, place, "no computation named '%s' comes before this", name);
  return callee;
}

static void parse_callees(Scanner *s, const Map *computations, HloComputationVector *callees) {
  scan_expect(s, "{");
  while (scan_item(s, callees->count, "}"))
    VECTOR_PUSH(s->arena, callees, parse_callee(s, computations));
}

// The value is JSON, bare or in a string. Anything else in it is for other back ends.
static int64_t parse_trip_count(Scanner *s) {
  const char *start = scan_peek(s);
  const char *json = *start == '"' ? scan_string(s) : NULL;
  if (json == NULL) scan_skip_value(s);
  if (s->error != NULL) return -1;
  if (json == NULL) json = arena_strndup(s->arena, start, s->next - start);
  Scanner field = {.arena = s->arena, .next = strstr(json, "\"known_trip_count\"")};
  if (field.next == NULL) return -1;
  const char *const tokens[] = {"\"known_trip_count\"", ":", "{", "\"n\"", ":", "\""};
  for (int i = 0; i < COUNT_OF(tokens); ++i) scan_expect(&field, tokens[i]);
  const int64_t trips = scan_integer(&field);
  return field.error == NULL ? trips : -1;
}

static bool parse_is_precise(Scanner *s) {
  if (!scan_accept(s, "{")) return strcmp(scan_name(s), "unset") != 0;
  bool is_precise = false;
  for (int i = 0; scan_item(s, i, "}"); ++i) is_precise |= strcasecmp(scan_name(s), "default") != 0;
  return is_precise;
}

static void parse_value(Scanner *s, const Map *computations, const AttributeSyntax *row,
                        AttributeValues *values) {
  void *value = (char *)values + row->offset;
  switch (row->syntax) {
    case SYNTAX_INTEGER:
      *(int64_t *)value = scan_integer(s);
      break;
    case SYNTAX_FLOAT:
      *(float *)value = (float)scan_float(s, false);
      break;
    case SYNTAX_WORD:
      *(int64_t *)value = parse_word(s, row);
      break;
    case SYNTAX_LIST:
      *(Dims *)value = parse_list(s);
      break;
    case SYNTAX_DIMENSION:
      dims_push(value, scan_integer(s));
      break;
    case SYNTAX_SLICE:
      parse_slice(s, value);
      break;
    case SYNTAX_PADDING:
      *(HloPadding *)value = parse_padding(s, true);
      break;
    case SYNTAX_WINDOW:
      parse_window(s, value, &values->window_reversal);
      break;
    case SYNTAX_DIM_LABELS:
      parse_dim_labels(s, value);
      break;
    case SYNTAX_CALLEE:
      *(HloComputation **)value = parse_callee(s, computations);
      break;
    case SYNTAX_CALLEES:
      parse_callees(s, computations, value);
      break;
    case SYNTAX_TRIP_COUNT:
      *(int64_t *)value = parse_trip_count(s);
      break;
    case SYNTAX_PRECISION:
      *(int64_t *)value = parse_is_precise(s);
      break;
  }
}

static void parse_metadata(Scanner *s, HloSource *source) {
  scan_expect(s, "{");
  while (s->error == NULL && !scan_accept(s, "}")) {
    const char *name = scan_name(s);
    scan_expect(s, "=");
    if (strcmp(name, "op_type") == 0) {
      source->op = scan_string(s);
    } else if (strcmp(name, "op_name") == 0) {
      source->node = scan_string(s);
    } else {
      scan_skip_value(s);
    }
  }
}

static void parse_tolerance(Scanner *s, HloAccuracy *accuracy) {
  static const char *const FIELDS[] = {"atol", "rtol", "ulps", NULL};
  double *const values[] = {&accuracy->absolute, &accuracy->relative, &accuracy->ulps};
  scan_expect(s, "{");
  for (int i = 0; scan_item(s, i, "}"); ++i) {
    const int64_t field = parse_word(s, &(AttributeSyntax){.words = FIELDS});
    scan_expect(s, "=");
    *values[field] = scan_float(s, true);
  }
}

HloAccuracy hlo_parse_accuracy(Scanner *s) {
  static const char *const MODES[] = {
      [HLO_DEFAULT_ACCURACY] = "default", [HLO_HIGHEST_ACCURACY] = "highest", NULL};
  HloAccuracy accuracy = {.mode = HLO_WITHIN_TOLERANCE};
  scan_expect(s, "{");
  const bool has_mode = scan_accept_keyword(s, "mode");
  if (!has_mode) scan_expect(s, "tolerance");
  scan_expect(s, "=");
  if (has_mode) {
    accuracy.mode = (HloAccuracyMode)parse_word(s, &(AttributeSyntax){.words = MODES});
  } else {
    parse_tolerance(s, &accuracy);
  }
  scan_expect(s, "}");
  return accuracy;
}

static int find_row(AttributeRows rows, const char *name) {
  for (int i = 0; i < rows.count; ++i) {
    if (strcmp(rows.at[i].name, name) == 0) return i;
  }
  return -1;
}

void parse_attributes(Scanner *s, const Map *computations, HloOpcode opcode,
                      AttributeValues *values, HloSource *source) {
  const AttributeRows rows = attribute_rows(opcode);
  const char *start = s->next;
  unsigned seen = 0;
  while (scan_accept(s, ",")) {
    const char *place = scan_peek(s);
    const char *name = scan_name(s);
    const int row = find_row(rows, name);
    scan_expect(s, "=");
    if (row >= 0) {
      if ((seen >> row) & 1) scan_fail(s, place, "'%s' is given twice", name);
      seen |= 1U << row;
      parse_value(s, computations, &rows.at[row], values);
    } else if (strcmp(name, "metadata") == 0) {
      parse_metadata(s, source);
    } else if (strcmp(name, "result_accuracy") == 0) {
      values->accuracy = hlo_parse_accuracy(s);
    } else if (find_word(IGNORED_ATTRIBUTES, name) >= 0) {
      scan_skip_value(s);
    } else {
      scan_fail(s, place, "%s has no supported attribute '%s'", hlo_opcode_name(opcode), name);
    }
  }
  for (int row = 0; row < rows.count; ++row) {
    if (rows.at[row].required && !((seen >> row) & 1)) {
      scan_fail(s, start, "%s needs the attribute '%s'", hlo_opcode_name(opcode),
                rows.at[row].name);
    }
  }
}
