"""Prints a pendulum's simulation, with its derivative, as StableHLO."""

import sys

import jax
import jax.numpy as jnp

# Arrays that the function closes over stay in the text, and become the model's weights.
jax.config.update("jax_embedded_constants_max_bytes", sys.maxsize)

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


print(jax.jit(swing, keep_unused=True).lower(jnp.float32(0)).as_text(debug_info=True))
