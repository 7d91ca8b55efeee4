// The attributes of each opcode in HLO text. The printer and the parser both follow this table.
#ifndef KILN_COMPILER_HLO_TEXT_SYNTAX_H_
#define KILN_COMPILER_HLO_TEXT_SYNTAX_H_

#include "compiler/hlo/accuracy.h"
#include "compiler/hlo/module.h"

// Every attribute of every opcode, by value and in the few types that the table knows.
typedef struct AttributeValues {
  Dims dimensions;
  int64_t number;
  HloSlice slice;
  HloPadding padding;
  HloWindow window;
  HloDotDims dot;
  HloConvolution convolution;  // But its window.
  HloIndexing indexing;
  float epsilon;
  int64_t choice;  // A decomposition, direction, fusion kind, transform or transposition.
  int64_t total_order, lower, left_side, unit_diagonal;
  HloComputation *callees[2];
  HloComputationVector branches;            // Of a conditional on an index.
  Dims window_reversal;                     // Only read: it becomes a reverse of the kernel.
  Dims operand_batching, indices_batching;  // Only read: they become components of the indices.
  int64_t newer_total_order;  // Only read: newer versions of XLA spell it differently.
  int64_t is_precise;         // A contraction asks for more than the default precision.
  int64_t names_algorithm;    // Only read: that counts as the same.
  HloAccuracy accuracy;       // Only read: it may become conversions.
} AttributeValues;

typedef enum ValueSyntax {
  SYNTAX_INTEGER,     // 3
  SYNTAX_FLOAT,       // 0.001
  SYNTAX_WORD,        // One of the row's words, held as its position
  SYNTAX_LIST,        // {0,1}
  SYNTAX_DIMENSION,   // 1, held as a list
  SYNTAX_SLICE,       // {[0:2], [1:9:2]}
  SYNTAX_PADDING,     // 0_0x1_1_2
  SYNTAX_WINDOW,      // {size=3x3 stride=2x2 pad=1_1x1_1}
  SYNTAX_DIM_LABELS,  // b01f_01io->b01f
  SYNTAX_CALLEE,      // %name
  SYNTAX_CALLEES,     // {%a, %b}
  SYNTAX_TRIP_COUNT,  // {"known_trip_count":{"n":"10"}}
  SYNTAX_PRECISION,   // {highest,highest} or an algorithm, held as whether it is not the default
} ValueSyntax;

typedef struct AttributeSyntax {
  HloOpcode opcode;
  const char *name;
  ValueSyntax syntax;
  size_t offset;             // In AttributeValues.
  bool required;             // Otherwise it is left out when it has its default.
  const char *const *words;  // Ends with null.
} AttributeSyntax;

typedef struct AttributeRows {
  const AttributeSyntax *at;
  int count;
} AttributeRows;

AttributeRows attribute_rows(HloOpcode opcode);

AttributeValues attribute_defaults(HloOpcode opcode);
AttributeValues attribute_values_of(const Hlo *instruction);
// Sets the attributes, dimensions and callees that the prototype's opcode has.
void attribute_values_store(Arena *arena, const AttributeValues *values, Hlo *prototype);

typedef struct LabelsByRole {
  char at[HLO_MAX_RANK + 1];
} LabelsByRole;

// The letters of dim_labels in the order of HloConvolution's layouts: b01f, or 01io for a kernel.
LabelsByRole labels_by_role(int rank, bool is_kernel);

#endif
