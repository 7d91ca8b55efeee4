// Non-maximum suppression: chooses boxes in order of score, passing over those that overlap a
// chosen one too much.
#ifndef KILN_COMPILER_IMPORT_NN_SUPPRESSION_H_
#define KILN_COMPILER_IMPORT_NN_SUPPRESSION_H_

#include "compiler/hlo/builder.h"

// The instructions are f32 scalars.
typedef struct NnSuppression {
  int64_t most_chosen;
  Hlo *overlap_limit;  // The greatest intersection over union that a box survives.
  Hlo *score_limit;    // Only a greater score is chosen.
  Hlo *sigma;          // If it is positive, an overlap lowers a score and removes nothing.
  bool stops_early;    // Far faster where few boxes qualify, but it never folds to a constant.
} NnSuppression;

// Both lists have `most_chosen` entries, of which those after `count` are zero.
typedef struct NnChosenBoxes {
  Hlo *indices, *scores, *count;
} NnChosenBoxes;

// `scores` is f32[n], and `boxes` f32[n, 4]: two opposite corners, as (y1, x1, y2, x2).
NnChosenBoxes nn_suppress_boxes(HloBuilder *b, Hlo *boxes, Hlo *scores,
                                const NnSuppression *options);
// The same where `overlaps`, which is f32[n, n], says how much each box overlaps each other one.
NnChosenBoxes nn_suppress_by_overlaps(HloBuilder *b, Hlo *overlaps, Hlo *scores,
                                      const NnSuppression *options);
// In sorted_suppression.c. The same without a sigma, in a time that follows the boxes that qualify
// and not all that there may be. It never folds to a constant.
NnChosenBoxes nn_suppress_sorted_boxes(HloBuilder *b, Hlo *boxes, Hlo *scores,
                                       const NnSuppression *options);

#endif
