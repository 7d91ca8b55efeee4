// Inputs that an output overwrites, such as the keys and values of a decoder's earlier tokens.
//
// Any output of the right shape may be a cache's new value. It costs only its new rows if the node
// that gives it adds them to the input, through onnx_append or onnx_buffer_to_update.
#ifndef KILN_COMPILER_IMPORT_ONNX_CACHES_H_
#define KILN_COMPILER_IMPORT_ONNX_CACHES_H_

#include "compiler/import/onnx/importer.h"

typedef struct OnnxCache {
  const char *input, *output;
  Hlo *past;  // The input's value, once it is bound.
} OnnxCache;

// Finds the pairs that the flags name. Without flags, those are the ones that Hugging Face's
// exporter names, if such an input is among `growing`, whose lengths vary.
bool onnx_pair_caches(OnnxFrame *frame, StringVector flags, StringVector growing, const char *path,
                      Diagnostics *diagnostics);
OnnxCache *onnx_cache_of_input(const OnnxImporter *importer, const char *name);  // Or null.
// The cache whose new value that output of the node is, or null.
const OnnxCache *onnx_cache_of_output(const OnnxOp *op, int index);

// If `past` is the cache that the output replaces, returns it in the type that it is stored in.
// Otherwise null.
Hlo *onnx_buffer_to_update(OnnxOp *op, int output, Hlo *past);
// A concatenation that becomes that output.
Hlo *onnx_append(OnnxOp *op, int output, Hlo *past, Hlo *rows, int axis);
// Whether x is an input of a model that has caches, or was made by onnx_append in place.
bool onnx_is_stored(const OnnxImporter *importer, const Hlo *x);

// The cache's new value, in its capacities. `past` is its old one, in the builder's computation.
Hlo *onnx_store_in_cache(HloBuilder *b, const OnnxCache *cache, Hlo *past, Hlo *present);
// Makes the results, whose values the roots are, overwrite their inputs. Errors go to the builder.
void onnx_donate_caches(OnnxImporter *importer, Hlo **roots);

#endif
