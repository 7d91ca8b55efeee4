// TfIdfVectorizer: counts how often each n-gram of a pool occurs in rows of integer tokens.
#include "compiler/import/nn/indexing.h"
#include "compiler/import/onnx/ops/tensor_inputs.h"
#include "compiler/support/integer.h"

// For each row of tokens and each row of the pool, as f32. A gram's tokens lie evenly apart, with
// from 0 to `most_skipped` others between them.
static Hlo *count_grams(HloBuilder *b, Hlo *tokens, Hlo *pool, int64_t most_skipped) {
  int64_t rows = hlo_dim(tokens, 0), length = hlo_dim(tokens, 1), n = hlo_dim(pool, 1);
  Dims grid = DIMS(n == 1 ? 1 : min_int(most_skipped, length / (n - 1)) + 1, length, n);
  Hlo *distances = hlo_offset(b, hlo_iota(b, HLO_S64, grid, 0), 1);
  Hlo *positions = hlo_mul(b, distances, hlo_iota(b, HLO_S64, grid, 2));
  positions = hlo_add(b, positions, hlo_iota(b, HLO_S64, grid, 1));
  Dims pairs = dims_concat(DIMS(rows, hlo_dim(pool, 0)), grid);
  Hlo *grams = hlo_broadcast(b, nn_gather(b, tokens, positions, 1, 0), pairs, DIMS(0, 2, 3, 4));
  Hlo *agrees = hlo_compare(b, HLO_EQ, grams, hlo_broadcast(b, pool, pairs, DIMS(1, 4)));
  agrees = hlo_and(b, agrees, hlo_compare_to(b, HLO_LT, positions, (double)length));
  Hlo *matches = hlo_convert(b, hlo_reduce_with(b, HLO_AND, agrees, DIMS(4)), HLO_F32);
  return hlo_reduce_with(b, HLO_ADD, matches, DIMS(2, 3));
}

typedef enum Weighting { TF, IDF, TFIDF } Weighting;

// The columns of `counts` are the pool's grams from `first` on.
static Hlo *weigh(OnnxOp *op, Hlo *counts, int64_t first) {
  HloBuilder *b = op->builder;
  Weighting weighting = (Weighting)onnx_attr_choice(op, "mode", "TF IDF TFIDF");
  if (weighting == IDF) counts = hlo_min(b, counts, hlo_scalar(b, HLO_F32, 1));
  const float *weights;
  int64_t given = onnx_attr_float_list(op, "weights", &weights), size = hlo_dim(counts, 1);
  if (weighting == TF || given == 0 ||
      !nn_check(b, first + size <= given, "there are too few weights")) {
    return counts;
  }
  return hlo_mul(b, counts,
                 hlo_constant(b, hlo_literal_from(HLO_F32, DIMS(size), weights + first)));
}

// A column for each output.
static Hlo *count_pool(OnnxOp *op, Hlo *tokens) {
  HloBuilder *b = op->builder;
  const int64_t *pool, *starts, *columns;
  int pool_size = onnx_attr_int_list(op, "pool_int64s", &pool);
  int longest = onnx_attr_int_list(op, "ngram_counts", &starts);
  int gram_count = onnx_attr_int_list(op, "ngram_indexes", &columns);
  int64_t least = onnx_count_attr(op, "min_gram_length"),
          most = onnx_count_attr(op, "max_gram_length");
  int64_t most_skipped = onnx_attr_int(op, "max_skip_count", 0), width = 0, first = 0;
  nn_check(b, most_skipped >= 0, "'max_skip_count' cannot be negative");
  for (int i = 0; i < gram_count; i++) {
    if (!nn_check(b, columns[i] >= 0 && columns[i] < INT32_MAX,
                  "an n-gram's index is out of range"))
      break;
    width = max_int(width, columns[i] + 1);
  }
  Hlo *counts = hlo_full(b, HLO_F32, DIMS(hlo_dim(tokens, 0), width), 0);
  for (int n = 1; n <= longest; n++) {
    int64_t start = starts[n - 1], end = n < longest ? starts[n] : pool_size;
    bool fits = start >= 0 && start <= end && end <= pool_size && (end - start) % n == 0 &&
                first + (end - start) / n <= gram_count;
    if (!nn_check(b, fits, "'ngram_counts' and 'ngram_indexes' do not fit 'pool_int64s'")) break;
    int64_t size = (end - start) / n;
    if (n >= least && n <= most && size > 0) {
      Hlo *grams = hlo_constant(b, hlo_literal_from(HLO_S64, DIMS(size, n), pool + start));
      Hlo *places = hlo_constant(b, hlo_literal_from(HLO_S64, DIMS(size, 1), columns + first));
      Hlo *found = weigh(op, count_grams(b, tokens, grams, most_skipped), first);
      counts = nn_scatter_in_dims(b, HLO_ADD, counts, places, found, DIMS(1), DIMS(0));
    }
    first += size;
  }
  return counts;
}

static void lower_tf_idf(OnnxOp *op) {
  HloBuilder *b = op->builder;
  onnx_input_in_ranks(op, 0, 1, 2);
  Hlo *x = onnx_integer_input(op, 0);
  Dims batch = dims_slice(hlo_dims(x), 0, hlo_rank(x) - 1);
  Hlo *counts = count_pool(op, hlo_reshape(b, x, DIMS(dims_product(batch), hlo_dim(x, -1))));
  onnx_set_output(op, 0, hlo_reshape(b, counts, dims_concat(batch, DIMS(hlo_dim(counts, 1)))));
}

static const OnnxLowering LOWERINGS[] = {
    {"TfIdfVectorizer", lower_tf_idf, .since = 9, .inputs = {1, 1},
     .attributes = "max_gram_length max_skip_count min_gram_length mode ngram_counts ngram_indexes "
                   "pool_int64s weights"},
};

const OnnxFamily onnx_ngram_family = {"N-grams", LOWERINGS, COUNT_OF(LOWERINGS), NULL};
