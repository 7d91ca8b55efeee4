// An operand is an index into the values of all the open regions, from the nearest one that is
// isolated from those around it. A region says at its start how many values it will define.
#include "compiler/import/mlir/bytecode/reader.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/import/mlir/attribute_text.h"
#include "compiler/import/mlir/bytecode/entries.h"
#include "compiler/import/mlir/bytecode/properties.h"

// The parts that an operation has.
enum {
  HAS_ATTRIBUTES = 1,
  HAS_RESULTS = 2,
  HAS_OPERANDS = 4,
  HAS_SUCCESSORS = 8,
  HAS_REGIONS = 16,
  HAS_USE_ORDERS = 32,
  HAS_PROPERTIES = 64,
};

// Any number of operations may share one dictionary, and each takes a copy.
enum { MOST_ATTRIBUTES = 256 };

typedef struct Reader {
  BytecodeFile file;
  MlirValues values;  // Null until it is defined.
  Map captures;
  const MlirOp *latest;
} Reader;

// The region that is being read.
typedef struct Frame {
  MlirRegion *region;
  int first_visible, next_value;  // Among the reader's values.
  int depth;
  bool is_function;
} Frame;

static void read_block(Reader *r, Cursor *c, Frame *frame);

static bool is_well(const Reader *r, const Cursor *c) {
  return !c->failed && r->file.scanner->error == NULL;
}

static void define(Reader *r, Cursor *c, Frame *frame, MlirValue *value) {
  if (bytecode_in_range(c, (uint64_t)frame->next_value, r->values.count))
    r->values.at[frame->next_value++] = value;
}

static const char *place_of(Arena *arena, const MlirOp *op) {
  const MlirFrames frames = mlir_location_frames(arena, op->location);
  if (frames.count == 0) return arena_printf(arena, "operation %d", op->line);
  return arena_printf(arena, "%s:%" PRId64, frames.at[0]->file, frames.at[0]->line);
}

static void add_value(Reader *r, Cursor *c, const Frame *frame, uint64_t type_index,
                      MlirValues *values) {
  BytecodeFile *file = &r->file;
  const char *fault = NULL;
  const MlirType *type = bytecode_type(file, c, type_index, &fault);
  if (type != NULL) {
    VECTOR_PUSH(file->arena, values, mlir_new_value(file->arena, *type, frame->region));
  } else if (is_well(r, c)) {
    scan_fail(file->scanner, c->rest.data, "%s (%s): %s", r->latest->name,
              place_of(file->arena, r->latest), fault);
  }
}

// They only keep the order in which MLIR lists a value's uses.
static void skip_use_orders(Cursor *c, int value_count) {
  for (int orders = value_count > 1 ? bytecode_count(c) : 1; orders > 0; --orders) {
    if (value_count > 1) bytecode_number(c);
    for (uint64_t left = bytecode_number(c) >> 1; left > 0 && !c->failed; --left)
      bytecode_number(c);
  }
}

static void add_dictionary(Reader *r, Cursor *c, MlirOp *op) {
  const MlirAttribute dictionary = bytecode_attribute(&r->file, c, bytecode_number(c));
  c->failed |= dictionary.kind != MLIR_DICTIONARY || dictionary.items.count > MOST_ATTRIBUTES;
  for (int i = 0; !c->failed && i < dictionary.items.count; ++i)
    mlir_append(r->file.arena, &op->attributes, dictionary.items.at[i]);
}

static void add_properties(Reader *r, Cursor *c, bool is_registered, MlirOp *op) {
  const uint64_t index = bytecode_number(c);
  if (!bytecode_in_range(c, index, r->file.properties.count)) return;
  Cursor properties = {.rest = r->file.properties.at[index]};
  if (is_registered) {
    bytecode_add_properties(&r->file, properties.rest, op);
    return;
  }
  add_dictionary(r, &properties, op);
  c->failed |= properties.failed;
}

static void read_operands(Reader *r, Cursor *c, const Frame *frame, MlirOp *op) {
  for (int left = bytecode_count(c); left > 0; --left) {
    const uint64_t index = bytecode_number(c);
    if (!bytecode_in_range(c, index, r->values.count - frame->first_visible)) return;
    MlirValue *value = r->values.at[frame->first_visible + (int)index];
    c->failed |= value == NULL;
    if (c->failed) return;
    mlir_capture(&r->captures, frame->region, value);
    VECTOR_PUSH(r->file.arena, &op->operands, value);
  }
}

static void read_region(Reader *r, Cursor *c, Frame frame) {
  const int block_count = bytecode_count(c), outer_count = r->values.count;
  if (block_count > 1) scan_fail(r->file.scanner, c->rest.data, "a region must have one block");
  if (frame.depth > MAX_NESTING)
    scan_fail(r->file.scanner, c->rest.data, "regions are nested too deeply");
  if (block_count == 0 || !is_well(r, c)) return;
  frame.next_value = outer_count;
  // Each value takes a byte, which bounds those of all the open regions together.
  const int value_count = bytecode_count(c);
  c->failed |= (size_t)outer_count + (size_t)value_count > r->file.operations.size;
  for (int i = 0; i < value_count && !c->failed; ++i) VECTOR_PUSH(r->file.arena, &r->values, NULL);
  read_block(r, c, &frame);
  c->failed |= frame.next_value != r->values.count;
  r->values.count = outer_count;
}

