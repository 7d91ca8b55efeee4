#include "compiler/import/jax/exported.h"

#include <string.h>

#include "compiler/import/mlir/bytecode/reader.h"
#include "compiler/support/file_kind.h"
#include "compiler/support/flatbuffer.h"
#include "compiler/support/text.h"

// The fields of the schema's tables.
enum {
  EXPORTED_IN_TREE = 2,
  EXPORTED_IN_AVALS = 3,
  EXPORTED_PLATFORMS = 9,
  EXPORTED_MODULE = 13,
  EXPORTED_KEPT_INDICES = 15,
  EXPORTED_UNIQUE_AVALS = 19,
  EXPORTED_IN_AVAL_INDICES = 22,
};
enum { TREE_KIND, TREE_CHILDREN, TREE_KEYS };
enum { AVAL_SHAPE = 1, AVAL_DTYPE };

enum { KIND_LEAF, KIND_NONE, KIND_TUPLE, KIND_LIST, KIND_DICTIONARY };

// The schema counts kept arguments in 16 bits.
enum { MOST_LEAVES = 1 << 16, MOST_TREE_NODES = 16 * MOST_LEAVES, LONGEST_WORD = 200 };

// One of the function's own arguments, which is a pytree.
typedef struct Parameter {
  const char *name;  // Null if the file does not say.
} Parameter;

typedef struct Leaf {
  Parameter *parameter;
  const char *path;  // In that, such as "['w'][0]". Null inside a node of the user's own type.
  MlirValue *value;  // Null if it was dropped.
} Leaf;

typedef struct Reader {
  Scanner *s;
  FlatTable exported;
  VECTOR(Leaf) leaves;
  int tree_nodes;
} Reader;

static void fail(Reader *r, const char *cause) {
  scan_fail(r->s, r->exported.buffer->bytes.data,
            "it is not a whole export from JAX's serialize(): %s", cause);
}

static const char *word_at(const Reader *r, FlatVector words, int index) {
  const Bytes word = flat_bytes_at(words, index);
  return arena_strndup(r->s->arena, word.data, word.size < LONGEST_WORD ? word.size : LONGEST_WORD);
}

static void add_leaves(Reader *r, FlatTable tree, Leaf leaf, int depth) {
  Arena *arena = r->s->arena;
  if (depth > MAX_NESTING || ++r->tree_nodes > MOST_TREE_NODES || r->leaves.count > MOST_LEAVES)
    fail(r, "its tree of arguments is too large");
  const int64_t kind = flat_int(tree, TREE_KIND, 1, KIND_LEAF);
  if (kind == KIND_LEAF) VECTOR_PUSH(arena, &r->leaves, leaf);
  const FlatVector children = flat_vector(tree, TREE_CHILDREN, FLAT_OFFSET_WIDTH);
  const FlatVector keys = flat_vector(tree, TREE_KEYS, FLAT_OFFSET_WIDTH);
  for (int i = 0; i < children.count && r->s->error == NULL; ++i) {
    Leaf child = {.parameter = leaf.parameter};
    // The root is a pair: a tuple of the positional arguments, and a dictionary of the others.
    if (depth < 2) {
      child = (Leaf){.parameter = ARENA_NEW(arena, Parameter), .path = ""};
      if (kind == KIND_DICTIONARY) child.parameter->name = word_at(r, keys, i);
    } else if (leaf.path != NULL && kind == KIND_DICTIONARY) {
      child.path = arena_printf(arena, "%s['%s']", leaf.path, word_at(r, keys, i));
    } else if (leaf.path != NULL && (kind == KIND_TUPLE || kind == KIND_LIST)) {
      child.path = arena_printf(arena, "%s[%d]", leaf.path, i);
    }
    add_leaves(r, flat_table_at(children, i), child, depth + 1);
  }
}

// Newer releases list each distinct one once.
static FlatTable aval_of(const Reader *r, int leaf) {
  const FlatVector indices = flat_vector(r->exported, EXPORTED_IN_AVAL_INDICES, sizeof(uint32_t));
  const int field = indices.count > 0 ? EXPORTED_UNIQUE_AVALS : EXPORTED_IN_AVALS;
  return flat_table_at(flat_vector(r->exported, field, FLAT_OFFSET_WIDTH),
                       indices.count > 0 ? flat_int_at(indices, leaf) : leaf);
}

static MlirType type_of(Reader *r, int leaf) {
  // A float0 is stored as a boolean, and a random key as its words.
  static const char *const DTYPES[] = {
      "i1",   "i8",   "i16", "i32",       "i64",           "ui8",          "ui16",
      "ui32", "ui64", "f16", "f32",       "f64",           "complex<f32>", "complex<f64>",
      "bf16", "i4",   "ui4", [22] = "i1", [27] = "2xui32", "4xui32",       "4xui32"};
  const FlatTable aval = aval_of(r, leaf);
  const FlatVector sizes = flat_vector(aval, AVAL_SHAPE, FLAT_OFFSET_WIDTH);
  const uint8_t dtype = (uint8_t)flat_int(aval, AVAL_DTYPE, 1, 0);
  Text text = {.arena = r->s->arena};
  text_append(&text, "tensor<");
  for (int d = 0; d < sizes.count && d <= HLO_MAX_RANK; ++d)
    text_printf(&text, "%sx", word_at(r, sizes, d));
  text_printf(&text, "%s>", dtype < COUNT_OF(DTYPES) && DTYPES[dtype] ? DTYPES[dtype] : "f8");
  Scanner s = {.arena = r->s->arena, .next = text_string(&text)};
  const MlirType type = mlir_parse_type(&s);
  if (s.error != NULL && r->exported.buffer->error == NULL)
    scan_fail(r->s, r->exported.buffer->bytes.data, "argument %d: %s", leaf, s.error);
  return type;
}

