// Groups instructions into the kernels that compute them.
//
// First each dot and convolution claims the elementwise work that follows it, and a dot the
// transposes before it. Then one walk from users to producers decides, for each instruction,
// between storing it and computing it wherever it is read.
#include <stdlib.h>

#include "compiler/device/costs.h"
#include "compiler/hlo/cost.h"
#include "compiler/hlo/library_call.h"
#include "compiler/hlo/updates.h"
#include "compiler/hlo/view.h"
#include "compiler/hlo/widen.h"
#include "compiler/passes/demand.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/patterns.h"

enum {
  // These bound the size of a kernel, and the depth of its emitter's recursion.
  MOST_INSTRUCTIONS = 128,
  MOST_EPILOGUE_INSTRUCTIONS = 48,
  MOST_ACCESSES = 6,
  // A larger contiguous concatenation is left to the planner, which makes it an address.
  MOST_CONCATENATED_ELEMENTS = 1024,
};

// One way in which a kernel reads an instruction. Each is emitted separately.
typedef struct Access {
  Hlo *root;              // Of the kernel.
  int index;              // Names the index that it is read at: 0 for the root's own.
  double elements;        // How many it reads, repeats included.
  double repeated_flops;  // Already spent above it on computing values again.
  bool is_moved;          // On the way to the root, by more than a reshape.
} Access;

typedef struct Node {
  VECTOR(Access) accesses;
  bool must_be_stored;
  bool is_stored;
  Hlo *epilogue_root;       // Of the output fusion that claimed it.
  bool is_read_by_pitches;  // A dot reads through it to the array before.
  // Of a kernel's root:
  Hlo *anchor;  // The contraction or reduction that decides its loops.
  int size;
  // While a kernel is being built:
  const Hlo *seen_by;
  Hlo *clone;
} Node;

typedef struct Fuser {
  Arena *arena;
  const Device *device;
  const FusionCosts *costs;
  HloComputation *computation;
  Node *nodes;
  const Hlo **updaters;
  const Demand *demands;  // Null unless kernels will have limits.
  int index_count;
} Fuser;

static Node *node_of(const Fuser *f, const Hlo *x) { return &f->nodes[x->position]; }

// Cheaper to compute than to load, even where a stored copy exists.
static bool is_always_inlined(const Hlo *x) {
  return x->opcode == HLO_BROADCAST || x->opcode == HLO_IOTA || x->opcode == HLO_WIDEN ||
         (x->opcode == HLO_CONSTANT && hlo_element_count(x) == 1);
}

static bool only_moves_elements(const Hlo *x) {
  return x->opcode == HLO_RESHAPE || x->opcode == HLO_SLICE || x->opcode == HLO_TRANSPOSE ||
         x->opcode == HLO_REVERSE || x->opcode == HLO_DYNAMIC_SLICE;
}

// Whether one element can be computed by itself, at any index.
static bool is_elemental(const Hlo *x) {
  if (hlo_type(x) == HLO_TUPLE) return false;
  if (x->opcode == HLO_BITCAST_CONVERT) return hlo_rank(x) == hlo_rank(x->operands[0]);
  return hlo_keeps_positions(x) || only_moves_elements(x) || hlo_is_reduction(x) ||
         x->opcode == HLO_GATHER || is_always_inlined(x);
}

// settle_narrow_weights and quantise_inputs have seen to it that the kernel can take these.
static bool widens_in_registers(const Hlo *contraction, int operand) {
  return hlo_is_narrow_weights(contraction->operands[1]) &&
         (operand == 1 || hlo_is_quantised_input(contraction->operands[0]));
}

