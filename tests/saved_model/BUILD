load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "googletest")

filegroup(
    name = "data",
    testonly = True,
    srcs = glob([
        "*.config.pbtxt",
        "data/**",
    ]),
    visibility = [
        "//compiler/import/checkpoint:__pkg__",
        "//tests:__subpackages__",
    ],
)

googletest(
    name = "import_test",
    data = [":data"],
    deps = [
        "//compiler:model",
        "//compiler/hlo:evaluator",
    ],
)

filegroup(
    name = "checkpoint",
    srcs = glob(
        ["data/checkpoints/v2.*"],
        exclude = ["**/*.saver"],
    ),
)

test_model(
    name = "frozen",
    testonly = True,
    config = "bias.config.pbtxt",
    cpp_class = "Frozen",
    freeze_checkpoint = ":checkpoint",
    freeze_saver = "data/checkpoints/v2.saver",
    graph = "data/checkpoints/graph.pb",
)

googletest(
    name = "commands_test",
    srcs = [
        "commands_test.cc",
        "freeze_test.cc",
    ],
    data = [
        ":data",
        "//docs:ops.md",
        "//runtime:sources",
        "//runtime/compat:headers",
    ],
    deps = [
        ":frozen",
        "//tests/cli:scratch",
    ],
)

exports_files(
    ["data/module/saved_model.pb"],
    visibility = ["//tests/functions:__pkg__"],
)
