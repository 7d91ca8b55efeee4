"""Writes the models and samples of calibration_test.cc, with NumPy's own writers.

usage: tools/onnx-python tests/cli/calibration/make_fixtures.py
"""

from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
GENERATOR = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return GENERATOR.normal(size=shape).round(2)


def constant(name: str, values: np.ndarray) -> str:
    text = str(values.tolist()).replace("[", "{").replace("]", "}").replace(" ", "")
    return f"%{name} = f32{str(list(values.shape)).replace(' ', '')} constant({text})"


def write_network() -> None:
    """Convolutions with a batch norm, a pool and a skip connection, then a dense layer."""
    window = "window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f"
    (HERE / "network.hlo").write_text(f"""HloModule network
%greater {{
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %c = f32[] maximum(%a, %b)
}}
ENTRY main {{
  %image = f32[1,4,4,2] parameter(0)
  {constant("w1", normal(3, 3, 2, 4))}
  {constant("gain", np.array([0.5, 2, -1, 0]))}
  {constant("shift", normal(4))}
  {constant("w2", (normal(3, 3, 4, 4) / 4).round(2))}
  {constant("w3", normal(16, 5))}
  %zero = f32[] constant(0)
  %lowest = f32[] constant(-inf)
  %first = f32[1,4,4,4] convolution(%image, %w1), {window}
  %gains = f32[1,4,4,4] broadcast(%gain), dimensions={{3}}
  %shifts = f32[1,4,4,4] broadcast(%shift), dimensions={{3}}
  %scaled = f32[1,4,4,4] multiply(%first, %gains)
  %normalised = f32[1,4,4,4] add(%scaled, %shifts)
  %pooled = f32[1,2,2,4] reduce-window(%normalised, %lowest),
      window={{size=1x3x3x1 stride=1x2x2x1 pad=0_0x1_1x1_1x0_0}}, to_apply=%greater
  %second = f32[1,2,2,4] convolution(%pooled, %w2), {window}
  %sum = f32[1,2,2,4] add(%second, %pooled)
  %zeros = f32[1,2,2,4] broadcast(%zero), dimensions={{}}
  %active = f32[1,2,2,4] maximum(%sum, %zeros)
  %flat = f32[1,16] reshape(%active)
  ROOT %logits = f32[1,5] dot(%flat, %w3), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
}}
""")
    images = normal(8, 4, 4, 2).astype(np.float32)
    np.save(HERE / "image.npy", images[:1])
    np.savez(HERE / "named.npz", image=images)
    np.savez_compressed(HERE / "stacked_f64.npz", images[:, None].astype(np.float64))
    np.savez(HERE / "labelled.npz", image=np.asfortranarray(images), labels=np.array(["a"] * 8))
    np.savez(HERE / "misnamed.npz", images=images[:1])
    np.savez(HERE / "misshapen.npz", images[:2].transpose(0, 3, 1, 2))
    np.savez(HERE / "no_samples.npz", images[:0])
    np.savez(HERE / "no_arrays.npz")
    images[1, 0, 0, 0] = np.nan
    np.savez(HERE / "nan.npz", images[:2])


def write_mixture() -> None:
    """One layer that suits int8, and one for each of three reasons that others do not."""
    blind = normal(8, 2)
    blind[0] = 0
    over = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
    (HERE / "mixture.hlo").write_text(f"""HloModule mixture
ENTRY main {{
  %x = f32[2,8] parameter(0)
  %wide = f32[2,8] parameter(1)
  {constant("w1", normal(8, 2))}
  {constant("w2", blind)}
  {constant("w3", normal(2, 2))}
  %a = f32[2,2] dot(%x, %w1), {over}, metadata={{op_name="plain"}}
  %b = f32[2,2] dot(%wide, %w2), {over}, metadata={{op_name="swamped"}}
  %c = f32[2,2] dot(%b, %w3), {over}, metadata={{op_name="short"}}
  %d = f32[2,2] dot(%c, %b), {over}, metadata={{op_name="weightless"}}
  ROOT %results = (f32[2,2], f32[2,2]) tuple(%a, %d)
}}
""")
    wide = normal(8, 8)
    wide[:, 0] *= 1000
    np.savez(HERE / "mixture.npz", wide=wide, x=(normal(8, 8) * 30).astype(np.int64))
    spiked = normal(8, 8)
    spiked[0] *= 1000
    np.savez(HERE / "spiked.npz", spiked, normal(8, 8))
    np.savez_compressed(HERE / "steady.npz", np.ones((64, 8)), np.zeros((64, 8)))
    np.savez(HERE / "uneven.npz", wide[:4], wide[:6])


if __name__ == "__main__":
    write_network()
    write_mixture()