// Whether the operand may be computed inside the kernel that holds `user`.
static bool takes_expression(const Fuser *f, const Hlo *user, int operand) {
  int64_t offset = 0;
  if (node_of(f, user)->is_stored && node_of(f, user)->anchor == NULL &&
      hlo_is_view(user, &offset)) {
    return false;
  }
  if (user->opcode == HLO_WIDEN) return false;
  if (hlo_is_contraction(user) && widens_in_registers(user, operand)) return true;
  if (user->opcode == HLO_DOT || node_of(f, user)->is_read_by_pitches) {
    return user->opcode != HLO_TRANSPOSE && node_of(f, user->operands[operand])->is_read_by_pitches;
  }
  if (user->opcode == HLO_BROADCAST) return user->operands[0]->opcode == HLO_CONSTANT;
  if (hlo_updates_in_place(user)) return user->operands[operand] != user->operands[0];
  if (user->opcode == HLO_CONCATENATE) {
    return user->operand_count < MOST_INSTRUCTIONS &&
           (!hlo_is_contiguous_concatenation(user) ||
            hlo_element_count(user) <= MOST_CONCATENATED_ELEMENTS);
  }
  return is_elemental(user) || hlo_is_reduction(user) || user->opcode == HLO_PAD;
}

static bool is_inlined_into(const Fuser *f, const Hlo *user, int operand) {
  const Hlo *producer = user->operands[operand];
  return takes_expression(f, user, operand) &&
         (is_always_inlined(producer) || !node_of(f, producer)->is_stored);
}

static void insert_by_position(HloVector *list, Hlo *x, Arena *arena) {
  for (int i = 0; i < list->count; ++i) {
    if (list->at[i] == x) return;
  }
  VECTOR_PUSH(arena, list, x);
  for (int i = list->count - 1; i > 0 && list->at[i - 1]->position > x->position; --i) {
    list->at[i] = list->at[i - 1];
    list->at[i - 1] = x;
  }
}

static bool is_computed_by_its_users(const HloVector *users) {
  for (int k = 0; k < users->count; ++k) {
    if (!hlo_opcode_is(users->at[k]->opcode, HLO_ELEMENTWISE) && !hlo_is_reduction(users->at[k]))
      return false;
  }
  return users->count > 0;
}

static bool holds_levels(const Hlo *x) { return hlo_type(x) == HLO_S8 || hlo_type(x) == HLO_U8; }

// Claims users up to the last one through which all of the contraction's result flows. A library
// call takes none. A quantised result is stored as its bytes, and whoever reads it widens them.
static void claim_epilogue(Fuser *f, Hlo *anchor, const HloVector *users) {
  HloVector reached = {0};
  VECTOR_PUSH(f->arena, &reached, anchor);
  const bool is_call = f->device->kind == DEVICE_GPU &&
                       hlo_is_library_call(anchor, f->device->gpu.prefers_libraries);
  const int most = is_call ? 0 : MOST_EPILOGUE_INSTRUCTIONS;
  int last = 0, last_levels = 0;
  for (int i = 0; i < reached.count && reached.count <= most; ++i) {
    Hlo *x = reached.at[i];
    if (f->demands != NULL && is_mask_read_whole(x, f->demands)) break;
    if (i > 0 && (!hlo_keeps_positions(x) || node_of(f, x)->epilogue_root != NULL)) break;
    if (i == reached.count - 1 && x->opcode != HLO_RESHAPE) last = i;
    if (last == i && holds_levels(x)) last_levels = i;
    const HloVector readers = users[x->position];
    if (x == f->computation->root || readers.count > MOST_EPILOGUE_INSTRUCTIONS) break;
    for (int k = 0; k < readers.count; ++k) insert_by_position(&reached, readers.at[k], f->arena);
  }
  if (last_levels > 0 && is_computed_by_its_users(&users[reached.at[last]->position]))
    last = last_levels;
  Hlo *root = reached.at[last];
  for (int i = 0; i <= last; ++i) node_of(f, reached.at[i])->epilogue_root = root;
  node_of(f, root)->anchor = anchor;
}

