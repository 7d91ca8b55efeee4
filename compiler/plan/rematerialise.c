// Each round looks at the moment when most is live, takes a value that is only waiting there for a
// later use, and computes it again just before that use. The liveness estimate picks the value, by
// the fewest bytes accessed for each byte saved; the planner says when that is enough.
#include "compiler/plan/rematerialise.h"

#include <math.h>

#include "compiler/hlo/cost.h"
#include "compiler/hlo/view.h"
#include "compiler/plan/liveness.h"
#include "compiler/plan/plan.h"
#include "compiler/support/integer.h"

enum {
  MAX_RECIPE = 16,
  MOMENTS_TO_TRY = 8,  // The estimate's highest moment may not be the plan's.
  // Every round plans the whole program, so these bound the time.
  MAX_ROUNDS = 1024,
  MAX_FRUITLESS_ROUNDS = 64,
};

typedef struct Profile {
  HloComputation *computation;
  int pointer_bytes;
  const int64_t *bytes;
  Liveness liveness;          // Its bytes include those of loops and branches.
  struct Profile ***callees;  // By position, for a while or conditional.
} Profile;

// What to compute again after `time`: the value, then what it is made from.
typedef struct Recipe {
  HloComputation *computation;
  int time;
  Hlo *members[MAX_RECIPE];
  int count;
  double cost_per_byte;
} Recipe;

static Profile *profile_of(Arena *arena, HloComputation *computation, int pointer_bytes) {
  const HloVector order = computation->instructions;
  const int64_t *bytes = allocated_bytes(arena, computation, pointer_bytes);
  Profile *profile = ARENA_NEW(arena, Profile);
  *profile = (Profile){computation, pointer_bytes, bytes, liveness_of(arena, order, bytes),
                       ARENA_ARRAY(arena, Profile **, order.count)};
  Liveness *liveness = &profile->liveness;
  for (int i = 0; i < order.count; i++) {
    const Hlo *x = order.at[i];
    if (!hlo_is_control_flow(x)) continue;
    profile->callees[i] = ARENA_ARRAY(arena, Profile *, x->callee_count);
    int64_t inner = 0;
    for (int k = 0; k < x->callee_count; k++) {
      profile->callees[i][k] = profile_of(arena, x->callees[k], pointer_bytes);
      inner = max_int(inner, profile->callees[i][k]->liveness.peak_bytes);
    }
    liveness->live_bytes[i] += inner;
    liveness->peak_bytes = max_int(liveness->peak_bytes, liveness->live_bytes[i]);
  }
  return profile;
}

static bool can_repeat(const Hlo *x) {
  return hlo_type(x) != HLO_TUPLE && x->opcode != HLO_GET_TUPLE_ELEMENT &&
         x->opcode != HLO_PARAMETER && x->opcode != HLO_CONSTANT;
}

static int find_member(const Recipe *recipe, const Hlo *x) {
  for (int i = 0; i < recipe->count; i++) {
    if (recipe->members[i] == x) return i;
  }
  return -1;
}

// The bytes that the recipe would keep live only for the sake of this input.
static int64_t bytes_kept_for(const Profile *profile, const Recipe *recipe, const Hlo *input) {
  if (find_member(recipe, input) >= 0) return 0;
  const Hlo *owner = viewed_value(input);
  bool is_live_anyway = profile->liveness.last_use[owner->position] >= recipe->time &&
                        owner != viewed_value(recipe->members[0]);
  if (is_live_anyway) return 0;
  if (owner->opcode == HLO_GET_TUPLE_ELEMENT) return hlo_array_bytes(&owner->shape);
  return profile->bytes[owner->position];
}

// Returns the bytes that the recipe saves, and the input that it would best compute as well.
static int64_t weigh(const Profile *profile, const Recipe *recipe, Hlo **heaviest) {
  int64_t saved = profile->bytes[viewed_value(recipe->members[0])->position], most = 0;
  *heaviest = NULL;
  for (int i = 0; i < recipe->count; i++) {
    for (int k = 0; k < recipe->members[i]->operand_count; k++) {
      Hlo *input = recipe->members[i]->operands[k];
      int64_t kept = bytes_kept_for(profile, recipe, input);
      saved -= kept;
      if (kept <= most || !can_repeat(input)) continue;
      most = kept;
      *heaviest = input;
    }
  }
  return saved;
}

static void consider_value(const Profile *profile, int time, Hlo *value, Recipe *best) {
  Recipe recipe = {.computation = profile->computation, .time = time};
  double cost = 0;
  for (Hlo *next = value; next != NULL && recipe.count < MAX_RECIPE;) {
    recipe.members[recipe.count++] = next;
    if (!is_alias(next)) cost += (double)hlo_cost(next, profile->pointer_bytes).bytes_accessed;
    int64_t saved = weigh(profile, &recipe, &next);
    recipe.cost_per_byte = saved > 0 ? cost / (double)saved : INFINITY;
    if (recipe.cost_per_byte < best->cost_per_byte) *best = recipe;
  }
}