// Only the module has names, so a dropped leaf gets its own from a sibling that was kept.
static void name_parameter(Arena *arena, const Leaf *kept) {
  const char *name = mlir_location_name(kept->value->location);
  if (name == NULL || kept->path == NULL || strlen(name) < strlen(kept->path)) return;
  const size_t length = strlen(name) - strlen(kept->path);
  if (strcmp(name + length, kept->path) == 0)
    kept->parameter->name = arena_strndup(arena, name, length);
}

static MlirValue *dropped_argument(Reader *r, int index, MlirRegion *body) {
  Arena *arena = r->s->arena;
  const Leaf *leaf = &r->leaves.at[index];
  MlirValue *value = mlir_new_value(arena, type_of(r, index), body);
  if (leaf->parameter != NULL && leaf->parameter->name != NULL && leaf->path != NULL) {
    const MlirLocation named = {.name =
                                    arena_printf(arena, "%s%s", leaf->parameter->name, leaf->path)};
    value->location = arena_copy(arena, &named, sizeof named);
  }
  return value;
}

// Any tokens come before the arrays.
static void restore_arguments(Reader *r, MlirRegion *body) {
  Arena *arena = r->s->arena;
  add_leaves(r, flat_table(r->exported, EXPORTED_IN_TREE), (Leaf){0}, 0);
  const FlatVector kept = flat_vector(r->exported, EXPORTED_KEPT_INDICES, sizeof(uint16_t));
  const int first = body->arguments.count - kept.count;
  for (int i = 0, last = -1; i < kept.count && r->s->error == NULL; ++i) {
    const int index = (uint16_t)flat_int_at(kept, i);
    if (first < 0 || index <= last || index >= r->leaves.count) {
      fail(r, "its list of arguments does not fit its module");
      return;
    }
    r->leaves.at[last = index].value = body->arguments.at[first + i];
    name_parameter(arena, &r->leaves.at[index]);
  }
  if (r->s->error != NULL) return;
  body->arguments.count = first;
  for (int i = 0; i < r->leaves.count && r->s->error == NULL; ++i) {
    MlirValue *value = r->leaves.at[i].value;
    if (value == NULL) value = dropped_argument(r, i, body);
    VECTOR_PUSH(arena, &body->arguments, value);
  }
}

// The first argument becomes a constant: the CPU's index, or else 0.
static void choose_platform(Reader *r, MlirOp *entry) {
  Arena *arena = r->s->arena;
  const FlatVector platforms = flat_vector(r->exported, EXPORTED_PLATFORMS, FLAT_OFFSET_WIDTH);
  if (platforms.count < 2) return;
  MlirRegion *body = entry->regions.at[0];
  MlirValue *index = body->arguments.count > 0 ? body->arguments.at[0] : NULL;
  if (index == NULL || index->shape.dims.count > 0 ||
      (index->shape.type != HLO_S32 && index->shape.type != HLO_S64)) {
    fail(r, "it has several platforms, but no argument that chooses one");
    return;
  }
  HloLiteral *choice = hlo_literal_release_with(arena, hlo_literal_new(index->shape.type, NO_DIMS));
  for (int i = 0; i < platforms.count; ++i) {
    if (strcmp(word_at(r, platforms, i), "cpu") == 0) hlo_literal_set_int(choice, 0, i);
  }
  MlirOp *constant = ARENA_NEW(arena, MlirOp);
  *constant = (MlirOp){.name = "stablehlo.constant", .place = entry->place, .line = entry->line};
  mlir_add_entry(arena, &constant->attributes, "value",
                 (MlirAttribute){.kind = MLIR_TENSOR, .tensor = {choice, &index->shape}});
  VECTOR_PUSH(arena, &constant->results, index);
  const MlirRegion before = *body;
  *body = (MlirRegion){.parent = before.parent, .captures = before.captures, .is_closed = true};
  for (int i = 1; i < before.arguments.count; ++i)
    VECTOR_PUSH(arena, &body->arguments, before.arguments.at[i]);
  VECTOR_PUSH(arena, &body->ops, constant);
  for (int i = 0; i < before.ops.count; ++i) VECTOR_PUSH(arena, &body->ops, before.ops.at[i]);
}

static MlirOp *find_main(const MlirModule *module) {
  for (int i = 0; i < module->functions.count; ++i) {
    const char *name = mlir_find_string(&module->functions.at[i]->attributes, "sym_name");
    if (name != NULL && strcmp(name, "main") == 0) return module->functions.at[i];
  }
  return NULL;
}

MlirModule jax_read_exported(Scanner *s, Bytes bytes) {
  FlatBuffer buffer = {.bytes = bytes};
  Reader r = {.s = s, .exported = flat_root(&buffer)};
  const Bytes artifact = flat_bytes(r.exported, EXPORTED_MODULE);
  if (artifact.size == 0) {
    const FileKind *kind = file_kind_guess(bytes);
    if (kind != NULL && strcmp(kind->name, "jax.export") != 0)
      scan_fail(s, bytes.data, "%s", kind->advice);
    fail(&r, buffer.error != NULL ? buffer.error : "it has no module");
    return (MlirModule){.place = bytes.data};
  }
  const MlirModule module = mlir_read_bytecode(s, artifact);
  MlirOp *entry = find_main(&module);
  if (entry == NULL) fail(&r, "its module has no function @main");
  if (s->error != NULL) return module;
  choose_platform(&r, entry);
  restore_arguments(&r, entry->regions.at[0]);
  if (buffer.error != NULL) fail(&r, buffer.error);
  return module;
}
