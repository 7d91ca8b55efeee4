// The last steps of an object detector: boxes from anchors, and the best of them in many classes.
// A box is (y1, x1, y2, x2), and all real numbers are f32.
#ifndef KILN_COMPILER_IMPORT_NN_DETECTION_H_
#define KILN_COMPILER_IMPORT_NN_DETECTION_H_

#include "compiler/hlo/builder.h"

// Both are [n, 4]. An anchor is (y, x, height, width). An offset moves its centre, in units of its
// size, and then has the logarithms of the factors of that size.
Hlo *nn_decode_boxes(HloBuilder *b, Hlo *offsets, Hlo *anchors);

typedef struct NnDetector {
  int64_t most_in_all, most_in_class;
  Hlo *overlap_limit;  // The greatest intersection over union that a box survives. Not negative.
  Hlo *score_limit;
  HloDirection qualifies;  // How a score must compare with its limit: HLO_GT or HLO_GE.
} NnDetector;

// The lists have `most_in_all` entries in order of score, of which those after `count` are zero.
typedef struct NnDetections {
  Hlo *boxes, *scores;
  Hlo *classes, *positions, *count;  // s32
} NnDetections;

// Suppresses boxes within each class. `scores` is [n, classes], and `boxes` is [n, classes, 4], or
// [n, 1, 4] if the classes share them. Ties go to the first class, and then to the first box.
NnDetections nn_detect(HloBuilder *b, Hlo *boxes, Hlo *scores, const NnDetector *options);
// The same for each of a batch, which is one more leading dimension of operands and results.
NnDetections nn_detect_in_batch(HloBuilder *b, Hlo *boxes, Hlo *scores, const NnDetector *options);

// Zeroes the entries of a list from `count` on.
Hlo *nn_keep_detected(HloBuilder *b, Hlo *list, Hlo *count);

#endif
