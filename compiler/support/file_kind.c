#include "compiler/support/file_kind.h"

#include <ctype.h>
#include <string.h>

static const FileKind CONFIG = {"Config", "it is a config, which --config takes"};
static const FileKind GRAPH = {"GraphDef", "it is a GraphDef, which --graph takes"};
static const FileKind SAVED_MODEL = {
    "SavedModel", "it is a SavedModel: give the directory that holds it, with --saved_model"};
static const FileKind META_GRAPH = {
    "MetaGraphDef",
    "it is a MetaGraphDef: write its graph_def to a file, and give that with --graph and "
    "--checkpoint_path"};
static const FileKind KERAS = {
    "Keras",
    "it is a zip archive, as a .keras file is: in Keras, write a SavedModel with "
    "model.export(directory), and give that with --saved_model"};
static const FileKind HDF5 = {
    "HDF5",
    "it is HDF5, as Keras's .h5 files are: in Keras, write a SavedModel with "
    "model.export(directory), and give that with --saved_model"};
static const FileKind TFLITE = {"TFLite",
                                "it is a TFLite model, which needs a name that ends in .tflite"};
static const FileKind ONNX = {"ModelProto",
                              "it is an ONNX model, which needs a name that ends in .onnx"};
static const FileKind ONNX_TEXT = {
    "ONNX text",
    "it is an ONNX model as text: read it with onnx.load, and write a .onnx file with onnx.save"};
static const FileKind ORT = {
    "ORT",
    "it is in ONNX Runtime's own format, .ort: give the .onnx file that it was converted from"};
#define FROM_PYTORCH \
  "load it into its module in PyTorch, and write a .onnx file with torch.onnx.export"
static const FileKind PYTORCH = {"PyTorch", "it is a PyTorch checkpoint: " FROM_PYTORCH};
static const FileKind PICKLE = {"pickle",
                                "it is a pickle, as an old PyTorch checkpoint is: " FROM_PYTORCH};
static const FileKind SAFETENSORS = {
    "safetensors", "it is a safetensors checkpoint, which has weights but no graph: " FROM_PYTORCH};
static const FileKind HTML = {"HTML", "it is a web page: download the file that the page shows"};
static const FileKind GZIP = {"gzip", "it is compressed with gzip: unpack it"};
static const FileKind HLO = {"HLO", "it is HLO text, which needs a name that ends in .hlo"};
static const FileKind MLIR = {"MLIR", "it is MLIR text, which needs a name that ends in .mlir"};
static const FileKind MLIR_BYTECODE = {
    "MLIR bytecode", "it is MLIR bytecode, which needs a name that ends in .mlirbc"};
static const FileKind JAX_EXPORT = {
    "jax.export", "it is jax.export's serialised form, which needs a name that ends in .jax"};

static const struct {
  size_t offset;
  const char *bytes;
  const FileKind *kind;
} SIGNATURES[] = {
    {0, "PK\3\4", &KERAS},
    {0, "\x89HDF\r\n", &HDF5},
    {4, "TFL3", &TFLITE},
    {0, "\x1f\x8b", &GZIP},
    {0, "ML\xefR", &MLIR_BYTECODE},
    {0, "\x08\x01\x12", &SAVED_MODEL},
    {4, "ORTM", &ORT},
    {0, "\x80\2", &PICKLE},
    {0, "\x80\4\x95", &PICKLE},
    {0, "\x80\5\x95", &PICKLE},
    {8, "{\"", &SAFETENSORS},
    {0, "<!DOCTYPE", &HTML},
    {0, "<!doctype", &HTML},
    {0, "<html", &HTML},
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

// Field 1 is ONNX's version, a small number, and one of its next seven fields follows.
static bool starts_like_onnx(Bytes contents) {
  const unsigned char *at = (const unsigned char *)contents.data;
  return contents.size > 2 && at[0] == 0x08 && at[1] > 1 && at[1] < 32 && at[2] >> 3 >= 2 &&
         at[2] >> 3 <= 8;
}

// Field 1 is a message in both, but a node starts with its own field 1, and a MetaInfoDef with 2.
static bool starts_like_meta_graph(Bytes contents) {
  size_t last_of_length = 1;
  while (last_of_length < contents.size && contents.data[last_of_length] & 0x80) last_of_length++;
  return holds_at(contents, 0, "\x0a") && holds_at(contents, last_of_length + 1, "\x12");
}

// Skips a byte-order mark, and protobuf's comments, which MLIR's #loc lines look like too.
static Bytes first_word(Bytes text) {
  size_t start = holds_at(text, 0, "\xef\xbb\xbf") ? 3 : 0;
  for (bool in_comment = false; start < text.size; start++) {
    char c = text.data[start];
    in_comment = c == '#' || (in_comment && c != '\n');
    if (!in_comment && !isspace((unsigned char)c)) break;
  }
  size_t end = start;
  while (end < text.size && (isalpha((unsigned char)text.data[end]) || text.data[end] == '_' ||
                             text.data[end] == '.')) {
    end++;
  }
  return (Bytes){text.data + start, end - start};
}

const FileKind *file_kind_guess(Bytes contents) {
  if (contents.size == 0) return NULL;
  if (is_pytorch_archive(contents)) return &PYTORCH;
  for (int i = 0; i < COUNT_OF(SIGNATURES); i++) {
    if (holds_at(contents, SIGNATURES[i].offset, SIGNATURES[i].bytes)) return SIGNATURES[i].kind;
  }
  if (is_jax_export(contents)) return &JAX_EXPORT;
  if (starts_like_onnx(contents)) return &ONNX;
  if (starts_like_meta_graph(contents)) return &META_GRAPH;
  Bytes word = first_word(contents);
  for (int i = 0; i < COUNT_OF(FIRST_WORDS); i++) {
    if (word.size == strlen(FIRST_WORDS[i].word) && holds_at(word, 0, FIRST_WORDS[i].word)) {
      return FIRST_WORDS[i].kind;
    }
  }
  return NULL;
}
