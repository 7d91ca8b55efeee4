load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "googletest", "test_library")

package(default_testonly = True)

_GRAPHS = "//tests/tfcompile:graphs/"

test_model(
    name = "cpu_network",
    cpp_class = "CpuNetwork",
    graph = "network.hlo",
)

test_model(
    name = "cpu_random",
    config = _GRAPHS + "random_uniform.config.pbtxt",
    cpp_class = "CpuRandom",
    graph = _GRAPHS + "random_uniform.pb",
)

# None of these needs libdevice, so they build without the CUDA Toolkit.
[test_model(
    name = name,
    config = attributes.get("config"),
    cpp_class = name.title().replace("_", ""),
    cuda_arch = attributes.get("cuda_arch"),
    cuda_tf32 = attributes.get("cuda_tf32"),
    device = "cuda",
    enable_profiling = attributes.get("enable_profiling"),
    golden_header = attributes.get("golden_header"),
    graph = attributes["graph"],
    tfcompile_flags = [
        "--xla_embed_ir_in_executable",
        "--cuda_libraries",
    ],
) for name, attributes in {
    "cache": {"graph": "//tests/stablehlo:cache.mlir"},
    "nested": {"graph": "nested.hlo"},
    "network": {
        "golden_header": "network.h.golden",
        "graph": "network.hlo",
    },
    "profiled_nested": {
        "enable_profiling": True,
        "graph": "nested.hlo",
    },
    "profiled_network": {
        "enable_profiling": True,
        "graph": "network.hlo",
    },
    "random": {
        "config": _GRAPHS + "random_uniform.config.pbtxt",
        "graph": _GRAPHS + "random_uniform.pb",
    },
    "tf32_network": {
        "cuda_arch": "sm_80",
        "cuda_tf32": True,
        "graph": "network.hlo",
    },
    "variable": {
        "config": _GRAPHS + "variable.config.pbtxt",
        "graph": _GRAPHS + "variable.pb",
    },
}.items()]

test_library(
    name = "fixture",
    hdrs = ["fixture.h"],
    visibility = ["//tests/functions:__pkg__"],
    deps = [
        "//runtime:cuda_internals",
        "//tests/cuda/simulator",
    ],
)

googletest(
    name = "cuda_test",
    srcs = [
        "api_test.cc",
        "command_test.cc",
        "failure_test.cc",
        "profile_test.cc",
        "run_test.cc",
        "simulator_test.cc",
    ],
    data = [
        "nested.hlo",
        "network.hlo",
        "//tests/cuda/simulator:simulated_kiln",
    ],
    deps = [
        ":cache",
        ":cpu_network",
        ":cpu_random",
        ":fixture",
        ":nested",
        ":network",
        ":profiled_nested",
        ":profiled_network",
        ":random",
        ":tf32_network",
        ":variable",
        "//runtime:cuda_internals",
        "//runtime:profile_internals",
        "//tests/cli:scratch",
        "//tests/cuda/simulator",
        "@kiln_cuda//:headers",
    ],
)
