load("//tools:cc.bzl", "c_library")

c_library(
    name = "cpu",
    srcs = glob(
        [
            "*.c",
            "*.h",
            "routine/*",
        ],
        exclude = [
            "emit.h",
            "stack.h",
        ],
    ),
    hdrs = [
        "emit.h",
        "stack.h",
    ],
    visibility = [
        "//compiler:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//compiler/codegen:attention",
        "//compiler/codegen:elemental",
        "//compiler/codegen:kernel_form",
        "//compiler/codegen:target",
        "//compiler/codegen:weights",
        "//compiler/hlo",
        "//compiler/plan",
        "//compiler/plan:profile_layout",
        "//compiler/routines:text",
        "//compiler/select",
        "//compiler/support",
        "//compiler/support:parallel",
        "//runtime:abi",
        "@kiln_llvm//:llvm",
    ],
)
