#include "compiler/support/file_kind.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define MODEL(name, what, suffix) \
  {name, "it is " what ": give it with --graph, as in --graph=model" suffix, suffix}

static const FileKind CONFIG = {"Config", "it is a config, which --config takes", NULL};
static const FileKind GRAPH = MODEL("GraphDef", "a GraphDef", ".pb");
static const FileKind SAVED_MODEL = {
    "SavedModel", "it is a SavedModel: give the directory that holds it, with --saved_model", NULL};
static const FileKind META_GRAPH = {
    "MetaGraphDef",
    "it is a MetaGraphDef: write its graph_def to a file, and give that with --graph and "
    "--checkpoint_path",
    NULL};
static const FileKind KERAS = {
    "Keras",
    "it is a zip archive, as a .keras file is: in Keras, write a SavedModel with "
    "model.export(directory), and give that with --saved_model",
    NULL};
static const FileKind HDF5 = {
    "HDF5",
    "it is HDF5, as Keras's .h5 files are: in Keras, write a SavedModel with "
    "model.export(directory), and give that with --saved_model",
    NULL};
static const FileKind TFLITE = MODEL("TFLite", "a TFLite model", ".tflite");
static const FileKind ONNX = MODEL("ModelProto", "an ONNX model", ".onnx");
static const FileKind ONNX_TEXT = {
    "ONNX text",
    "it is an ONNX model as text: read it with onnx.load, and write a .onnx file with onnx.save",
    NULL};
static const FileKind ORT = {
    "ORT",
    "it is in ONNX Runtime's own format, .ort: give the .onnx file that it was converted from",
    NULL};
#define FROM_PYTORCH \
  "load it into its module in PyTorch, and write a .onnx file with torch.onnx.export"
static const FileKind PYTORCH = {"PyTorch", "it is a PyTorch checkpoint: " FROM_PYTORCH, NULL};
static const FileKind PICKLE = {
    "pickle", "it is a pickle, as an old PyTorch checkpoint is: " FROM_PYTORCH, NULL};
static const FileKind SAFETENSORS = {
    "safetensors", "it is a safetensors checkpoint, which has weights but no graph: " FROM_PYTORCH,
    ".safetensors"};
static const FileKind NPY = {"npy", "it is one of NumPy's arrays, as numpy.save writes it", ".npy"};
static const FileKind NPZ = {"npz", "it is an archive of NumPy's arrays, as numpy.savez writes it",
                             ".npz"};
static const FileKind GGUF = {"GGUF",
                              "it is a GGUF file, which has weights but no graph: export the model "
                              "that it was made from as ONNX",
                              NULL};
static const FileKind HTML = {"HTML", "it is a web page: download the file that the page shows",
                              NULL};
static const FileKind GZIP = {"gzip", "it is compressed with gzip: unpack it", NULL};
static const FileKind HLO = MODEL("HLO", "HLO text", ".hlo");
static const FileKind MLIR = MODEL("MLIR", "MLIR text", ".mlir");
static const FileKind MLIR_BYTECODE = MODEL("MLIR bytecode", "MLIR bytecode", ".mlirbc");
static const FileKind JAX_EXPORT = MODEL("jax.export", "jax.export's serialised form", ".jax");

static const struct {
  size_t offset;
  const char *bytes;
  const FileKind *kind;
} SIGNATURES[] = {
    {0, "PK\3\4", &KERAS},
    {0, "\x89HDF\r\n", &HDF5},
    {4, "TFL3", &TFLITE},
    {0, "\x93NUMPY", &NPY},
    {0, "GGUF", &GGUF},
    {0, "\x1f\x8b", &GZIP},
    {0, "ML\xefR", &MLIR_BYTECODE},
    {0, "\x08\x01\x12", &SAVED_MODEL},
    {4, "ORTM", &ORT},
    {0, "\x80\2", &PICKLE},
    {0, "\x80\4\x95", &PICKLE},
    {0, "\x80\5\x95", &PICKLE},
};

static const struct {
  const char *word;
  const FileKind *kind;
} FIRST_WORDS[] = {
    {"feed", &CONFIG},
    {"fetch", &CONFIG},
    {"node", &GRAPH},
    {"saved_model_schema_version", &SAVED_MODEL},
    {"meta_graphs", &SAVED_MODEL},
    {"meta_info_def", &META_GRAPH},
    {"graph_def", &META_GRAPH},
    {"ir_version", &ONNX_TEXT},
    {"HloModule", &HLO},
    {"module", &MLIR},
    {"func.func", &MLIR},
    {"builtin.module", &MLIR},
};

static bool holds_at(Bytes contents, size_t offset, const char *bytes) {
  size_t length = strlen(bytes);
  return offset + length <= contents.size && memcmp(contents.data + offset, bytes, length) == 0;
}

// By the name of the archive's first member, which follows a header of 30 bytes.
static bool is_pytorch_archive(Bytes contents) {
  static const char *const NAMES[] = {"/data.pkl", "/data/", "/archive_format", "/version"};
  for (size_t offset = 30; offset < 300 && holds_at(contents, 0, "PK\3\4"); offset++) {
    for (int i = 0; i < COUNT_OF(NAMES); i++) {
      if (holds_at(contents, offset, NAMES[i])) return true;
    }
  }
  return false;
}

// A FlatBuffer that has no identifier, and a portable artifact somewhere in it.
static bool is_jax_export(Bytes contents) {
  if (contents.size < 4 || memcmp(contents.data + 1, "\0\0\0", 3) != 0) return false;
  for (size_t offset = 4; offset < contents.size; offset++) {
    if (holds_at(contents, offset, "ML\xefR") && holds_at(contents, offset + 5, "StableHLO"))
      return true;
  }
  return false;
}

