// Makes one kernel of reductions along rows and the work that they are broadcast back into, as in
// a softmax or a layer norm.
//
// A chain starts at a reduction of the trailing dimensions. It goes on through whatever keeps
// positions, through a broadcast that gives each row its own value, and through more reductions of
// the same rows. So each value in it has either one element a row or all of them. Where a value
// leaves the chain after such a broadcast, it is the root of a row group: a fusion of the chain
// back to its reductions, or to earlier roots. A value that two groups would need is a root too,
// unless all but one of them give only an element a row. Those compute it again.
#include <limits.h>

#include "compiler/hlo/view.h"
#include "compiler/passes/outline.h"
#include "compiler/passes/passes.h"

enum {
  // These bound the size of a kernel, and the depth of its emitter's recursion.
  MOST_DEPTH = 64,
  MOST_INSTRUCTIONS = 160,
  // A longer row is better shared among several tasks, unless there are enough rows for them.
  LONGEST_LONE_ROW = 1 << 16,
  ENOUGH_ROWS = 64,
};

typedef struct Rows {
  int64_t count, length;  // Both are 0 outside any chain.
} Rows;

typedef struct Link {
  Rows rows;
  int depth;
  bool is_spread;  // A broadcast lies between it and a reduction.
  bool is_root;
  const Hlo *owner;  // A root of whole rows that needs it.
  bool is_shared;    // So does another.
  const Hlo *seen_by;
} Link;

static bool same_rows(Rows a, Rows b) { return a.count == b.count && a.length == b.length; }

static Rows reduced_rows(const Hlo *x) {
  HloOpcode opcode = HLO_OPCODE_COUNT;
  if (x->opcode != HLO_REDUCE || !hlo_is_simple_reducer(x->callees[0], &opcode) ||
      hlo_multiplies_floats(x->callees[0]) || x->operands[1]->opcode != HLO_CONSTANT) {
    return (Rows){0};
  }
  const Hlo *operand = x->operands[0];
  Rows rows = {hlo_element_count(x), 1};
  for (int d = 0; d < hlo_rank(operand); ++d) {
    if (dims_find(x->dimensions, d) >= 0) {
      rows.length *= hlo_dim(operand, d);
    } else if (rows.length > 1 && hlo_dim(operand, d) > 1) {
      return (Rows){0};
    }
  }
  const bool fits = rows.length <= LONGEST_LONE_ROW || rows.count >= ENOUGH_ROWS;
  return fits && rows.count > 0 && rows.length > 1 ? rows : (Rows){0};
}

static bool spreads_over(const Hlo *x, Rows rows) {
  if (x->opcode != HLO_BROADCAST || hlo_element_count(x->operands[0]) != rows.count ||
      hlo_element_count(x) != rows.count * rows.length) {
    return false;
  }
  const Dims from = hlo_dims(x->operands[0]);
  const Dims from_strides = dims_strides(from), strides = dims_strides(hlo_dims(x));
  for (int d = 0; d < from.count; ++d) {
    if (from.at[d] > 1 && strides.at[x->dimensions.at[d]] != from_strides.at[d] * rows.length)
      return false;
  }
  return true;
}

static bool continues(const Hlo *user, Rows rows) {
  return hlo_keeps_positions(user) || spreads_over(user, rows) ||
         same_rows(reduced_rows(user), rows);
}

static bool leaves_chain(const Outliner *o, const Hlo *x, Rows rows) {
  const HloVector users = o->users[x->position];
  for (int i = 0; i < users.count; ++i) {
    const Hlo *user = users.at[i];
    // A stored reshape is only the address of its operand.
    if (!continues(user, rows) ||
        (user->opcode == HLO_RESHAPE && x->opcode != HLO_RESHAPE && leaves_chain(o, user, rows)))
      return true;
  }
  return x == o->computation->root;
}

