// Loops and branches of HLO, written as C's own:
//
//   WHILE(b, hlo_compare_to(b, HLO_GT, k, 0), &k, &sum) {
//     sum = hlo_add(b, sum, term);
//     k = hlo_offset(b, k, -1);
//   }
//
// The block runs once, and builds the body. It may read any instruction from around it, but may
// assign only to the variables that are listed, whose shapes must not change. A null one is
// skipped. Nothing may jump out of the block.
#ifndef KILN_COMPILER_IMPORT_LINALG_FLOW_H_
#define KILN_COMPILER_IMPORT_LINALG_FLOW_H_

#include "compiler/hlo/builder.h"

enum { FLOW_MOST_VARIABLES = 8 };

typedef struct Flow {
  HloBuilder *builder;
  HloComputation *outer;  // Null once the block has ended.
  HloComputation *condition;
  Hlo **variables[FLOW_MOST_VARIABLES];
  Hlo *initial[FLOW_MOST_VARIABLES];
  int count;
} Flow;

#define FLOW_OVER(b, ...) flow_begin(b, (Hlo * *[FLOW_MOST_VARIABLES]){__VA_ARGS__})

#define WHILE(b, condition, ...)               \
  for (Flow loop_ = FLOW_OVER(b, __VA_ARGS__); \
       loop_.outer != NULL && flow_end_condition(&loop_, condition); flow_end_loop(&loop_))

// Declares i, an s32 that counts from `begin` to before `end`.
#define FOR(b, i, begin, end, ...)                                                           \
  for (Hlo *i = (begin), *end_ = (end); end_ != NULL; end_ = NULL)                           \
    for (Flow loop_ = FLOW_OVER(b, &i, __VA_ARGS__);                                         \
         loop_.outer != NULL && flow_end_condition(&loop_, hlo_compare(b, HLO_LT, i, end_)); \
         i = hlo_add(b, i, hlo_scalar_int(b, HLO_S32, 1)), flow_end_loop(&loop_))

#define IF(b, predicate, ...)                                             \
  for (Hlo *holds_ = (predicate); holds_ != NULL; holds_ = NULL)          \
    for (Flow branch_ = FLOW_OVER(b, __VA_ARGS__); branch_.outer != NULL; \
         flow_end_branch(&branch_, holds_))

// For those macros.
Flow flow_begin(HloBuilder *b, Hlo **const *variables);
bool flow_end_condition(Flow *flow, Hlo *condition);
void flow_end_loop(Flow *flow);
void flow_end_branch(Flow *flow, Hlo *predicate);

#endif
