"""Writes data/: small programs as text, and in each binary form that this release of JAX can write.

usage: KILN_JAX=oldest tools/jax-python tests/stablehlo/make_fixtures.py oldest
       KILN_JAX=newest tools/jax-python tests/stablehlo/make_fixtures.py newest

NAME.FORM.mlirbc is the same program as NAME.mlir.
"""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir
from jax.sharding import AxisType, NamedSharding, PartitionSpec

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
jax.config.update("jax_traceback_in_locations_limit", 2)

HERE = Path(__file__).resolve().parent
DATA = HERE / "data"
MATRIX, INDICES = np.ones((4, 4), np.float32), np.ones((4, 1), np.int32)


def classic(state: dict[str, Any], at: Any) -> Any:
    """Only what StableHLO 0.9 has."""
    x = state["x"]
    kernel = np.arange(4, dtype=np.float32).reshape(1, 1, 2, 2)
    image = lax.conv_general_dilated(x[None, None], kernel, (2, 1), "SAME", rhs_dilation=(1, 2))
    pooled = lax.reduce_window(x, -np.inf, lax.max, (2, 2), (2, 1), ((0, 1), (1, 0)))
    looped = lax.fori_loop(0, at[0, 0], lambda _, y: lax.dot(y, x, precision="highest"), x)
    chosen = lax.cond(x[0, 0] > 0, lambda: jnp.tanh(looped), lambda: x.T)
    return {
        "x": chosen.at[at[:, 0]].add(x[at[:, 0]]),
        "image": image,
        "pooled": lax.sort(pooled, 0),
        "spectrum": jnp.fft.rfft(lax.pad(x, 0.0, ((1, 0, 0), (0, 1, 1)))),
        "masks": (np.arange(11) % 3 == 0, np.ones(11, bool), np.arange(3) == 0),
        "nibbles": jnp.array([-3, 2, 7], jnp.int4),
    }


def recent(x: Any, at: Any) -> Any:
    mesh = jax.make_mesh((1,), ("i",), axis_types=(AxisType.Auto,))
    x = lax.with_sharding_constraint(x, NamedSharding(mesh, PartitionSpec("i")))
    return (
        lax.top_k(x, 2),
        lax.dot(x, x, precision=lax.DotAlgorithmPreset.F32_F32_F32),
        lax.exp(x, accuracy=lax.Tolerance(ulps=1)),
        lax.linalg.triangular_solve(x, x, transpose_a=True),
        jax.vmap(lambda row, i: row.at[i].mul(row[i]))(x, at),
    )


def layer(params: dict[str, Any], unused: Any, x: Any, *, key: Any) -> Any:
    """Leaves out three arguments, and gives each platform another result."""
    del unused, key
    y = lax.platform_dependent(x, cpu=lambda x: x * 2, cuda=jnp.linalg.inv, default=lambda x: -x)
    return y + params["used"]


def export(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return jax.export.export(jax.jit(function, **options), platforms=["cpu"])(*arguments)


def write_program(name: str, exported: Any, versions: list[str], plain: list[int | None]) -> None:
    text = exported.mlir_module()
    (DATA / f"{name}.mlir").write_text(text)
    forms = {"exported": exported.mlir_module_serialized}
    with mlir.make_ir_context():
        for version in versions:
            module = ir.Module.parse(text)
            forms[version] = stablehlo.serialize_portable_artifact(module, version, True)
        for number in plain:
            file = io.BytesIO()
            ir.Module.parse(text).operation.write_bytecode(file, desired_version=number)
            forms["plain" if number is None else f"plain{number}"] = file.getvalue()
    for form, contents in forms.items():
        (DATA / f"{name}.{form}.mlirbc").write_bytes(contents)


def main() -> None:
    release, current = sys.argv[1], stablehlo.get_current_version()
    DATA.mkdir(exist_ok=True)
    write_program(f"recent_{release}", export(recent, MATRIX, INDICES), [current], [None])
    square = np.ones((2, 2), np.float32)
    exported = jax.export.export(jax.jit(layer), platforms=["cuda", "cpu", "tpu"])(
        {"spare": [INDICES], "used": square}, 1.0, square, key=jax.random.key(0)
    )
    (DATA / f"layer_{release}.jax").write_bytes(exported.serialize())
    if release == "oldest":
        exported = export(classic, {"x": MATRIX}, INDICES, donate_argnums=0)
        write_program("classic", exported, ["0.9.0", "0.14.0"], [None, 3])
        exported = export(lambda x: x.astype(jnp.float8_e8m0fnu), 1.0)
        (DATA / "f8.refused").write_bytes(exported.mlir_module_serialized)
        text = (HERE / "quantised.mlir").read_text()
        artifact = stablehlo.serialize_portable_artifact_str(text, current)
        (DATA / "quantised.mlirbc").write_bytes(artifact)


if __name__ == "__main__":
    main()
