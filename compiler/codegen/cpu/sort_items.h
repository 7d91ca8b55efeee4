// An item is a position in a row, and then a word: 32 bits of that element's keys, as a signed
// integer. Sorting items is the same for every type and comparator, so a module has its code once.
#ifndef KILN_COMPILER_CODEGEN_CPU_SORT_ITEMS_H_
#define KILN_COMPILER_CODEGEN_CPU_SORT_ITEMS_H_

#include "compiler/codegen/ir.h"

Value item_at(const Ir *ir, Value items, Value i);
Value item_position(const Ir *ir, Value item);  // Of the index type.
Value item_word(const Ir *ir, Value item);
void set_item_position(const Ir *ir, Value item, Value position);
void set_item_word(const Ir *ir, Value item, Value word);
// One item for each lane of the words, with positions from `first` on.
void set_items(const Ir *ir, Value items, Value first, Value words);

// A stable sort by the words. select/sort.c sizes the spare items and the counts.
void sort_items(const Ir *ir, Value items, Value count, Value spare, Value counts);

#endif
