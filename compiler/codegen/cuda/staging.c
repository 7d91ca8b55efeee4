#include "compiler/codegen/cuda/staging.h"

#include "compiler/codegen/convert.h"
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/support/integer.h"

Value load_shared(const Ir *ir, HloType type, int lanes, Value base, Value offset) {
  return ir_load_aligned(ir, type, lanes, ir_offset(ir, base, type, offset),
                         lanes * hlo_type_bytes(type));
}

void store_shared(const Ir *ir, HloType type, Value value, Value base, Value offset) {
  ir_store_aligned(ir, type, value, ir_offset(ir, base, type, offset),
                   ir_lanes(value) * hlo_type_bytes(type));
}

static const Ir *ir_of(const Stager *s) { return s->thread->emitter.ir; }
static const Hlo *operand_of(const Stager *s) { return s->tiling->instruction->operands[s->side]; }
static int lanes_of(const Stager *s) { return s->tiling->load_lanes[s->side]; }

static Value zeros(const Stager *s) {
  LLVMTypeRef element = ir_register_type(ir_of(s), hlo_type(operand_of(s)));
  return LLVMConstNull(ir_vector_type(element, lanes_of(s)));
}

Stager stager_create(Thread *thread, const GpuTiling *tiling, FactorSide side, Affine group,
                     Value first_line) {
  Stager s = {thread, tiling, side, group, first_line, 0, NULL};
  s.count = (int)ceil_div(stage_loads(tiling, side), tile_threads(tiling));
  s.held = ARENA_ARRAY(ir_of(&s)->arena, Value, s.count);
  for (int i = 0; i < s.count; ++i) s.held[i] = ir_variable(ir_of(&s), zeros(&s));
  return s;
}

// Where a load starts within the stage.
typedef struct Spot {
  Value line, term;
} Spot;

// Neighbouring threads load neighbouring elements.
static Spot spot_of(const Stager *s, int load) {
  const Ir *ir = ir_of(s);
  const bool is_along_terms = s->tiling->runs_along_terms[s->side];
  const int run = is_along_terms ? stage_terms(s->tiling) : stage_layout(s->tiling, s->side).lines;
  const int loads_in_run = run / lanes_of(s), first = load * tile_threads(s->tiling);
  Value along = ir_with_int(ir, LLVMURem, s->thread->in_block, loads_in_run);
  Value across = ir_with_int(ir, LLVMUDiv, s->thread->in_block, loads_in_run);
  along =
      ir_with_int(ir, LLVMMul, ir_with_int(ir, LLVMAdd, along, first % loads_in_run), lanes_of(s));
  across = ir_with_int(ir, LLVMAdd, across, first / loads_in_run);
  return is_along_terms ? (Spot){across, along} : (Spot){along, across};
}

static Value has_work(const Stager *s) {
  return is_below(ir_of(s), s->thread->in_block, stage_loads(s->tiling, s->side));
}

static Value load_dot_factor(const Stager *s, Affine line, Affine term) {
  Emitter *e = &s->thread->emitter;
  const HloDotDims *dims = s->tiling->instruction->attributes.dot;
  const int64_t contracted =
      (s->side == LEFT ? dims->lhs_contracting : dims->rhs_contracting).at[0];
  Index *index = index_create(e, hlo_rank(operand_of(s)));
  index->at[0] = s->group;
  index->at[contracted] = term;
  index->at[2 * index->rank - 3 - contracted] = line;
  return emit_element(e, operand_of(s), index);
}

static Value load_filter(const Stager *s, Affine column, Affine term) {
  Emitter *e = &s->thread->emitter;
  const GpuTiling *t = s->tiling;
  const Affine feature = affine_add(e->ir, column, t->columns, s->group);
  const Affine offset = t->runs_along_terms[RIGHT]
                            ? affine_add(e->ir, term, t->terms, feature)
                            : affine_add(e->ir, feature, t->groups * t->columns, term);
  return emit_element(e, operand_of(s), index_at_offset(e, hlo_dims(operand_of(s)), offset));
}

static Index *find_pixel(const Stager *s, Affine row, Affine term, Value *is_inside) {
  const Emitter *e = &s->thread->emitter;
  const Hlo *x = s->tiling->instruction;
  const Dims taps = x->attributes.convolution->window.sizes;
  const Dims terms = dims_concat(taps, DIMS(s->tiling->terms / dims_product(taps)));
  return convolved_pixel(e, x, index_at_offset(e, dims_slice(hlo_dims(x), 0, terms.count), row),
                         index_at_offset(e, terms, term), s->group, is_inside);
}

static void load_one(const Stager *s, int load, Value first_term) {
  const Ir *ir = ir_of(s);
  const GpuTiling *t = s->tiling;
  const bool is_along_terms = t->runs_along_terms[s->side];
  const Spot spot = spot_of(s, load);
  const int64_t lines = s->side == LEFT ? t->rows : t->columns;
  const int line_lanes = is_along_terms ? 1 : lanes_of(s);
  Value line_number = ir_binary(ir, LLVMAdd, s->first_line, spot.line);
  if (lines % stage_layout(t, s->side).lines != 0)
    line_number = ir_at_most(ir, line_number, lines - line_lanes);
  Value term_number = ir_binary(ir, LLVMAdd, first_term, spot.term);
  const Affine line = lanes_from(ir, line_number, line_lanes, lines);
  const Affine term = lanes_from(ir, term_number, is_along_terms ? lanes_of(s) : 1, t->terms);
  Value exists = has_work(s);
  if (t->terms != t->parts * stages_of_a_part(t) * stage_terms(t))
    exists = ir_binary(ir, LLVMAnd, exists, is_below(ir, term_number, t->terms));
  const bool is_dot = t->instruction->opcode == HLO_DOT;
  Index *pixel = !is_dot && s->side == LEFT ? find_pixel(s, line, term, &exists) : NULL;
  ir_set(ir, s->held[load], zeros(s));
  LLVMBasicBlockRef after = ir_begin_if(ir, exists);
  ir_set(ir, s->held[load],
         is_dot          ? load_dot_factor(s, line, term)
         : pixel != NULL ? emit_element(&s->thread->emitter, operand_of(s), pixel)
                         : load_filter(s, line, term));
  ir_end_if(ir, after);
}

void load_stage(const Stager *s, Value first_term) {
  for (int i = 0; i < s->count; ++i) load_one(s, i, first_term);
}

void store_stage(const Stager *s, Value shared) {
  const Ir *ir = ir_of(s);
  const HloType type = s->tiling->staged_type;
  const StageLayout layout = stage_layout(s->tiling, s->side);
  const int lane_pitch =
      s->tiling->runs_along_terms[s->side] ? layout.term_pitch : layout.line_pitch;
  LLVMBasicBlockRef after = ir_begin_if(ir, has_work(s));
  for (int i = 0; i < s->count; ++i) {
    const Spot spot = spot_of(s, i);
    Value offset = ir_times_plus(ir, spot.line, layout.line_pitch,
                                 ir_with_int(ir, LLVMMul, spot.term, layout.term_pitch));
    Value value = emit_convert(ir, ir_get(ir, s->held[i]), hlo_type(operand_of(s)), type);
    if (lane_pitch == 1) store_shared(ir, type, value, shared, offset);
    for (int lane = 0; lane_pitch > 1 && lane < lanes_of(s); ++lane) {
      store_shared(ir, type, ir_lane(ir, value, lane), shared,
                   ir_with_int(ir, LLVMAdd, offset, (int64_t)lane * lane_pitch));
    }
  }
  ir_end_if(ir, after);
}
