# As a user of release 0.2.0 would write it. Nothing in this folder may be edited.
load("@kiln//:defs.bzl", "kiln_library")
load("@rules_cc//cc:defs.bzl", "cc_test")

WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Werror",
]

kiln_library(
    name = "mixed",
    testonly = True,
    cpp_class = "app::Mixed",
    enable_profiling = True,
    functions = {
        "history": {
            "cache": ["earlier:later"],
            "flags": ["--dim=past:..3"],
            "graph": "history.onnx",
        },
        "sized": {
            "flags": [
                "--dim=length:..4",
                "--input_shape=y:other..4",
                "--input_value=gain:2",
                "--bound=places:2",
            ],
            "graph": "sized.onnx",
        },
        "square": "square.mlir",
        "step": {
            "flags": ["--callbacks=fail"],
            "graph": "step.mlir",
        },
    },
    gen_benchmark = False,
    gen_test = False,
    golden_header = "written/mixed.h.golden",
    jobs = 1,
)

kiln_library(
    name = "layer",
    testonly = True,
    batch_sizes = [
        1,
        4,
    ],
    compute_type = "f32",
    cpp_class = "Layer",
    gen_benchmark = False,
    gen_test = False,
    golden_header = "written/layer.h.golden",
    graph = "layer.mlirbc",
    jobs = 1,
    out_weights = True,
    tfcompile_flags = [
        "--dim=n:3",
        "--dim=m:2",
    ],
    weight_type = "f16",
    weights = ["small.safetensors"],
)

kiln_library(
    name = "quantised",
    testonly = True,
    cpp_class = "Quantised",
    gen_benchmark = False,
    gen_test = False,
    golden_header = "written/quantised.h.golden",
    graph = "quantised.tflite",
    jobs = 1,
)

MODELS = [
    ":layer",
    ":mixed",
    ":quantised",
]

cc_test(
    name = "c_program",
    size = "small",
    srcs = [
        "check.h",
        "program.c",
    ],
    copts = ["-std=c11"] + WARNINGS,
    data = ["written/stored.weights"],
    deps = MODELS,
)

cc_test(
    name = "cc_program",
    size = "small",
    srcs = [
        "check.h",
        "program.cc",
    ],
    copts = ["-std=c++14"] + WARNINGS,
    deps = MODELS,
)

cc_test(
    name = "stored_program",
    size = "small",
    srcs = [
        "check.h",
        "stored.c",
        "written/stored.h",
        "written/stored.o",
    ],
    copts = ["-std=c11"] + WARNINGS,
    data = ["written/stored.weights"],
    target_compatible_with = [
        "@platforms//cpu:x86_64",
        "@platforms//os:linux",
    ],
    deps = ["@kiln//runtime:weights_file"],
)

filegroup(
    name = "files",
    srcs = glob(["**"]),
    visibility = ["//tests/releases:__pkg__"],
)