// A dot takes a transpose as pitches, if it is the only reader and its matrices stay dense one way.
static void claim_transposes(Fuser *f, const Hlo *dot, const HloVector *users) {
  for (int k = 0; k < dot->operand_count; ++k) {
    const Hlo *x = dot->operands[k];
    const HloStridedView view = hlo_strided_view(x);
    const int last = view.pitches.count - 1;
    if (view.base == x || (view.pitches.at[last] != 1 && view.pitches.at[last - 1] != 1)) continue;
    const Hlo *transpose = x->opcode == HLO_TRANSPOSE ? x : x->operands[0];
    if (users[x->position].count > 1 || users[transpose->position].count > 1) continue;
    node_of(f, x)->is_read_by_pitches = node_of(f, transpose)->is_read_by_pitches = true;
    node_of(f, x)->epilogue_root = node_of(f, transpose)->epilogue_root =
        node_of(f, dot)->epilogue_root;
  }
}

// What reading x from a kernel costs, if x is not computed there.
static double bytes_to_read(const Hlo *x) {
  return (double)hlo_array_bytes(x->opcode == HLO_BROADCAST ? &x->operands[0]->shape : &x->shape);
}

// The flops that computing x at each of its accesses repeats, or a negative number if storing it
// once is cheaper.
static double repeated_flops(const Fuser *f, const Hlo *x) {
  const Node *node = node_of(f, x);
  double reads = 0;
  double flops = 0;
  for (int i = 0; i < node->accesses.count; ++i) {
    reads += node->accesses.at[i].elements / (double)hlo_element_count(x);
    if (node->accesses.at[i].repeated_flops > flops) flops = node->accesses.at[i].repeated_flops;
  }
  if (reads <= 1 || only_moves_elements(x)) return flops;
  const HloCost cost = hlo_cost(x, sizeof(void *));
  flops += (reads - 1) * (double)(cost.flops + f->costs->transcendental * cost.transcendentals);
  double input_bytes = 0;
  for (int k = 0; k < x->operand_count; ++k) input_bytes += bytes_to_read(x->operands[k]);
  const double saved_bytes = (reads + 1) * bytes_to_read(x) - (reads - 1) * input_bytes;
  return flops <= f->costs->flops_per_byte * saved_bytes ? flops : -1;
}

// An update that read the array that it overwrites would need a copy of all of it.
static bool reads_updated_array(const Hlo *x, const Hlo *root) {
  for (int k = 0; hlo_updates_in_place(root) && k < x->operand_count; ++k) {
    if (x->operands[k] == root->operands[0]) return true;
  }
  return false;
}

// A transpose in tiles, and a copy, are faster than gathering most of an array lane by lane.
static bool is_better_in_tiles(const Fuser *f, const Hlo *x) {
  if (f->device->kind != DEVICE_CPU || !hlo_is_scattering_transpose(x)) return false;
  const Node *node = node_of(f, x);
  double elements = 0;
  bool is_moved = false;
  for (int i = 0; i < node->accesses.count; ++i) {
    const Access access = node->accesses.at[i];
    elements += access.elements;
    is_moved |= access.is_moved || node_of(f, access.root)->anchor != NULL;
  }
  return is_moved && 2 * elements >= (double)hlo_element_count(x);
}

static bool can_inline(const Fuser *f, const Hlo *x) {
  const Node *node = node_of(f, x);
  if (node->must_be_stored || !is_elemental(x) || hlo_element_count(x) == 0) return false;
  if (is_always_inlined(x)) return true;
  if (is_better_in_tiles(f, x)) return false;
  for (int i = 0; i < node->accesses.count; ++i) {
    const Access access = node->accesses.at[i];
    const Node *kernel = node_of(f, access.root);
    if (kernel->size >= MOST_INSTRUCTIONS || reads_updated_array(x, access.root) ||
        hlo_reads_part_too_late(f->updaters, x, access.root->position)) {
      return false;
    }
    // A reduction decides its kernel's loops, so it takes only an elementwise epilogue.
    if (hlo_is_reduction(x) &&
        (node->accesses.count > 1 || access.index != 0 || kernel->anchor != NULL)) {
      return false;
    }
  }
  return repeated_flops(f, x) >= 0;
}

