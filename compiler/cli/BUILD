load("//tools:cc.bzl", "c_binary", "c_library")

c_library(
    name = "flags",
    srcs = ["flags.c"],
    hdrs = ["flags.h"],
    deps = [
        "//compiler/support",
        "//compiler/support:spelling",
    ],
)

c_library(
    name = "progress",
    srcs = ["progress.c"],
    hdrs = ["progress.h"],
    linkopts = ["-pthread"],
    deps = ["//compiler:compile"],
)

c_library(
    name = "loaded_model",
    srcs = ["loaded_model.c"],
    hdrs = ["loaded_model.h"],
    visibility = [
        "//tests:__subpackages__",
    ],
    deps = [
        ":progress",
        "//compiler:compile",
        "//compiler/codegen:loader",
        "//compiler/codegen/cuda",
        "//compiler/import/numpy:npy",
        "//compiler/import/numpy:npz",
        "//compiler/profile",
        "//runtime",
        "//runtime:cuda",
        "//runtime:cuda_internals",
        "//runtime:profile",
    ],
)

c_library(
    name = "commands",
    srcs = [
        "aot_compile_cpu.c",
        "command.c",
        "compile.c",
        "freeze.c",
        "inspect.c",
        "ops.c",
        "profile.c",
        "roofline.c",
        "roofline.h",
        "run.c",
        "sudden_exit.c",
        "sudden_exit.h",
    ],
    hdrs = ["command.h"],
    visibility = ["//tests/cuda/simulator:__pkg__"],
    deps = [
        ":flags",
        ":loaded_model",
        ":progress",
        "//compiler:compile",
        "//compiler:version",
        "//compiler/artifacts:metadata",
        "//compiler/calibrate:comparison",
        "//compiler/import/numpy:npy",
        "//compiler/import/numpy:npz",
        "//compiler/import/onnx",
        "//compiler/import/saved_model",
        "//compiler/import/tensorflow",
        "//compiler/import/tflite",
        "//compiler/inspect",
        "//compiler/support:json",
        "//compiler/support:spelling",
        "//runtime",
        "@kiln_llvm//:llvm",
    ],
)

exports_files(
    ["main.c"],
    visibility = ["//tests/cuda/simulator:__pkg__"],
)

c_binary(
    name = "kiln",
    srcs = ["main.c"],
    visibility = ["//visibility:public"],
    deps = [":commands"],
)

c_binary(
    name = "tfcompile",
    srcs = ["tfcompile.c"],
    visibility = ["//visibility:public"],
    deps = [":commands"],
)