static void link_to_operands(const Outliner *o, Link *links, const Hlo *x, int most_depth) {
  Link *link = &links[x->position];
  link->rows = reduced_rows(x);
  for (int k = 0; k < x->operand_count; ++k) {
    Link *operand = &links[x->operands[k]->position];
    if (operand->rows.count == 0 || operand->is_root || !continues(x, operand->rows)) continue;
    if (link->rows.count == 0) link->rows = operand->rows;
    if (!same_rows(link->rows, operand->rows)) {
      operand->is_root |= operand->is_spread;
      continue;
    }
    link->is_spread |= operand->is_spread || x->opcode == HLO_BROADCAST;
    if (operand->depth >= link->depth) link->depth = operand->depth + 1;
  }
  if (link->rows.count == 0) return;
  const bool leaves = leaves_chain(o, x, link->rows);
  if (x->opcode == HLO_BROADCAST) {
    // A broadcast is never stored, so it is the operand that leaves.
    Link *operand = &links[x->operands[0]->position];
    operand->is_root |= leaves && operand->is_spread;
  } else {
    link->is_root |= link->depth >= most_depth || (leaves && link->is_spread);
  }
}

static bool is_chained(const Link *operand, const Link *user) {
  return user->rows.count > 0 && !operand->is_root && same_rows(operand->rows, user->rows);
}

// Without this, each layer norm of a transformer could compute all those before it. Returns whether
// the value is a root for that reason.
static bool pass_owner_on(Link *links, const Hlo *x) {
  Link *link = &links[x->position];
  const bool has_whole_rows = hlo_element_count(x) > link->rows.count;
  const bool is_cut =
      link->is_shared && link->is_spread && has_whole_rows && x->opcode != HLO_BROADCAST;
  if (link->is_root || is_cut) {
    link->owner = has_whole_rows ? x : NULL;
    link->is_shared = false;
  }
  for (int k = 0; link->owner != NULL && k < x->operand_count; ++k) {
    Link *operand = &links[x->operands[k]->position];
    if (!is_chained(operand, link)) continue;
    operand->is_shared |=
        link->is_shared || (operand->owner != NULL && operand->owner != link->owner);
    operand->owner = link->owner;
  }
  return is_cut;
}

// The second walk starts new chains after the roots that only the walk back could find.
static Link *find_links(const Outliner *o) {
  const HloVector instructions = o->computation->instructions;
  Link *links = ARENA_ARRAY(o->arena, Link, instructions.count);
  for (int i = 0; i < instructions.count; ++i)
    link_to_operands(o, links, instructions.at[i], INT_MAX);
  for (int i = instructions.count - 1; i >= 0; --i)
    links[i] = (Link){.is_root = pass_owner_on(links, instructions.at[i])};
  for (int i = 0; i < instructions.count; ++i)
    link_to_operands(o, links, instructions.at[i], MOST_DEPTH);
  return links;
}

// It is empty if nothing in it is broadcast back, or if it is too large.
static HloVector chain_to(const Outliner *o, Link *links, Hlo *root) {
  HloVector chain = {0};
  VECTOR_PUSH(o->arena, &chain, root);
  bool has_broadcast = false;
  for (int i = 0; i < chain.count && chain.count <= MOST_INSTRUCTIONS; ++i) {
    const Hlo *user = chain.at[i];
    for (int k = 0; k < user->operand_count; ++k) {
      Link *operand = &links[user->operands[k]->position];
      if (!is_chained(operand, &links[root->position])) continue;
      has_broadcast |= user->opcode == HLO_BROADCAST;
      if (operand->seen_by != root) VECTOR_PUSH(o->arena, &chain, user->operands[k]);
      operand->seen_by = root;
    }
  }
  return has_broadcast && chain.count <= MOST_INSTRUCTIONS ? chain : (HloVector){0};
}

static bool group_computation(const Outliner *o) {
  const HloVector instructions = o->computation->instructions;
  Link *links = find_links(o);
  // Earliest first, so that a later group finds each root to be a fusion and leaves it stored.
  bool changed = false;
  for (int i = 0; i < instructions.count; ++i) {
    const HloVector chain =
        links[i].is_root ? chain_to(o, links, instructions.at[i]) : (HloVector){0};
    if (chain.count == 0) continue;
    *instructions.at[i] = outline_fusion(o, chain);
    changed = true;
  }
  return changed;
}

bool group_rows(HloModule *module, const Device *device, Diagnostics *diagnostics) {
  (void)diagnostics;
  return outline_in_module(module, device, group_computation);
}
