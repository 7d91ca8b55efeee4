"""N-grams, and the ops of ai.onnx.ml."""

import functools

import numpy as np
from cases import array, floats, ints, op

ml = functools.partial(op, domain="ai.onnx.ml")
grams = functools.partial(
    op,
    "TfIdfVectorizer",
    pool_int64s=[0, 2, 0, 1, 2, 2, 1, 0, 0, 1, 2],
    ngram_counts=[0, 2, 8],
    ngram_indexes=[1, 0, 5, 2, 3, 4],
    min_gram_length=1,
    max_gram_length=3,
    max_skip_count=2,
    mode="TF",
)
WEIGHTS = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]


def tokens(*shape: int) -> np.ndarray:
    return ints(*shape, low=0, high=3)


CASES = [
    grams(tokens(2, 12)),
    grams(tokens(12), min_gram_length=2, max_gram_length=2, max_skip_count=99),
    grams(tokens(2, 9), mode="IDF", weights=WEIGHTS).by_runtime(),
    grams(tokens(2, 9), mode="TFIDF", weights=WEIGHTS).by_runtime(),
    grams(tokens(1)),
    grams(tokens(3), ngram_counts=[0, 99]).refused("do not fit"),
    ml("Scaler", floats(2, 3), offset=[1.0, 2.0, 3.0], scale=[0.5, 2.0, -1.0]),
    ml("Scaler", ints(2, 3), offset=[1.0], scale=[0.5]).by_runtime(),
    *(
        ml("Normalizer", array([[1.0, -3, 2], [0, 0, 0]]), norm=norm).by_runtime()
        for norm in ["MAX", "L1", "L2"]
    ),
    ml("Binarizer", floats(2, 3), threshold=0.5),
    ml(
        "Imputer",
        array([[np.nan, 1], [2, np.nan]]),
        imputed_value_floats=[7.0, 8.0],
        replaced_value_float=np.nan,
    ),
    ml("Imputer", array([[0, -1]]), imputed_value_int64s=[7], replaced_value_int64=-1),
    ml("ArrayFeatureExtractor", floats(2, 4), array([[3], [0]])),
    ml("ArrayFeatureExtractor", floats(4), [1, 1]),
    ml("LinearRegressor", floats(3, 2), coefficients=WEIGHTS, intercepts=WEIGHTS[:3], targets=3),
    ml("LinearRegressor", floats(2, 3), coefficients=WEIGHTS, targets=2, post_transform="SOFTMAX"),
    ml("LinearRegressor", floats(2, 3), coefficients=WEIGHTS).refused("LinearRegressor"),
]