static void add_access(Fuser *f, const Hlo *x, Access access) {
  Node *node = node_of(f, x);
  if (is_always_inlined(x)) return;
  for (int i = 0; i < node->accesses.count; ++i) {
    const Access known = node->accesses.at[i];
    if (known.root == access.root && known.index == access.index) return;
  }
  if (node->accesses.count == MOST_ACCESSES) {
    node->must_be_stored = true;
  } else {
    VECTOR_PUSH(f->arena, &node->accesses, access);
  }
}

// How many elements of the operand one element of the user reads, on average.
static double reads_per_element(const Hlo *user, const Hlo *operand) {
  if (user->opcode == HLO_REDUCE_WINDOW)
    return (double)dims_product(user->attributes.window->sizes);
  if (user->opcode == HLO_REDUCE) {
    return (double)dims_product(dims_select(hlo_dims(user->operands[0]), user->dimensions));
  }
  if (is_elemental(user) || user->opcode == HLO_REDUCE_PREFIX) return 1;
  return (double)hlo_element_count(operand) / (double)hlo_element_count(user);
}

static void pass_accesses_on(Fuser *f, const Hlo *user, double flops) {
  const Node *node = node_of(f, user);
  for (int k = 0; k < user->operand_count; ++k) {
    const Hlo *operand = user->operands[k];
    if (!takes_expression(f, user, k)) {
      node_of(f, operand)->must_be_stored = true;
      continue;
    }
    for (int i = 0; i < node->accesses.count; ++i) {
      Access access = node->accesses.at[i];
      if (!hlo_opcode_is(user->opcode, HLO_ELEMENTWISE)) access.index = ++f->index_count;
      access.is_moved |= !hlo_keeps_positions(user);
      access.elements *= reads_per_element(user, operand);
      access.repeated_flops = flops;
      add_access(f, operand, access);
    }
  }
}

static void decide(Fuser *f, Hlo *x) {
  Node *node = node_of(f, x);
  node->is_stored = node->epilogue_root != NULL ? node->epilogue_root == x : !can_inline(f, x);
  if (node->is_stored) {
    const HloShape *array =
        hlo_is_reduction(x) && hlo_type(x) == HLO_TUPLE ? x->shape.elements : &x->shape;
    node->accesses.count = 0;
    VECTOR_PUSH(f->arena, &node->accesses,
                (Access){.root = x, .elements = (double)dims_product(array->dims)});
  }
  for (int i = 0; i < node->accesses.count; ++i) {
    Node *kernel = node_of(f, node->accesses.at[i].root);
    kernel->size++;
    if (hlo_is_reduction(x)) kernel->anchor = x;
  }
  const bool is_repeated = !node->is_stored && node->epilogue_root == NULL;
  pass_accesses_on(f, x, is_repeated ? repeated_flops(f, x) : 0);
}

static int by_position(const void *a, const void *b) {
  return (*(Hlo *const *)a)->position - (*(Hlo *const *)b)->position;
}

static HloVector find_members(Fuser *f, Hlo *root) {
  HloVector members = {0};
  VECTOR_PUSH(f->arena, &members, root);
  for (int i = 0; i < members.count; ++i) {
    const Hlo *user = members.at[i];
    for (int k = 0; k < user->operand_count; ++k) {
      Node *operand = node_of(f, user->operands[k]);
      if (operand->seen_by == root || !is_inlined_into(f, user, k)) continue;
      operand->seen_by = root;
      VECTOR_PUSH(f->arena, &members, user->operands[k]);
    }
  }
  qsort((void *)members.at, (size_t)members.count, sizeof(Hlo *), by_position);
  return members;
}

