// A loop as one kernel of a GPU, such as a recurrent layer with a block for each row of its
// batch.
//
// Blocks cannot wait for each other, so each must compute all that it reads. An array is either cut
// into rows, of which a block has one, or whole in every block. The body is not fused. A few of its
// values are stages, which a block keeps in shared memory or registers, and the rest are computed
// where they are read. Stages run in phases, with a barrier after each. A stage's element i always
// belongs to thread i % threads, so reading the same position of another stage needs no barrier.
#ifndef KILN_COMPILER_BLOCK_LOOP_BLOCK_LOOP_H_
#define KILN_COMPILER_BLOCK_LOOP_BLOCK_LOOP_H_

#include "compiler/hlo/module.h"

// The element at a row-major offset is in row (offset / pitch) % rows. An array that is not cut has
// this pitch.
enum { WHOLE = 0 };

enum { PRODUCT_GROUP = 4 };  // Elements that one load takes from shared memory.

// A vector by a matrix. Thread t sums slice t / lanes of the depth, for the columns t % lanes,
// t % lanes + lanes and so on. Whoever reads the result adds the slices up.
typedef struct BlockProduct {
  const Hlo *vector;   // Its home has zeros after its end.
  struct Stage *copy;  // It stands in for that home if the vector is a dot too.
  int lanes, columns, slices;
  // A slice's terms, of which the first have weights that the block keeps. The others are read in
  // each trip. Both are whole groups.
  int terms, kept_terms;
  // A group of terms for one column is in registers, except for so many, which are spread evenly.
  int shared_groups;
} BlockProduct;

typedef enum StageKind {
  STAGE_TEMPORARY,
  STAGE_STATE,     // The next value of a state. Trips take turns with two arrays.
  STAGE_SEQUENCE,  // The update of a state that is only written, and so stays in the result.
  STAGE_FETCH,     // A slice that counters choose. It is loaded a trip early.
  STAGE_PRODUCT,
} StageKind;

typedef struct Stage {
  StageKind kind;
  const Hlo *value;
  int state;                      // Its element of the loop's tuple, for a state or a sequence.
  int64_t pitch, sequence_pitch;  // Of the value, and of the whole sequence.
  int64_t count;  // In one block. A single element is in a register of every thread.
  int64_t room;   // Elements of shared memory, for each of a state's arrays.
  int phase;
  bool is_reduced_by_warps;  // A single element, which each warp reduces for itself.
  BlockProduct product;
} Stage;

// What a value of the body changes with. The first two can be computed at any time, by any thread.
typedef enum Variation { VARIES_NEVER, VARIES_WITH_COUNTERS, VARIES_FREELY } Variation;

typedef struct BlockLoop {
  const Hlo *loop;
  int goes_on;  // The element of the tuple that is the condition, if the trips are not known.
  int64_t rows;
  int threads;
  VECTOR(Stage *) stages;  // In the order of execution.
  Stage **homes;           // By position in the body: the stage that holds the value, or null.
  Stage **states;          // By element of the tuple. Null for what never changes.
  Variation *variations;   // Likewise.
  double cycles, cycles_as_launches;
} BlockLoop;

static inline Stage *product_vector(const BlockLoop *loop, const BlockProduct *product) {
  return product->copy != NULL ? product->copy : loop->homes[product->vector->position];
}

// The fastest way to run a while as one kernel, or null if there is none. Its trips must be known,
// or its condition an element of its state.
const BlockLoop *block_loop_choose(const Hlo *loop, Arena *arena);

#endif