static void read_regions(Reader *r, Cursor *c, const Frame *outer, MlirOp *op) {
  const uint64_t number = bytecode_number(c);
  const bool is_isolated = number & 1;
  const bool has_section = is_isolated && r->file.version >= BYTECODE_REGION_SECTIONS;
  Cursor section = {.rest = has_section ? bytecode_section(&r->file, c, NULL) : c->rest};
  Cursor *inside = has_section ? &section : c;
  for (uint64_t left = number >> 1; left > 0 && is_well(r, inside); --left) {
    MlirRegion *region = ARENA_NEW(r->file.arena, MlirRegion);
    region->parent = outer->region;
    VECTOR_PUSH(r->file.arena, &op->regions, region);
    read_region(r, inside,
                (Frame){.region = region,
                        .first_visible = is_isolated ? r->values.count : outer->first_visible,
                        .depth = outer->depth + 1,
                        .is_function = strcmp(op->name, "func.func") == 0});
    region->is_closed = true;
  }
  if (has_section && !c->failed) bytecode_check_end(&r->file, &section, "the operations");
}

// A portable artifact has these between VHLO's types and the same types in other dialects.
static bool is_cast(const MlirOp *op) {
  return strcmp(op->name, "builtin.unrealized_conversion_cast") == 0 && op->operands.count == 1 &&
         op->results.count == 1;
}

static void read_op(Reader *r, Cursor *c, Frame *frame) {
  BytecodeFile *file = &r->file;
  MlirOp *op = ARENA_NEW(file->arena, MlirOp);
  op->place = c->rest.data;
  op->line = r->latest->line + 1;
  const uint64_t name = bytecode_number(c), parts = cursor_little_endian(c, 1);
  if (!bytecode_in_range(c, name, file->op_names.count)) return;
  op->name = file->op_names.at[name].name;
  op->location = bytecode_location(file, c, bytecode_number(c));
  r->latest = op;
  if (parts & HAS_ATTRIBUTES) add_dictionary(r, c, op);
  if (parts & HAS_PROPERTIES) add_properties(r, c, file->op_names.at[name].is_registered, op);
  bytecode_convert_vhlo(file->arena, op, frame->is_function);
  if (op->attributes.kind == MLIR_DICTIONARY)
    mlir_require_distinct_names(file->scanner, op->place, &op->attributes);
  for (int left = parts & HAS_RESULTS ? bytecode_count(c) : 0; left > 0; --left)
    add_value(r, c, frame, bytecode_number(c), &op->results);
  if (parts & HAS_OPERANDS) read_operands(r, c, frame, op);
  if (parts & HAS_SUCCESSORS) scan_fail(file->scanner, op->place, "a region must have one block");
  if (parts & HAS_USE_ORDERS) skip_use_orders(c, op->results.count);
  if (parts & HAS_REGIONS) read_regions(r, c, frame, op);
  const MlirValues results = is_cast(op) ? op->operands : op->results;
  for (int i = 0; i < results.count; ++i) define(r, c, frame, results.at[i]);
  if (!is_cast(op)) VECTOR_PUSH(file->arena, &frame->region->ops, op);
}

static void read_arguments(Reader *r, Cursor *c, Frame *frame) {
  const bool has_flag = r->file.version >= BYTECODE_OPTIONAL_LOCATIONS;
  MlirValues *arguments = &frame->region->arguments;
  for (int i = 0, count = bytecode_count(c); i < count; ++i) {
    const uint64_t number = bytecode_number(c);
    add_value(r, c, frame, number >> has_flag, arguments);
    if (!is_well(r, c)) return;
    if (!has_flag || number & 1)
      arguments->at[i]->location = bytecode_location(&r->file, c, bytecode_number(c));
    define(r, c, frame, arguments->at[i]);
  }
  if (r->file.version >= BYTECODE_USE_ORDERS && cursor_little_endian(c, 1) != 0)
    skip_use_orders(c, arguments->count);
}

static void read_block(Reader *r, Cursor *c, Frame *frame) {
  const uint64_t number = bytecode_number(c);
  if (number & 1) read_arguments(r, c, frame);
  for (uint64_t left = number >> 1; left > 0 && is_well(r, c); --left) read_op(r, c, frame);
}

MlirModule mlir_read_bytecode(Scanner *s, Bytes bytes) {
  Reader r = {.file = bytecode_open(s, bytes),
              .captures.arena = s->arena,
              .latest = &(MlirOp){.name = "the file"}};
  MlirModule module = {.place = bytes.data};
  if (s->error != NULL) return module;
  bytecode_read_locations(&r.file);
  Cursor c = {.rest = r.file.operations};
  MlirRegion *top = ARENA_NEW(s->arena, MlirRegion);
  read_block(&r, &c, &(Frame){.region = top});
  bytecode_check_end(&r.file, &c, "the operations");
  for (int i = 0; i < top->ops.count && s->error == NULL; ++i)
    mlir_add_to_module(s, &module, top->ops.at[i]);
  return module;
}
