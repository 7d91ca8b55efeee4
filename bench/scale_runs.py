"""Programs whose run time must grow only as their arrays do, each at two sizes."""

import subprocess
from collections.abc import Callable
from pathlib import Path

SIZES = (50_000, 500_000)
Files = dict[str, str]

SCALARS = "a = f32[] parameter(0) b = f32[] parameter(1)"
LOG_ADD_EXP = """high = f32[] maximum(a, b) low = f32[] minimum(a, b)
    gap = f32[] subtract(low, high) ratio = f32[] exponential(gap) rest = f32[] log-plus-one(ratio)
    sum = f32[] add(high, rest) same = pred[] compare(gap, gap), direction=EQ
    c = f32[] select(same, sum, high)"""


def running(size: int, reducer: str, initial: str) -> Files:
    """As JAX writes cumsum and its kin."""
    window = f"window={{size={size} pad={size - 1}_0}}"
    return {
        "f.hlo": f"""step {{ {SCALARS} {reducer} }}
        ENTRY f {{ x = f32[{size}] parameter(0) start = f32[] constant({initial})
          y = f32[{size}] reduce-window(x, start), {window}, to_apply=step }}"""
    }


def loop(size: int, choice: str) -> Files:
    """Each trip may write one element. `choice` defines the next array, b."""
    array = f"f32[{size}]"
    state = f"(s32[], {array})"
    unpack = f"""s = {state} parameter(0) i = s32[] get-tuple-element(s), index=0
        a = {array} get-tuple-element(s), index=1"""
    write = f"one = f32[1] constant({{1}}) written = {array} dynamic-update-slice(a, one, i)"
    return {
        "f.hlo": f"""write {{ {unpack} {write} }}
        keep {{ {unpack} }}
        test {{ {unpack} n = s32[] constant({size}) more = pred[] compare(i, n), direction=LT }}
        step {{ {unpack} {write} old = f32[1] dynamic-slice(a, i), dynamic_slice_sizes={{1}}
          below = pred[1] compare(old, one), direction=LT holds = pred[] reshape(below)
          all = pred[{size}] broadcast(holds), dimensions={{}} b = {array} {choice}
          by = s32[] constant(1) k = s32[] add(i, by) next = {state} tuple(k, b) }}
        ENTRY f {{ x = {array} parameter(0) zero = s32[] constant(0) start = {state} tuple(zero, x)
          end = {state} while(start), condition=test, body=step }}"""
    }


def shuffle(size: int) -> Files:
    return {
        "f.pbtxt": """
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "y" op: "RandomShuffle" input: "x" }""",
        "config.pbtxt": 'fetch { id { node_name: "y" } } feed { id { node_name: "x" } '
        f"shape {{ dim {{ size: {size} }} }} }}",
    }


RUNS: dict[str, Callable[[int], Files]] = {
    "cumsum": lambda size: running(size, "c = f32[] add(a, b)", "0"),
    "cummax": lambda size: running(size, "c = f32[] maximum(a, b)", "-inf"),
    "cumlogsumexp": lambda size: running(size, LOG_ADD_EXP, "-inf"),
    "an update in a branch, in a loop": lambda size: loop(
        size, "conditional(holds, s, s), true_computation=write, false_computation=keep"
    ),
    "an update that is selected, in a loop": lambda size: loop(size, "select(all, written, a)"),
    "tf.random.shuffle": shuffle,
}


def run_seconds(kiln: Path, files: Files, folder: Path) -> float:
    flags = ["--cpp_class=M", "--target_cpu=native", "--out_function_object=f.o"]
    for flag, (name, text) in zip(("graph", "config"), files.items(), strict=False):
        (folder / name).write_text(text)
        flags.append(f"--{flag}={name}")
    subprocess.run([kiln, "compile", *flags], cwd=folder, check=True)
    prefix, main = kiln.parent.parent, Path(__file__).resolve().with_name("least_time.c")
    libraries = [f"-I{prefix}/include", f"-L{prefix}/lib", "-lkiln", "-lm"]
    subprocess.run(["cc", main, "f.o", *libraries, "-o", "f"], cwd=folder, check=True)
    return float(subprocess.check_output([folder / "f"]))


def run_row(kiln: Path, name: str, folder: Path) -> str:
    times = (f"{1e6 * run_seconds(kiln, RUNS[name](size), folder):,.0f}" for size in SIZES)
    return f"| {name} | {' | '.join(times)} |"
