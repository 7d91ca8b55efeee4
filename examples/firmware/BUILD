load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//:defs.bzl", "kiln_library")

filegroup(
    name = "board",
    srcs = glob(["board.*"]),
    visibility = ["//tests:__subpackages__"],
)

genrule(
    name = "held_out",
    srcs = ["//examples/digits:held_out.txt"],
    outs = ["held_out.inc"],
    cmd = "sed 's/ /,/g; s/.*/{&},/' $< > $@",
)

kiln_library(
    name = "int8_model",
    cpp_class = "Digits",
    enable_profiling = True,
    gen_benchmark = False,
    gen_test = False,
    graph = "digits.tflite",
    target_compatible_with = ["@platforms//os:none"],
)

[cc_binary(
    name = name,
    srcs = [
        "board.c",
        "board.h",
        "held_out.inc",
        source,
    ],
    additional_linker_inputs = ["board.ld"],
    linkopts = ["-T$(execpath board.ld)"],
    target_compatible_with = ["@platforms//os:none"],
    visibility = ["//tests:__subpackages__"],
    deps = [model],
) for name, source, model in [
    ("firmware", "main.c", "//examples/digits:model"),
    ("quantised", "quantised.c", ":int8_model"),
]]
