"""What Keras's preprocessing layers put in a graph."""

import tensorflow as tf
from cases import floats, function, ints
from keras import layers

IDS = ints(2, 7, low=0, high=5)

CASES = [
    *(
        function("CategoryEncoding", layers.CategoryEncoding(6, mode), IDS)
        for mode in ("one_hot", "multi_hot", "count")
    ),
    function("bincount", tf.math.bincount, IDS, minlength=3, maxlength=3),
    function("bincount", tf.math.bincount, IDS, minlength=3, maxlength=4),
    function("Discretization", layers.Discretization([-1.0, 0.0, 1.0]), floats(2, 5)),
    function("Rescaling", layers.Rescaling(0.5, offset=-1), floats(2, 5)),
    function("CenterCrop", layers.CenterCrop(3, 4), floats(1, 6, 7, 2)),
    function("Resizing", layers.Resizing(4, 3, antialias=True), floats(1, 6, 7, 2)),
]
