"""Writes a pendulum's simulation, with its derivative, to pendulum.mlirbc."""

from pathlib import Path

import jax
import jax.numpy as jnp

STEPS = 1000


def angle_after_a_second(start: jax.Array) -> jax.Array:
    def step(_: int, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        angle, speed = state
        speed -= 9.81 * jnp.sin(angle) / STEPS
        return angle + speed / STEPS, speed

    return jax.lax.fori_loop(0, STEPS, step, (start, jnp.float32(0)))[0]


def swing(start: jax.Array) -> dict[str, jax.Array]:
    angle, slope = jax.jvp(angle_after_a_second, (start,), (jnp.float32(1),))
    return {"angle": angle, "slope": slope}


exported = jax.export.export(jax.jit(swing, keep_unused=True), platforms=["cpu"])(jnp.float32(0))
Path("pendulum.mlirbc").write_bytes(exported.mlir_module_serialized)
