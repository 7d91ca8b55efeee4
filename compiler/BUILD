load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler/cli:__pkg__",
    "//compiler/inspect:__pkg__",
    "//tests:__subpackages__",
])

c_library(
    name = "model",
    srcs = ["model.c"],
    hdrs = ["model.h"],
    deps = [
        "//compiler/hlo",
        "//compiler/import/hlo",
        "//compiler/import/jax",
        "//compiler/import/mlir",
        "//compiler/import/onnx",
        "//compiler/import/saved_model",
        "//compiler/import/stablehlo",
        "//compiler/import/tensorflow",
        "//compiler/import/tflite",
        "//compiler/import/weights",
        "//compiler/support",
        "//compiler/support:proto",
        "//compiler/support:text_file",
    ],
)

c_library(
    name = "functions",
    srcs = ["functions.c"],
    hdrs = ["functions.h"],
    deps = [
        ":model",
        "//compiler/import/tensorflow",
        "//compiler/support:spelling",
    ],
)

c_library(
    name = "compile",
    srcs = [
        "compilation.h",
        "compile.c",
        "compile_emit.c",
        "compile_import.c",
        "weight_options.c",
    ],
    hdrs = ["compile.h"],
    deps = [
        ":functions",
        ":model",
        "//compiler/artifacts:code_size",
        "//compiler/artifacts:header",
        "//compiler/artifacts:metadata",
        "//compiler/artifacts:printer_data",
        "//compiler/artifacts:report",
        "//compiler/artifacts:shared_library",
        "//compiler/artifacts:snapshot",
        "//compiler/calibrate",
        "//compiler/codegen:descriptor",
        "//compiler/codegen:weights",
        "//compiler/codegen/cpu",
        "//compiler/codegen/cuda",
        "//compiler/hlo:batches",
        "//compiler/passes",
        "//compiler/plan",
        "//compiler/plan:rematerialise",
        "//compiler/plan:schedule",
        "//compiler/select",
        "//compiler/support:spelling",
    ],
)

c_library(
    name = "version",
    hdrs = ["version.h"],
)
