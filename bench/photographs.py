"""usage: photographs.py FILE.npy

Writes seeded crops of scikit-image's colour photographs, as an ImageNet classifier takes them.
"""

import sys

import numpy as np
import skimage

PHOTOGRAPHS = ["astronaut", "chelsea", "coffee", "rocket"]
CROPS_OF_EACH, SIDE = 128, 224
MEAN, DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def main() -> None:
    random = np.random.default_rng(1)
    crops = []
    for name in PHOTOGRAPHS * CROPS_OF_EACH:
        image = getattr(skimage.data, name)()
        side = random.integers(min(image.shape[:2]) // 2, min(image.shape[:2]))
        top, left = (random.integers(size - side) for size in image.shape[:2])
        crop = skimage.transform.resize(image[top : top + side, left : left + side], (SIDE, SIDE))
        crops.append(((crop - MEAN) / DEVIATION).transpose(2, 0, 1)[None])
    np.save(sys.argv[1], np.array(crops, np.float32))


if __name__ == "__main__":
    main()
