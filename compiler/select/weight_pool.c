#include "compiler/select/weight_pool.h"

typedef struct View {
  int64_t member, type, groups, columns, term_pitch, column_pitch;
} View;

WeightPool *weight_pool_create(Arena *arena) {
  WeightPool *pool = ARENA_NEW(arena, WeightPool);
  pool->literals.by_sample.arena = pool->layouts.arena = arena;
  return pool;
}

static View view_of(WeightPool *pool, const HloLiteral *literal, const WeightLayout *layout) {
  View view = {.member = (intptr_t)hlo_literal_set_add(&pool->literals, literal),
               .type = literal->shape.type};
  if (layout == NULL) return view;
  view.groups = layout->groups;
  view.columns = layout->columns;
  view.term_pitch = layout->given.term_pitch;
  view.column_pitch = layout->given.column_pitch;
  return view;
}

static void keep_smaller(WeightPool *pool, View view, const WeightLayout *layout) {
  const WeightLayout *kept = map_get(&pool->layouts, &view, sizeof view);
  if (kept == NULL || weight_layout_bytes(layout) < weight_layout_bytes(kept))
    map_put(&pool->layouts, &view, sizeof view, (void *)layout);
}

void weight_pool_offer(WeightPool *pool, const HloLiteral *literal, const WeightLayout *layout) {
  keep_smaller(pool, view_of(pool, literal, layout), layout);
  if (layout->form == WEIGHTS_IN_PANELS) keep_smaller(pool, view_of(pool, literal, NULL), layout);
}

const WeightLayout *weight_pool_layout(WeightPool *pool, const HloLiteral *literal,
                                       const WeightLayout *like) {
  if (pool == NULL || pool->layouts.count == 0) return NULL;
  const View view = view_of(pool, literal, like);
  return map_get(&pool->layouts, &view, sizeof view);
}
