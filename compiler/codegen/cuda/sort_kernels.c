// A bitonic network over positions, by which the operands are then permuted. Ties go by position,
// so it is stable, and it only ever swaps, so it gives a permutation whatever the comparator says.
//
// Each thread has one slot of a sequence that is padded to a power of two. An exchange pairs slot i
// with i ^ mask, and always puts the lesser first, so the padding never moves. Exchanges within a
// block run together in shared memory.
#include "compiler/codegen/cuda/kernels.h"
#include "compiler/codegen/elementwise.h"
#include "compiler/support/integer.h"

typedef struct Sorter {
  const Ir *ir;
  const Hlo *sort;
  Thread thread;
  HloType position_type;
  int64_t length, stride;
  Value slot;
  Value first;    // The offset of the sequence in each operand.
  Value is_real;  // The sequence exists.
} Sorter;

static int block_threads(const GpuCode *code) {
  return (int)clamp_int(code->kernel->as.padded_length, BLOCK_THREADS, MOST_BLOCK_THREADS);
}

static Sorter begin_sorter(GpuCode *code) {
  const Ir *ir = code->ir;
  const Hlo *sort = code->kernel->body->root, *keys = sort->operands[0];
  const int64_t dimension = sort->dimensions.at[0], padded = code->kernel->as.padded_length;
  Sorter s = {.ir = ir,
              .sort = sort,
              .position_type = hlo_type_of(HLO_KIND_SIGNED, code->kernel->index_bytes),
              .length = hlo_dim(keys, dimension),
              .stride = dims_strides(hlo_dims(keys)).at[dimension]};
  const int64_t sequences = hlo_element_count(keys) / s.length;
  s.thread =
      begin_blocks(code, ceil_div(sequences * padded, block_threads(code)), block_threads(code));
  s.slot = ir_with_int(ir, LLVMURem, s.thread.number, padded);
  Value sequence = ir_with_int(ir, LLVMUDiv, s.thread.number, padded);
  Value outer = ir_with_int(ir, LLVMUDiv, sequence, s.stride);
  s.first = ir_binary(ir, LLVMAdd, ir_with_int(ir, LLVMMul, outer, s.length * s.stride),
                      ir_with_int(ir, LLVMURem, sequence, s.stride));
  s.is_real = is_below(ir, sequence, sequences);
  return s;
}

static Value element_address(const Sorter *s, const Value *arrays, int array, Value position) {
  Value offset =
      ir_binary(s->ir, LLVMAdd, s->first, ir_with_int(s->ir, LLVMMul, position, s->stride));
  return ir_offset(s->ir, arrays[array], hlo_type(s->sort->operands[array]), offset);
}

static Value element_at(const Sorter *s, int array, Value position) {
  return ir_load(s->ir, hlo_type(s->sort->operands[array]), 1,
                 element_address(s, s->thread.emitter.inputs, array, position));
}

static Value precedes(const Sorter *s, Value a, Value b) {
  const int count = 2 * s->sort->operand_count;
  Value *arguments = ARENA_ARRAY(s->ir->arena, Value, count), result = NULL;
  for (int i = 0; i < count; ++i) arguments[i] = element_at(s, i / 2, i % 2 == 0 ? a : b);
  emit_scalar_computation(s->ir, s->sort->callees[0], arguments, &result);
  return result;
}

static Value get(const Sorter *s, Value address) {
  return ir_load(s->ir, s->position_type, 1, address);
}

static Value slot_in_scratch(const Sorter *s) {
  return ir_offset(s->ir, s->thread.outputs[s->sort->operand_count], s->position_type,
                   s->thread.number);
}

// The lower thread of each pair does its work. `own` is the address of this thread's slot.
static void emit_exchange(const Sorter *s, Value own, Value mask) {
  const Ir *ir = s->ir;
  Value partner = ir_binary(ir, LLVMXor, s->slot, mask);
  Value works = ir_binary(ir, LLVMAnd, ir_compare_int(ir, LLVMIntUGT, partner, s->slot),
                          is_below(ir, partner, s->length));
  LLVMBasicBlockRef after = ir_begin_if(ir, ir_binary(ir, LLVMAnd, works, s->is_real));
  Value other = ir_offset(ir, own, s->position_type, ir_binary(ir, LLVMSub, partner, s->slot));
  Value low = get(s, own), high = get(s, other);
  // The later element goes first only if the comparator says so.
  Value earlier = ir_intrinsic(ir, "llvm.smin", IR_LIST(low, high));
  Value later = ir_intrinsic(ir, "llvm.smax", IR_LIST(low, high));
  Value overtakes = precedes(s, later, earlier);
  ir_store(ir, s->position_type, ir_select(ir, overtakes, later, earlier), own);
  ir_store(ir, s->position_type, ir_select(ir, overtakes, earlier, later), other);
  ir_end_if(ir, after);
}

