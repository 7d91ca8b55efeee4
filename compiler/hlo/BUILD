load("//tools:cc.bzl", "c_library", "googletest", "test_library")

package(default_visibility = [
    "//compiler:__subpackages__",
    "//tests:__subpackages__",
])

# StableHLO's reader shares these with the parser of HLO text.
FOR_OTHER_READERS = [
    "inference/inference.h",
    "text/normalise.h",
    "text/scanner.h",
    "text/syntax.h",
]

c_library(
    name = "hlo",
    srcs = [
        "accuracy.c",
        "attribute_lists.c",
        "attribute_lists.h",
        "attributes.c",
        "cost.c",
        "equality.c",
        "fft_step.c",
        "formula.c",
        "function.c",
        "library_call.c",
        "literal.c",
        "literal_set.c",
        "module.c",
        "names.c",
        "names.h",
        "opcode.c",
        "precision.c",
        "program.c",
        "rewrite.c",
        "routine.c",
        "rows.c",
        "saturating.h",
        "shape.c",
        "type.c",
        "updates.c",
        "verifier.c",
        "view.c",
    ] + glob(
        [
            "builder/*",
            "inference/*",
            "text/*",
        ],
        exclude = FOR_OTHER_READERS,
    ),
    hdrs = FOR_OTHER_READERS + [
        "accuracy.h",
        "attributes.h",
        "builder.h",
        "cost.h",
        "fft_step.h",
        "formula.h",
        "function.h",
        "library_call.h",
        "limits.h",
        "literal.h",
        "literal_set.h",
        "module.h",
        "opcode.h",
        "parser.h",
        "precision.h",
        "printer.h",
        "program.h",
        "rewrite.h",
        "routine.h",
        "rows.h",
        "shape.h",
        "type.h",
        "updates.h",
        "verifier.h",
        "view.h",
        "widen.h",
    ],
    linkopts = ["-lm"],
    deps = [
        "//compiler/routines",
        "//compiler/support",
        "//compiler/support:text_file",
    ],
)

test_library(
    name = "testing",
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [":hlo"],
)

test_library(
    name = "random_graph",
    srcs = ["random_graph.cc"],
    hdrs = ["random_graph.h"],
    deps = [":testing"],
)

googletest(
    name = "hlo_test",
    srcs = [
        "hlo_test.cc",
        "text_test.cc",
    ],
    deps = [":testing"],
)

c_library(
    name = "evaluator",
    srcs = glob(["evaluator*.c"]) + ["evaluator_internal.h"],
    hdrs = ["evaluator.h"],
    linkopts = ["-lm"],
    deps = [":hlo"],
)

googletest(
    name = "evaluator_test",
    deps = [
        ":evaluator",
        ":testing",
    ],
)

c_library(
    name = "chain",
    srcs = ["chain.c"],
    hdrs = ["chain.h"],
    deps = [
        ":hlo",
        "//compiler/support",
    ],
)

c_library(
    name = "batches",
    srcs = ["batches.c"],
    hdrs = ["batches.h"],
    deps = [":hlo"],
)