static Hlo build_fusion(Fuser *f, const Hlo *root, HloVector members) {
  Arena *arena = f->computation->module->arena;
  HloComputation *body = hlo_computation_create(f->computation->module, "fused_computation");
  HloVector inputs = {0};
  Map parameters = {.arena = f->arena};
  for (int i = 0; i < members.count; ++i) {
    const Hlo *member = members.at[i];
    Hlo clone = *member;
    clone.name = NULL;
    clone.operands = ARENA_ARRAY(f->arena, Hlo *, member->operand_count);
    for (int k = 0; k < member->operand_count; ++k) {
      Hlo *operand = member->operands[k];
      // A widen has parameters of its own, since each may get a layout of its own.
      const bool shares = member->opcode != HLO_WIDEN;
      if (shares) clone.operands[k] = map_get_pointer(&parameters, operand);
      if (is_inlined_into(f, member, k)) clone.operands[k] = node_of(f, operand)->clone;
      if (clone.operands[k] != NULL) continue;
      const Hlo parameter = {
          .opcode = HLO_PARAMETER, .shape = operand->shape, .attributes.number = inputs.count};
      clone.operands[k] = hlo_computation_append(body, &parameter);
      if (shares) map_put_pointer(&parameters, operand, clone.operands[k]);
      VECTOR_PUSH(arena, &inputs, operand);
    }
    body->root = node_of(f, member)->clone = hlo_computation_append(body, &clone);
  }
  const Hlo *anchor = node_of(f, root)->anchor;
  HloFusionKind kind = HLO_LOOP_FUSION;
  if (anchor != NULL) kind = hlo_is_contraction(anchor) ? HLO_OUTPUT_FUSION : HLO_INPUT_FUSION;
  return (Hlo){.opcode = HLO_FUSION,
               .shape = root->shape,
               .operands = inputs.at,
               .operand_count = inputs.count,
               .callees = arena_copy(arena, (const void *)&body, sizeof(HloComputation *)),
               .callee_count = 1,
               .attributes.fusion_kind = kind,
               .source = (anchor != NULL ? anchor : root)->source,
               .position = root->position};
}

static bool fuse_computation(HloComputation *computation, const void *context) {
  const Device *device = context;
  const HloVector instructions = computation->instructions;
  Fuser f = {.arena = arena_create(),
             .device = device,
             .costs = &device_costs(device)->fusion,
             .computation = computation};
  f.nodes = ARENA_ARRAY(f.arena, Node, instructions.count);
  f.updaters = hlo_find_updaters(computation, f.arena);
  if (computation->module->has_real_sizes && device->kind == DEVICE_CPU)
    f.demands = find_demands(computation, f.arena);
  const HloVector *users = hlo_computation_users(computation, f.arena);
  // Latest first, so that a residual sum goes to the product that is computed last.
  for (int i = instructions.count - 1; i >= 0; --i) {
    if (hlo_is_contraction(instructions.at[i])) claim_epilogue(&f, instructions.at[i], users);
    if (instructions.at[i]->opcode == HLO_DOT) claim_transposes(&f, instructions.at[i], users);
  }
  node_of(&f, computation->root)->must_be_stored = true;
  for (int i = instructions.count - 1; i >= 0; --i) decide(&f, instructions.at[i]);

  // A root may be a member of other kernels, so none is replaced until all are built.
  VECTOR(Hlo) fusions = {0};
  for (int i = 0; i < instructions.count; ++i) {
    if (!f.nodes[i].is_stored) continue;
    const HloVector members = find_members(&f, instructions.at[i]);
    if (members.count > 1)
      VECTOR_PUSH(f.arena, &fusions, build_fusion(&f, instructions.at[i], members));
  }
  for (int i = 0; i < fusions.count; ++i) *instructions.at[fusions.at[i].position] = fusions.at[i];
  hlo_computation_sweep(computation);
  arena_destroy(f.arena);
  return fusions.count > 0;
}

bool fuse_instructions(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  (void)diagnostics;
  return change_entry_and_control_flow(module, fuse_computation, device);
}