static bool is_numpy_archive(Bytes contents) {
  enum { NAME_LENGTH_OFFSET = 26, NAME_OFFSET = 30 };
  if (!holds_at(contents, 0, "PK\3\4") || contents.size < NAME_OFFSET) return false;
  const unsigned char *length = (const unsigned char *)contents.data + NAME_LENGTH_OFFSET;
  const size_t name_end = NAME_OFFSET + length[0] + ((size_t)length[1] << 8);
  return holds_at(contents, name_end - strlen(".npy"), ".npy");
}

// The length of a header, in 8 bytes, and then its JSON.
static bool starts_like_safetensors(Bytes contents) {
  return holds_at(contents, 8, "{\"") && memcmp(contents.data + 4, "\0\0\0", 4) == 0;
}

// Field 1 is ONNX's version, a small number, and one of its next seven fields follows.
static bool starts_like_onnx(Bytes contents) {
  const unsigned char *at = (const unsigned char *)contents.data;
  return contents.size > 2 && at[0] == 0x08 && at[1] > 1 && at[1] < 32 && at[2] >> 3 >= 2 &&
         at[2] >> 3 <= 8;
}

// Where the contents of field 1 start, if a message has it at that offset. Otherwise it is the end.
static size_t enter_first_field(Bytes contents, size_t offset) {
  if (!holds_at(contents, offset++, "\x0a")) return contents.size;
  while (offset < contents.size && contents.data[offset] & 0x80) offset++;
  return offset < contents.size ? offset + 1 : contents.size;
}

// Field 1 is a message in both, but a node starts with its own field 1, and a MetaInfoDef with 2.
static bool starts_like_meta_graph(Bytes contents) {
  return holds_at(contents, enter_first_field(contents, 0), "\x12");
}

// A node starts with its name, where a config's feed starts with another message.
static bool starts_like_graph(Bytes contents) {
  const size_t name = enter_first_field(contents, enter_first_field(contents, 0));
  return name < contents.size && isgraph((unsigned char)contents.data[name]);
}

// Skips a byte-order mark, comments, and the quote of MLIR's generic form. Its #loc lines look like
// protobuf's comments.
static Bytes first_word(Bytes text) {
  size_t start = holds_at(text, 0, "\xef\xbb\xbf") ? 3 : 0;
  for (bool in_comment = false; start < text.size; start++) {
    char c = text.data[start];
    in_comment = c == '#' || holds_at(text, start, "//") || (in_comment && c != '\n' && c != '\r');
    if (!in_comment && !isspace((unsigned char)c) && c != '"') break;
  }
  size_t end = start;
  while (end < text.size && (isalnum((unsigned char)text.data[end]) || text.data[end] == '_' ||
                             text.data[end] == '.')) {
    end++;
  }
  return (Bytes){text.data + start, end - start};
}

bool looks_like_text(Bytes contents) {
  for (size_t i = 0; i < contents.size && i < 256; i++) {
    unsigned char c = (unsigned char)contents.data[i];
    if (c < ' ' && !isspace(c)) return false;
  }
  return true;
}

// HLO needs no heading, and its first computation may have any name. A signature follows that, or
// else a brace and an assignment.
static bool names_a_computation(Bytes text, Bytes word) {
  const char *at = word.data + word.size, *end = text.data + text.size;
  while (at < end && isspace((unsigned char)*at)) at++;
  if (at == end || *at != '{') return at < end && *at == '(';
  do {
    at++;
  } while (at < end && strchr("=:\"({@#/", *at) == NULL);
  return at < end && *at == '=';
}

static const FileKind *guess_text(Bytes contents) {
  const Bytes word = first_word(contents);
  for (int i = 0; i < COUNT_OF(FIRST_WORDS); i++) {
    if (word.size == strlen(FIRST_WORDS[i].word) && holds_at(word, 0, FIRST_WORDS[i].word))
      return names_a_computation(contents, word) ? &HLO : FIRST_WORDS[i].kind;
  }
  const bool is_page = holds_at(contents, 0, "<!DOCTYPE") || holds_at(contents, 0, "<!doctype") ||
                       holds_at(contents, 0, "<html");
  return is_page ? &HTML : NULL;
}

// A graph is tested before the signatures, which the name of its first node could spell.
const FileKind *file_kind_guess(Bytes contents) {
  if (contents.size == 0) return NULL;
  if (looks_like_text(contents)) return guess_text(contents);
  if (is_numpy_archive(contents)) return &NPZ;
  if (is_pytorch_archive(contents)) return &PYTORCH;
  if (starts_like_safetensors(contents)) return &SAFETENSORS;
  if (starts_like_graph(contents)) return &GRAPH;
  for (int i = 0; i < COUNT_OF(SIGNATURES); i++) {
    if (holds_at(contents, SIGNATURES[i].offset, SIGNATURES[i].bytes)) return SIGNATURES[i].kind;
  }
  if (is_jax_export(contents)) return &JAX_EXPORT;
  if (starts_like_onnx(contents)) return &ONNX;
  return starts_like_meta_graph(contents) ? &META_GRAPH : NULL;
}

const FileKind *file_kind_at(const char *path) {
  enum { MOST_BYTES = 1 << 20 };
  struct stat status;
  FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rb") : NULL;
  if (file == NULL) return NULL;
  char *start = checked_allocation(malloc(MOST_BYTES));
  const FileKind *kind = file_kind_guess((Bytes){start, fread(start, 1, MOST_BYTES, file)});
  free(start);
  fclose(file);
  return kind;
}

bool file_has_format(const char *path, const char *suffix) {
  const FileKind *kind = file_kind_at(path);
  return kind && kind->suffix ? strcmp(kind->suffix, suffix) == 0 : path_has_suffix(path, suffix);
}
