// Numbers are doubles, which hold every size exactly and cannot overflow. NaN is an unknown one.
#include "compiler/import/stablehlo/size_formula.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/hlo/shape.h"
#include "compiler/hlo/text/scanner.h"

typedef struct Reader {
  Scanner scanner;
  const Map *values;
  double guess;  // For each unknown variable.
  StringVector *unknown;
  int depth;
} Reader;

static double read_sum(Reader *r);

static double variable(Reader *r, const char *name) {
  const int64_t *value = map_get_string(r->values, name);
  if (value != NULL) return (double)*value;
  for (int i = 0; i < r->unknown->count; ++i) {
    if (strcmp(r->unknown->at[i], name) == 0) return r->guess;
  }
  VECTOR_PUSH(r->scanner.arena, r->unknown, name);
  return r->guess;
}

// After its name and bracket.
static double read_call(Reader *r, const char *name) {
  const double x = read_sum(r), y = scan_accept(&r->scanner, ",") ? read_sum(r) : 0;
  scan_expect(&r->scanner, ")");
  if (isnan(x) || isnan(y)) return NAN;
  if (strcmp(name, "floordiv") == 0) return floor(x / y);
  if (strcmp(name, "mod") == 0) return x - y * floor(x / y);
  if (strcmp(name, "max") == 0 || strcmp(name, "non_negative") == 0) return fmax(x, y);
  return strcmp(name, "min") == 0 ? fmin(x, y) : NAN;
}

static double read_factor(Reader *r) {
  Scanner *s = &r->scanner;
  const char *start = scan_peek(s);
  if (isdigit((unsigned char)*start)) return (double)scan_integer(s);
  size_t length = 0;
  while (isalnum((unsigned char)start[length]) || start[length] == '_' || start[length] & 0x80)
    length++;
  if (length == 0) return scan_expected(s, "a size");
  s->next = start + length;
  const char *name = arena_strndup(s->arena, start, length);
  const double value = scan_accept(s, "(") ? read_call(r, name) : variable(r, name);
  return scan_accept(s, "^") ? pow(value, (double)scan_integer(s)) : value;
}

static double read_sum(Reader *r) {
  Scanner *s = &r->scanner;
  if (++r->depth > MAX_NESTING) scan_fail(s, s->next, "it is nested too deeply");
  double sum = 0;
  do {
    double term = scan_accept(s, "-") ? -1 : 1;
    do term *= read_factor(r);
    while (scan_accept(s, "*"));
    sum += term;
  } while (scan_accept(s, "+") || *scan_peek(s) == '-');
  r->depth--;
  return sum;
}

static double evaluate(const char *formula, const Map *values, double guess,
                       StringVector *unknown) {
  Reader r = {{.arena = values->arena, .next = formula}, values, guess, unknown, 0};
  const double value = read_sum(&r);
  return *scan_peek(&r.scanner) == '\0' && r.scanner.error == NULL ? value : NAN;
}

static int64_t as_size(double value) {
  return value >= 0 && value <= (double)HLO_MAX_ELEMENTS ? (int64_t)value : -1;
}

int64_t size_formula_value(const char *formula, const Map *values, StringVector *unknown) {
  return as_size(evaluate(formula, values, NAN, unknown));
}

void size_formula_solve(const char *formula, int64_t size, Map *values) {
  StringVector unknown = {0};
  const double offset = evaluate(formula, values, 0, &unknown);
  if (unknown.count != 1 || strpbrk(formula, "(^") != NULL) return;
  const double slope = evaluate(formula, values, 1, &unknown) - offset;
  // A remainder is left to the export's own assertion, which explains it.
  const int64_t value = as_size(fmax(((double)size - offset) / slope, 0));
  if (value >= 0)
    map_put_string(values, unknown.at[0], arena_copy(values->arena, &value, sizeof value));
}