static void mark_operands(const Hlo *x, bool *marks) {
  for (int k = 0; k < x->operand_count; k++) {
    marks[viewed_value(x->operands[k])->position] = true;
    if (x->operands[k]->opcode == HLO_TUPLE_OP) mark_operands(x->operands[k], marks);
  }
}

static Recipe choose_recipe(Arena *arena, const Profile *profile);

static Recipe best_recipe_at(Arena *arena, const Profile *profile, int time) {
  const HloVector order = profile->computation->instructions;
  bool *is_needed_now = ARENA_ARRAY(arena, bool, order.count);
  bool *is_considered = ARENA_ARRAY(arena, bool, order.count);
  mark_operands(order.at[time], is_needed_now);
  Recipe best = {.cost_per_byte = INFINITY};
  for (int later = time + 1; later < order.count; later++) {
    for (int k = 0; k < order.at[later]->operand_count; k++) {
      Hlo *value = order.at[later]->operands[k];
      if (value->position >= time || is_considered[value->position]) continue;
      is_considered[value->position] = true;
      if (can_repeat(value) && !is_needed_now[viewed_value(value)->position]) {
        consider_value(profile, time, value, &best);
      }
    }
  }
  for (int k = 0; profile->callees[time] != NULL && k < order.at[time]->callee_count; k++) {
    Recipe inner = choose_recipe(arena, profile->callees[time][k]);
    if (inner.cost_per_byte < best.cost_per_byte) best = inner;
  }
  return best;
}

// The recipe has no members if nothing can be saved.
static Recipe choose_recipe(Arena *arena, const Profile *profile) {
  int count = profile->computation->instructions.count;
  int64_t *untried =
      arena_copy(arena, profile->liveness.live_bytes, sizeof(int64_t) * (size_t)count);
  Recipe recipe = {.cost_per_byte = INFINITY};
  for (int tries = 0; tries < min_int(MOMENTS_TO_TRY, count) && recipe.count == 0; tries++) {
    int highest = 0;
    for (int time = 1; time < count; time++) {
      if (untried[time] > untried[highest]) highest = time;
    }
    untried[highest] = -1;
    recipe = best_recipe_at(arena, profile, highest);
  }
  return recipe;
}

// Appends to `order` a copy of the member, after copies of the members that it reads.
static Hlo *copy_member(Arena *arena, const Recipe *recipe, int member, Hlo **copies,
                        HloVector *order) {
  if (copies[member] != NULL) return copies[member];
  Hlo *copy = copies[member] = hlo_computation_append(recipe->computation, recipe->members[member]);
  copy->name = NULL;
  for (int k = 0; k < copy->operand_count; k++) {
    int input = find_member(recipe, copy->operands[k]);
    if (input >= 0) copy->operands[k] = copy_member(arena, recipe, input, copies, order);
  }
  VECTOR_PUSH(arena, order, copy);
  return copy;
}

static void apply(Arena *arena, const Recipe *recipe) {
  HloComputation *computation = recipe->computation;
  Hlo *copies[MAX_RECIPE] = {0};
  HloVector order = {0};
  for (int time = 0, count = computation->instructions.count; time < count; time++) {
    Hlo *x = computation->instructions.at[time];
    for (int k = 0; time > recipe->time && k < x->operand_count; k++) {
      if (x->operands[k] != recipe->members[0]) continue;
      x->operands[k] = copy_member(arena, recipe, 0, copies, &order);
    }
    VECTOR_PUSH(arena, &order, x);
  }
  hlo_computation_reorder(computation, order);
  hlo_computation_sweep(computation);
}

static bool repeat_one_value(HloModule *module, int pointer_bytes) {
  Arena *scratch = arena_create();
  Recipe recipe = choose_recipe(scratch, profile_of(scratch, module->entry, pointer_bytes));
  if (recipe.count > 0) apply(scratch, &recipe);
  arena_destroy(scratch);
  return recipe.count > 0;
}

static int64_t planned_bytes(HloFunction *function, const KernelOptions *options) {
  Arena *scratch = arena_create();
  const HloProgram alone = {.functions = {.at = &function, .count = 1}};
  int64_t bytes = plan_program(&alone, options, scratch)->arena_bytes;
  arena_destroy(scratch);
  return bytes;
}

int64_t rematerialise(HloFunction *function, const KernelOptions *options, int64_t limit) {
  int64_t least = planned_bytes(function, options);
  int fruitless = 0;
  for (int round = 0; least > limit && round < MAX_ROUNDS && fruitless < MAX_FRUITLESS_ROUNDS;
       round++) {
    if (!repeat_one_value(function->module, options->device->pointer_bytes)) break;
    int64_t bytes = planned_bytes(function, options);
    fruitless = bytes < least ? 0 : fruitless + 1;
    least = min_int(least, bytes);
  }
  return least;
}
