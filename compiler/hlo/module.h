// Instructions, computations and modules. Everything is pure: there are no side effects to order.
#ifndef KILN_COMPILER_HLO_MODULE_H_
#define KILN_COMPILER_HLO_MODULE_H_

#include "compiler/hlo/attributes.h"
#include "compiler/hlo/literal.h"
#include "compiler/hlo/opcode.h"
#include "compiler/support/map.h"
#include "compiler/support/vector.h"

// The node of the user's model that an instruction came from.
typedef struct HloSource {
  const char *node;  // op_name in HLO text
  const char *op;    // op_type in HLO text
} HloSource;

// While a model is imported: the real sizes of an array whose shape has capacities. For a tuple
// they are those of each element. import/sizes/sizes.h explains them.
typedef struct HloSizes {
  struct Hlo *at[HLO_MAX_RANK];  // Null for a fixed dimension.
  bool has_zeros_past[HLO_MAX_RANK];
} HloSizes;

typedef struct Hlo {
  HloOpcode opcode;
  HloShape shape;
  struct Hlo **operands;
  int operand_count;
  // while: condition, body. conditional: the branches (true, false for a predicate).
  // select-and-scatter: select, scatter. Any other caller has one.
  struct HloComputation **callees;
  int callee_count;
  // broadcast, reduce, reverse, transpose: the list. concatenate, iota, reduce-prefix, sort: one
  // dimension. dynamic-slice: the sizes. fft: the lengths. fusion: see hlo/limits.h.
  Dims dimensions;
  HloAttributes attributes;
  const char *name;         // Null until hlo_module_assign_names; the parser keeps the text's.
  const HloSource *source;  // May be null.
  const HloSizes *sizes;    // Null if all are fixed, and after the import.
  int position;             // In its computation's list, for tables beside it.
  HloPrecision precision;   // Of a dot or convolution that is not of integers.
} Hlo;

typedef VECTOR(Hlo *) HloVector;

typedef struct HloComputation {
  const char *name;
  struct HloModule *module;
  HloVector instructions;  // Operands before users. After scheduling, the order of execution.
  HloVector parameters;    // By number. They are in `instructions` too, used or not.
  Hlo *root;
} HloComputation;

typedef VECTOR(HloComputation *) HloComputationVector;

typedef struct HloModule {
  Arena *arena;
  const char *name;
  HloComputation *entry;
  HloComputationVector computations;   // All that were made, so that their literals are released.
  bool is_short_of_memory;             // Passes must not spend memory on speed.
  bool has_real_sizes;                 // Some arrays end in spare elements, which masks hide.
  bool widens_weights;                 // Narrow constants are folded into f32 ones.
  struct WeightPolicy *weight_policy;  // What flags ask of weights, or null.
  const struct HloSizeRules *size_rules;  // While it is imported.
} HloModule;

// The module's literals are released with the arena.
HloModule *hlo_module_create(Arena *arena, const char *name);
HloComputation *hlo_computation_create(HloModule *module, const char *name);

// Appends a copy of `prototype`, with its own operand and callee lists and its own reference to a
// literal, and registers a parameter. Checks nothing: the builder does.
Hlo *hlo_computation_append(HloComputation *computation, const Hlo *prototype);

bool hlo_computation_holds(const HloComputation *computation, const Hlo *x);

// Makes `order` the computation's list and renumbers it. Literals of what is left out are released.
void hlo_computation_reorder(HloComputation *computation, HloVector order);

// Drops what the root does not need, parameters apart. Returns whether anything went.
bool hlo_computation_sweep(HloComputation *computation);

// The computations that the entry reaches, each once, callees before callers.
HloComputationVector hlo_module_post_order(const HloModule *module, Arena *arena);

// By position: each instruction's distinct users, in order.
HloVector *hlo_computation_users(const HloComputation *computation, Arena *arena);

// Gives every reachable instruction and computation a name that is unique in the module, keeping
// those that already are. The first add is "add", the next "add.1"; entry parameters are "argN".
void hlo_module_assign_names(HloModule *module);

// Whether two instructions compute the same function of their operands, which are not compared.
// Callees are compared by structure; names and sources are ignored.
bool hlo_same_operation(const Hlo *a, const Hlo *b);
bool hlo_same_computation(const HloComputation *a, const HloComputation *b);
// Equal for instructions that hlo_same_operation finds the same. Independent of addresses.
uint64_t hlo_operation_hash(const Hlo *instruction);

// If the computation is one commutative opcode over its two parameters, stores it and returns true.
bool hlo_is_simple_reducer(const HloComputation *computation, HloOpcode *opcode);

// Such a reducer keeps its order: a product that stays finite in one may overflow in another.
bool hlo_multiplies_floats(const HloComputation *reducer);

// Whether only the first array, of integers, orders a sort. If so, stores the extreme that comes
// first.
bool hlo_sorts_by_first_integers(const Hlo *sort, HloOpcode *first);

// The source of the comparisons that tell real elements from spare ones.
extern const HloSource HLO_REAL_ELEMENTS;
// An importer's marks, which are calls of computations with these names. None outlasts the import.
#define HLO_SIZE_CHECK "size check"
#define HLO_GIVEN_SIZE "given size"
bool hlo_is_size_check(const Hlo *x);
bool hlo_is_given_size(const Hlo *x);

static inline HloType hlo_type(const Hlo *x) { return x->shape.type; }
static inline Dims hlo_dims(const Hlo *x) { return x->shape.dims; }
static inline int hlo_rank(const Hlo *x) { return x->shape.dims.count; }
static inline int64_t hlo_element_count(const Hlo *x) { return dims_product(x->shape.dims); }

// A negative dimension counts from the end. One that does not exist has size 1, so that a lowering
// stays safe after the builder has failed.
static inline int64_t hlo_dim(const Hlo *x, int64_t dimension) {
  if (dimension < 0) dimension += hlo_rank(x);
  return dimension >= 0 && dimension < hlo_rank(x) ? x->shape.dims.at[dimension] : 1;
}

#endif
