#include "compiler/import/stablehlo/call.h"

#include "compiler/import/mlir/bytecode/reader.h"
#include "compiler/import/mlir/parser.h"
#include "compiler/import/stablehlo/arguments.h"
#include "compiler/support/text.h"

static MlirModule read_module(Scanner *s, Bytes bytes) {
  if (bytes.size == 0 || mlir_is_bytecode(bytes)) return mlir_read_bytecode(s, bytes);
  s->next = arena_strndup(s->arena, bytes.data, bytes.size);
  return mlir_parse(s);
}

static HloVector arguments_of(ShloImporter *m, HloBuilder *b, const MlirOp *entry,
                              const StablehloCall *call) {
  const MlirValues declared = entry->regions.at[0]->arguments;
  HloVector arguments = {0};
  int taken = 0;
  for (int i = 0; i < declared.count; ++i) {
    const MlirValue *value = declared.at[i];
    Hlo *x = NULL;
    if (i == 0 && call->platform >= 0) {
      x = hlo_scalar_int(b, value->shape.type == HLO_S64 ? HLO_S64 : HLO_S32, call->platform);
    } else if (shlo_is_token(value, &value->attributes)) {
      x = hlo_full(b, HLO_PRED, DIMS(0), 0);
    } else if (taken++ < call->operands.count) {
      x = call->operands.at[taken - 1];
    }
    VECTOR_PUSH(m->scanner->arena, &arguments, x);
  }
  if (taken != call->operands.count)
    hlo_fail(b, "its module takes %d arguments, not %d", taken, call->operands.count);
  return arguments;
}

static HloVector without_tokens(Arena *arena, const MlirOp *entry, HloVector values) {
  const MlirRegion *body = entry->regions.at[0];
  HloVector results = {0};
  for (int i = 0; i < values.count; ++i) {
    const MlirAttribute *attributes =
        i < entry->result_attributes.count ? &entry->result_attributes.at[i] : NULL;
    if (!shlo_is_token(body->ops.at[body->ops.count - 1]->operands.at[i], attributes))
      VECTOR_PUSH(arena, &results, values.at[i]);
  }
  return results;
}

// The importer's own message says more than the builder's, which it replaces.
static void report_failures(const ShloImporter *m, HloBuilder *b) {
  Text text = {.arena = b->arena};
  for (int i = 0; i < m->unsupported.count; ++i) {
    const ShloUnsupported *op = &m->unsupported.at[i];
    text_printf(&text, "%s%s (%s) is not supported; %s", text.length > 0 ? ". " : "", op->name,
                op->source, shlo_advice(op->name));
  }
  if (m->scanner->error != NULL)
    text_printf(&text, "%s%s", text.length > 0 ? ". " : "", m->scanner->error);
  if (text.length == 0) return;
  while (b->parent != NULL) b = b->parent;
  b->error = arena_printf(b->arena, "in its StableHLO module: %s", text_string(&text));
}

HloVector stablehlo_call(HloBuilder *b, ImportConstants *constants, const StablehloCall *call) {
  HloVector results = {0};
  if (hlo_failed(b)) return results;
  Scanner s = {.arena = arena_create()};
  const MlirModule source = read_module(&s, call->module);
  ShloImporter m = {.scanner = &s,
                    .source = &source,
                    .module = b->computation->module,
                    .constants = constants,
                    .functions.arena = s.arena,
                    .read_results.arena = s.arena,
                    .values.arena = s.arena};
  const MlirOp *entry = s.error == NULL ? shlo_check_module(&m) : NULL;
  if (entry != NULL) {
    const HloVector arguments = arguments_of(&m, b, entry, call);
    results = without_tokens(b->arena, entry, shlo_lower_function(&m, b, entry, arguments));
  }
  report_failures(&m, b);
  arena_destroy(s.arena);
  return results;
}
