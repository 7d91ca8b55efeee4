#include "compiler/artifacts/report.h"

#include "compiler/support/json.h"

// It changes when a field goes or changes its meaning, not when one is added.
enum { REPORT_VERSION = 1 };

static const char *const STAGE_NAMES[] = {
    [STAGE_OPTIONS] = "options", [STAGE_IMPORT] = "import",   [STAGE_OPTIMISE] = "optimise",
    [STAGE_PLAN] = "plan",       [STAGE_CODEGEN] = "codegen", [STAGE_DONE] = "done",
};

static void write_times(json_t *json, const CompileMetadata *metadata) {
  json_t *stages = json_put(json, "stage_seconds", json_object());
  for (CompileStage stage = 0; stage <= metadata->stage && stage < STAGE_DONE; stage++) {
    json_put(stages, STAGE_NAMES[stage], json_from_number(metadata->stage_seconds[stage]));
  }
  json_t *passes = json_put(json, "passes", json_array());
  for (int i = 0; i < metadata->passes.count; i++) {
    const PassRecord *pass = &metadata->passes.at[i];
    json_t *row = json_push(passes, json_object());
    json_put(row, "name", json_from_text(pass->name));
    json_put(row, "seconds", json_from_number(pass->seconds));
    json_put(row, "instructions_after", json_integer(pass->instructions_after));
  }
}

static void write_narrowing(json_t *json, const NarrowingLog *log, Arena *arena) {
  for (const NarrowedWeights *weights = log->at; weights < log->at + log->count; weights++) {
    json_t *row = json_push(json, json_object());
    json_put(row, "node", json_from_text(weights->node));
    json_put(row, "shape", json_from_text(hlo_shape_string(arena, &weights->shape)));
    json_put(row, "type", json_from_text(weight_type_name(weights->type)));
    json_put(row, "block", json_integer(weights->block));
    json_put(row, "error", json_from_number(weights->error));
    json_put(row, "greatest_difference", json_from_number(weights->greatest_difference));
  }
}

static void write_cost(json_t *json, HloCost cost) {
  json_put(json, "flops", json_integer(cost.flops));
  json_put(json, "transcendentals", json_integer(cost.transcendentals));
  json_put(json, "bytes_accessed", json_integer(cost.bytes_accessed));
}

static void write_instruction(json_t *json, const InstructionSummary *row, Arena *arena) {
  json_put(json, "name", json_from_text(row->instruction->name));
  json_put(json, "shape", json_from_text(hlo_shape_string(arena, &row->instruction->shape)));
  json_put(json, "category", json_from_text(row->category));
  json_put(json, "nodes", json_from_texts(&row->nodes));
  write_cost(json, row->cost);
}

static void write_computation(json_t *json, const ComputationSummary *summary, Arena *arena) {
  const HloComputation *computation = summary->computation;
  json_put(json, "name", json_from_text(computation->name));
  json_put(json, "is_entry", json_boolean(computation == computation->module->entry));
  json_t *rows = json_put(json, "instructions", json_array());
  for (int i = 0; i < summary->instructions.count; i++)
    write_instruction(json_push(rows, json_object()), &summary->instructions.at[i], arena);
}

static void write_work(json_t *json, const FunctionMetadata *function, Arena *arena) {
  write_cost(json, function->cost);
  json_t *computations = json_put(json, "computations", json_array());
  for (int i = function->computations.count - 1; i >= 0; i--)
    write_computation(json_push(computations, json_object()), &function->computations.at[i], arena);
}

static void write_calibration(json_t *json, const FunctionMetadata *function) {
  if (function->calibration)
    findings_write_json(json_put(json, "calibration", json_object()), function->calibration);
}

static void write_plan(json_t *json, const CompileMetadata *metadata, Arena *arena) {
  json_put(json, "arena_bytes", json_integer(metadata->arena_bytes));
  json_put(json, "peak_live_bytes", json_integer(metadata->peak_live_bytes));
  write_work(json, metadata->functions.at, arena);
}

static void write_functions(json_t *json, const CompileMetadata *metadata, Arena *arena) {
  for (int i = 0; i < metadata->functions.count; i++) {
    const FunctionMetadata *function = &metadata->functions.at[i];
    json_t *row = json_push(json, json_object());
    json_put(row, "name", json_from_text(function->name));
    if (function->batch_size > 0) json_put(row, "batch_size", json_integer(function->batch_size));
    json_put(row, "imported_instructions", json_integer(function->imported_instructions));
    write_calibration(row, function);
    if (metadata->stage > STAGE_PLAN) write_work(row, function, arena);
  }
}

Bytes report_json(const CompileMetadata *metadata, Arena *arena) {
  json_t *json = json_object();
  json_put(json, "version", json_integer(REPORT_VERSION));
  json_put(json, "ok", json_boolean(metadata->diagnostics.errors.count == 0));
  json_put(json, "stage", json_from_text(STAGE_NAMES[metadata->stage]));
  json_put(json, "errors", json_from_texts(&metadata->diagnostics.errors));
  json_put(json, "warnings", json_from_texts(&metadata->diagnostics.warnings));
  json_put(json, "unsupported_ops", json_from_texts(&metadata->unsupported_ops));
  if (metadata->stage > STAGE_IMPORT)
    json_put(json, "imported_instructions", json_integer(metadata->imported_instructions));
  if (metadata->functions.count > 0) write_calibration(json, metadata->functions.at);
  if (metadata->narrowed_weights.count > 0)
    write_narrowing(json_put(json, "narrowed_weights", json_array()), &metadata->narrowed_weights,
                    arena);
  write_times(json, metadata);
  if (metadata->stage > STAGE_CODEGEN) {
    json_put(json, "code_bytes", json_integer(metadata->code_bytes));
    json_put(json, "weight_bytes", json_integer(metadata->weight_bytes));
  }
  if (metadata->stage > STAGE_PLAN) write_plan(json, metadata, arena);
  if (metadata->stage > STAGE_IMPORT && metadata->functions.at->name)
    write_functions(json_put(json, "functions", json_array()), metadata, arena);
  return json_print(json, arena);
}