// Exchanges whose masks halve, starting from 1 << (count - 1).
static void emit_halving_exchanges(const Sorter *s, Value own, Value count) {
  const Ir *ir = s->ir;
  const Loop loop = ir_begin_loop(ir, ir_index(ir, 0), count, ir_index(ir, 1));
  Value bit = ir_binary(ir, LLVMSub, ir_with_int(ir, LLVMSub, count, 1), loop.counter);
  emit_exchange(s, own, ir_binary(ir, LLVMShl, ir_index(ir, 1), bit));
  emit_barrier(ir);
  ir_end_loop(ir, loop);
}

static Value move_to_shared(const Sorter *s, Value position) {
  Value own =
      ir_offset(s->ir, declare_shared_elements(s->ir, s->position_type, s->thread.launch.threads),
                s->position_type, s->thread.in_block);
  ir_store(s->ir, s->position_type, position, own);
  emit_barrier(s->ir);
  return own;
}

static int log2_of(int64_t power) { return __builtin_ctzll((uint64_t)power); }

// Merging two sorted runs starts with an exchange that mirrors the second.
static Value sort_within_block(const Sorter *s, int64_t run_length) {
  const Ir *ir = s->ir;
  Value own = move_to_shared(s, s->slot);
  const Loop merges = ir_begin_count(ir, log2_of(run_length));
  Value merged_length = ir_binary(ir, LLVMShl, ir_index(ir, 2), merges.counter);
  emit_exchange(s, own, ir_with_int(ir, LLVMSub, merged_length, 1));
  emit_barrier(ir);
  emit_halving_exchanges(s, own, merges.counter);
  ir_end_loop(ir, merges);
  return get(s, own);
}

static void permute(const Sorter *s, Value position) {
  const Ir *ir = s->ir;
  return_unless(ir, ir_binary(ir, LLVMAnd, s->is_real, is_below(ir, s->slot, s->length)));
  for (int i = 0; i < s->sort->operand_count; ++i) {
    ir_store(ir, hlo_type(s->sort->operands[i]), element_at(s, i, position),
             element_address(s, s->thread.outputs, i, s->slot));
  }
}

static void emit_merges_across_blocks(GpuCode *code) {
  const Ir *ir = code->ir;
  const int launches_before = code->launches.count;
  const Sorter across = begin_sorter(code);
  emit_exchange(&across, slot_in_scratch(&across), across.thread.argument);
  end_kernel(code, &across.thread);

  const Sorter within = begin_sorter(code);
  Value own = move_to_shared(&within, get(&within, slot_in_scratch(&within)));
  emit_halving_exchanges(&within, own, ir_index(ir, log2_of(MOST_BLOCK_THREADS)));
  ir_store(ir, within.position_type, get(&within, own), slot_in_scratch(&within));
  end_kernel(code, &within.thread);

  code->launches.count = launches_before;
  for (int64_t half = MOST_BLOCK_THREADS; half < code->kernel->as.padded_length; half *= 2) {
    for (int64_t distance = half; distance >= MOST_BLOCK_THREADS; distance /= 2) {
      KilnLaunch exchange = across.thread.launch;
      exchange.argument = distance == half ? 2 * half - 1 : distance;
      VECTOR_PUSH(code->arena, &code->launches, exchange);
    }
    VECTOR_PUSH(code->arena, &code->launches, within.thread.launch);
  }
}

void emit_bitonic_sort(GpuCode *code) {
  const int64_t padded = code->kernel->as.padded_length;
  Sorter s = begin_sorter(code);
  Value position = sort_within_block(&s, min_int(padded, MOST_BLOCK_THREADS));
  if (padded > MOST_BLOCK_THREADS) {
    ir_store(code->ir, s.position_type, position, slot_in_scratch(&s));
    end_kernel(code, &s.thread);
    emit_merges_across_blocks(code);
    s = begin_sorter(code);
    position = get(&s, slot_in_scratch(&s));
  }
  permute(&s, position);
  end_kernel(code, &s.thread);
}
