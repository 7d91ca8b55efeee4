# As a user of release 0.1.0 would write it. Nothing in this folder may be edited.
load("@kiln//:defs.bzl", "golden_header_test", "target_llvm_triple", "tf_library")
load("@rules_cc//cc:defs.bzl", "cc_test")

tf_library(
    name = "model",
    testonly = True,
    config = "model.config.pbtxt",
    cpp_class = "app::Model",
    enable_xla_hlo_profiling = True,
    gen_compiler_log = True,
    golden_header = "written/model.h.golden",
    graph = "model.pbtxt",
    mlir_components = "None",
    tfcompile_flags = [
        "--gen_name_to_index",
        "--gen_program_shape",
    ],
)

tf_library(
    name = "step",
    testonly = True,
    cpp_class = "Step",
    gen_benchmark = False,
    gen_test = False,
    graph = "step.mlir",
    target_triple = target_llvm_triple(),
    tfcompile_flags = "--winograd=false --memory_limit 4096",
    xla_flags = "--xla_cpu_enable_fast_math=false",
)

golden_header_test(
    name = "step_header_test",
    golden = "written/step.h.golden",
    header = "step.h",
)

cc_test(
    name = "c_program",
    size = "small",
    srcs = [
        "check.h",
        "program.c",
    ],
    copts = [
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
    ],
    deps = [
        ":model",
        ":step",
        "@kiln//runtime:thread_pool",
    ],
)

cc_test(
    name = "cc_program",
    size = "small",
    srcs = [
        "check.h",
        "program.cc",
    ],
    copts = [
        "-std=c++14",
        "-Wall",
        "-Wextra",
        "-Werror",
    ],
    deps = [
        ":model",
        ":step",
    ],
)

filegroup(
    name = "files",
    srcs = glob(["**"]),
    visibility = ["//tests/releases:__pkg__"],
)
