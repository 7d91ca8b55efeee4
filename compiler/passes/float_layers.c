#include "compiler/passes/float_layers.h"

#include "compiler/passes/dequantised.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

// What the instructions of one node do with values that depend on the model's inputs.
typedef struct Node {
  const HloSource *source;
  bool computes_floats, multiplies_integers;
  bool takes_floats, gives_floats;  // Other than from a dequantise, and to a quantise.
  const char *product_reason;
} Node;

typedef struct Survey {
  Arena *arena;
  Map by_name;
  VECTOR(Node *) nodes;
  FloatLayers *found;
} Survey;

// An instruction with no source has a node of its own, which is not listed.
static Node *node_of(Survey *survey, const Hlo *x) {
  const char *name = x->source ? x->source->node : NULL;
  Node *node = name ? map_get_string(&survey->by_name, name) : NULL;
  if (node) return node;
  node = ARENA_NEW(survey->arena, Node);
  if (!name) return node;
  node->source = x->source;
  map_put_string(&survey->by_name, name, node);
  VECTOR_PUSH(survey->arena, &survey->nodes, node);
  return node;
}

static bool is_float(const Hlo *x) { return hlo_type_is(hlo_type(x), HLO_KIND_INEXACT); }

static bool computes(const Hlo *x) {
  if (x->opcode == HLO_REDUCE || x->opcode == HLO_REDUCE_WINDOW) return true;
  return hlo_opcode_is(x->opcode, HLO_ELEMENTWISE) && !hlo_opcode_is(x->opcode, HLO_QUANTISED) &&
         x->opcode != HLO_CONVERT;
}

static bool is_widened_byte(const Hlo *x) {
  while (x->opcode == HLO_SUBTRACT || only_moves_elements(x)) x = x->operands[0];
  return x->opcode == HLO_CONVERT && is_byte_array(x->operands[0]);
}

static void survey_product(Survey *survey, HloBuilder *b, const Hlo *x, Node *node) {
  survey->found->products++;
  if (!is_float(x)) {
    survey->found->integer_products++;
    survey->found->is_quantised |= is_widened_byte(x->operands[0]);
    node->multiplies_integers = true;
    return;
  }
  Dequantised operands[2];
  node->computes_floats = true;
  node->product_reason = why_not_of_integers(b, x, operands);
}

static void survey_computation(Survey *survey, HloComputation *computation) {
  if (!first_non_scalar(computation)) return;  // A reducer.
  HloBuilder b = hlo_builder(computation);
  const int count = computation->instructions.count;
  bool *varies = ARENA_ARRAY(survey->arena, bool, count);
  for (int i = 0; i < count; i++) {
    const Hlo *x = computation->instructions.at[i];
    Node *node = node_of(survey, x);
    survey->found->is_quantised |= hlo_opcode_is(x->opcode, HLO_QUANTISED);
    varies[i] = x->opcode == HLO_PARAMETER;
    for (int k = 0; k < x->operand_count; k++) {
      const Hlo *operand = x->operands[k];
      if (!varies[operand->position]) continue;
      varies[i] = true;
      Node *producer = node_of(survey, operand);
      if (!is_float(operand) || (producer == node && x->opcode != HLO_TUPLE_OP)) continue;
      node->takes_floats |= x->opcode != HLO_TUPLE_OP && operand->opcode != HLO_DEQUANTISE;
      producer->gives_floats |= x->opcode != HLO_QUANTISE;
    }
    if (!varies[i] || x->operand_count == 0 || hlo_rank(x->operands[0]) == 0) continue;
    if (x->opcode == HLO_DOT || x->opcode == HLO_CONVOLUTION) survey_product(survey, &b, x, node);
    node->computes_floats |= computes(x) && (is_float(x) || is_float(x->operands[0]));
  }
  hlo_computation_sweep(computation);
}

static const char *reason_of(const Node *node) {
  if (node->product_reason) return node->product_reason;
  if (node->multiplies_integers) return "it multiplies integers, but scales the sums in floats";
  if (node->takes_floats) return "its input is not quantised";
  if (node->gives_floats) return "its result is not quantised";
  return "it has no integer form on this kind of CPU";
}

bool find_float_layers(HloModule *module, const Device *device, FloatLayers *found,
                       Diagnostics *diagnostics) {
  const int earlier_errors = diagnostics->errors.count;
  inline_calls(module, diagnostics);
  sink_dequantisation(module, diagnostics);
  // It may remove every sign that the model is quantised.
  *found = (FloatLayers){.is_quantised = requantise_in_integers(module, device, diagnostics)};
  if (diagnostics->errors.count > earlier_errors) return false;
  Arena *scratch = arena_create();
  Survey survey = {.arena = scratch, .by_name.arena = scratch, .found = found};
  const HloComputationVector computations = hlo_module_post_order(module, scratch);
  for (int i = 0; i < computations.count; i++) survey_computation(&survey, computations.at[i]);
  for (int i = 0; i < survey.nodes.count && found->is_quantised; i++) {
    const Node *node = survey.nodes.at[i];
    if (node->computes_floats)
      VECTOR_PUSH(module->arena, &found->layers, (FloatLayer){node->source, reason_of(node)});
  }
  arena_destroy(scratch);
  return true;
}
