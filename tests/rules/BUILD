# tests/outside/rules.sh has what needs a Bazel of its own.
load("//:defs.bzl", "tf_library")
load("//tools:cc.bzl", "googletest")

package(default_testonly = True)

[tf_library(
    name = name,
    config = "//tests/profile:product_and_sum.config.pbtxt",
    cpp_class = "golden::ProductAndSum",
    enable_xla_hlo_profiling = profiling,
    gen_benchmark = False,
    gen_test = profiling and program_shape,
    golden_header = name + ".h.golden",
    graph = "//tests/profile:product_and_sum.pbtxt",
    tfcompile_flags = ["--gen_program_shape"] if program_shape else [],
) for name, profiling, program_shape in [
    ("plain", False, False),
    ("profiled", True, False),
    ("with_shape", False, True),
    ("profiled_with_shape", True, True),
]]

tf_library(
    name = "calibrated",
    calibration = "//tests/cli:calibration/named.npz",
    compute_type = "int8",
    cpp_class = "Calibrated",
    gen_benchmark = False,
    graph = "//tests/cli:calibration/network.hlo",
)

googletest(
    name = "golden_header_test",
    data = [
        "//compiler/rules:golden_header.sh",
        "//tests/tflite:models/model.tflite",
    ],
    deps = ["//tests/cli:scratch"],
)
