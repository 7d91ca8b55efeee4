// Merges the instructions of a computation that apply the same operation to the same operands.
#include "compiler/hlo/literal_set.h"
#include "compiler/hlo/rewrite.h"
#include "compiler/passes/passes.h"

// Constants that share a sample of their bytes are compared in full.
static uint64_t sample_hash(const HloLiteral *literal) {
  const Dims *dims = &literal->shape.dims;
  return hlo_literal_sample_hash(
      hash_bytes(literal->shape.type, dims->at, sizeof(int64_t) * (size_t)dims->count), literal);
}

static uint64_t value_hash(const Hlo *x) {
  if (x->opcode == HLO_CONSTANT) return sample_hash(x->attributes.literal);
  uint64_t operation = hlo_operation_hash(x), hash = operation;
  bool commutes = hlo_opcode_is(x->opcode, HLO_COMMUTATIVE);
  for (int k = 0; k < x->operand_count; k++) {
    int key[] = {x->operands[k]->position, commutes ? 0 : k};
    hash += hash_bytes(operation, key, sizeof key);
  }
  return hash;
}

static bool same_operands(const Hlo *a, const Hlo *b) {
  if (a->operand_count != b->operand_count) return false;
  if (hlo_opcode_is(a->opcode, HLO_COMMUTATIVE) && a->operands[0] == b->operands[1] &&
      a->operands[1] == b->operands[0]) {
    return true;
  }
  for (int k = 0; k < a->operand_count; k++) {
    if (a->operands[k] != b->operands[k]) return false;
  }
  return true;
}

typedef struct Seen {
  Hlo *instruction;
  struct Seen *next;  // With the same hash.
} Seen;

static Hlo *find_earlier(HloRewriter *rewriter, Hlo *x) {
  if (x->opcode == HLO_PARAMETER) return NULL;
  Map *table = rewriter->context;
  uint64_t hash = value_hash(x);
  Seen *first = map_get(table, &hash, sizeof hash);
  for (const Seen *seen = first; seen != NULL; seen = seen->next) {
    Hlo *earlier = seen->instruction;
    if (same_operands(earlier, x) && hlo_same_operation(earlier, x)) return earlier;
  }
  map_put(table, &hash, sizeof hash, arena_copy(table->arena, &(Seen){x, first}, sizeof(Seen)));
  return NULL;
}

bool eliminate_common_subexpressions(HloModule *module, Diagnostics *diagnostics) {
  Arena *scratch = arena_create();
  HloComputationVector order = hlo_module_post_order(module, scratch);
  bool changed = false;
  for (int i = 0; i < order.count; i++) {
    Map table = {.arena = scratch};
    changed |= hlo_rewrite_computation(order.at[i], find_earlier, &table, diagnostics);
  }
  arena_destroy(scratch);
  return changed;
}
