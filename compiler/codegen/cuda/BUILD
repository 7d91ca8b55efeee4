load("//tools:cc.bzl", "c_library")

c_library(
    name = "cuda",
    srcs = glob(
        [
            "*.c",
            "*.h",
        ],
        exclude = [
            "emit.h",
            "memory_map.h",
            "ptx.h",
            "thunk_table.h",
        ],
    ),
    hdrs = [
        "emit.h",
        "memory_map.h",
        "ptx.h",
        "thunk_table.h",
    ],
    visibility = [
        "//compiler:__pkg__",
        "//compiler/cli:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/block_loop",
        "//compiler/codegen:attention",
        "//compiler/codegen:descriptor",
        "//compiler/codegen:elemental",
        "//compiler/codegen:kernel_form",
        "//compiler/codegen:target",
        "//compiler/codegen:weights",
        "//compiler/hlo",
        "//compiler/plan",
        "//compiler/plan:profile_layout",
        "//compiler/select",
        "//compiler/support",
        "//runtime:cuda_internals",
        "@kiln_llvm//:llvm",
    ],
)
