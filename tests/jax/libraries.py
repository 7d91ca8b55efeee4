"""usage: KILN_JAX=libraries tools/jax-python tests/jax/libraries.py KILN [NAME...]

Compiles a program from each of JAX's libraries, and compares kiln with JAX. Where the program has
a check, other arguments must fail it in both.
"""

import logging
import sys
import tempfile
from pathlib import Path

import diffrax
import equinox as eqx
import jax
import jax.numpy as jnp
import lineax
import numpy as np
import optimistix
from compare import mismatch, run_text
from flax import nnx

jax.config.update("jax_enable_x64", False)
logging.getLogger("jax._src.callback").disabled = True

RANDOM = np.random.default_rng(0)
CASES = {}


def case(arguments, failing=None, callbacks="fail"):
    def register(function):
        as_floats = [x and [np.float32(item) for item in x] for x in (arguments, failing)]
        CASES[function.__name__] = (function, *as_floats, callbacks)

    return register


# The second needs more steps than it may take.
@case([[10, 5], 10], [[10, 5], 1e5])
def diffrax_predators(y0, end):
    def field(t, y, args):
        return jnp.stack([1.1 * y[0] - 0.4 * y[0] * y[1], 0.1 * y[0] * y[1] - 0.4 * y[1]])

    solution = diffrax.diffeqsolve(
        diffrax.ODETerm(field),
        diffrax.Tsit5(),
        0,
        end,
        0.1,
        y0,
        saveat=diffrax.SaveAt(ts=jnp.linspace(0, end, 8)),
        stepsize_controller=diffrax.PIDController(rtol=1e-6, atol=1e-6),
        max_steps=256,
    )
    return solution.ys


MLP = eqx.nn.MLP(4, 3, 16, 2, key=jax.random.key(0))


@case([RANDOM.normal(size=(5, 4))], [np.full((5, 4), np.nan)], callbacks="drop")
def equinox_network(x):
    def loss(x):
        jax.debug.print("the mean is {}", x.mean(), ordered=True)
        x = eqx.error_if(x, jnp.isnan(x).any(), "NaN in the input")
        return jnp.sum(jax.vmap(MLP)(x) ** 2)

    return jax.value_and_grad(loss)(x)


TIMES = np.linspace(0, 2, 20, dtype=np.float32)


@case([3 * np.exp(-1.5 * TIMES) + 0.5], [np.full(20, np.nan)])
def optimistix_fit(measured):
    def residuals(p, args):
        return p[0] * jnp.exp(p[1] * TIMES) + p[2] - measured

    solver = optimistix.LevenbergMarquardt(rtol=1e-5, atol=1e-5)
    return optimistix.least_squares(residuals, solver, jnp.array([1.0, -1.0, 0.0])).value


@case([RANDOM.normal(size=(6, 6)), np.ones(6)], [np.zeros((6, 6)), np.ones(6)])
def lineax_solves(a, b):
    positive = a @ a.T + jnp.eye(6)
    tagged = lineax.MatrixLinearOperator(positive, lineax.positive_semidefinite_tag)
    direct = lineax.linear_solve(lineax.MatrixLinearOperator(a), b)
    return direct.value, lineax.linear_solve(tagged, b, lineax.CG(1e-6, 1e-6)).value


class Encoder(nnx.Module):
    def __init__(self, rngs):
        self.convolution = nnx.Conv(3, 16, (3,), rngs=rngs)
        self.attention = nnx.MultiHeadAttention(2, 16, decode=False, rngs=rngs)
        self.norm = nnx.LayerNorm(16, rngs=rngs)
        self.recurrence = nnx.RNN(nnx.GRUCell(16, 8, rngs=rngs), rngs=rngs)

    def __call__(self, x):
        x = nnx.gelu(self.convolution(x))
        x = self.norm(x + self.attention(x))
        return self.recurrence(x, initial_carry=jnp.zeros((len(x), 8)))


ENCODER = nnx.split(Encoder(nnx.Rngs(0)))


@case([RANDOM.normal(size=(2, 10, 3))])
def flax_encoder(x):
    return nnx.merge(*ENCODER, copy=True)(x)


def raises(function, arguments):
    try:
        jax.block_until_ready(function(*arguments))
    except (jax.errors.JaxRuntimeError, ValueError):
        return True
    return False


def problems_of(kiln, case, folder):
    function, arguments, failing, callbacks = case
    function = jax.jit(function, keep_unused=True)
    text = function.lower(*arguments).as_text(debug_info=True)
    flags = [f"--callbacks={callbacks}"]
    results = run_text(kiln, folder, "f.mlir", text, arguments, flags)
    if isinstance(results, str):
        yield results
        return
    expected = jax.tree.leaves(function(*arguments))
    for i, (got, want) in enumerate(zip(results, expected, strict=True)):
        if problem := mismatch(got, np.asarray(want), False):
            yield f"result {i}: {problem}"
    if failing is None:
        return
    if not raises(function, failing):
        yield "the check does not fail in JAX"
    outcome = run_text(kiln, folder, "f.mlir", text, failing, flags)
    if not isinstance(outcome, str) or "the run reached a host callback" not in outcome:
        yield f"the check does not fail: {outcome}"


def main():
    failed = 0
    for name in sys.argv[2:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            problems = list(problems_of(Path(sys.argv[1]).resolve(), CASES[name], Path(folder)))
        print(name, *(problems or ["matches"]), sep="\n  " if problems else " ", flush=True)
        failed += bool(problems)
    sys.exit(failed > 0)


if __name__ == "__main__":
    main()
