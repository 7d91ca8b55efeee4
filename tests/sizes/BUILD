load("//:defs.bzl", "tf_library")
load("//tools:cc.bzl", "googletest")

package(default_testonly = True)

tf_library(
    name = "positive",
    config = "positive.config.pbtxt",
    cpp_class = "Positive",
    gen_benchmark = False,
    graph = "positive.pbtxt",
    tfcompile_flags = [
        "--input_shape=x:2,columns..4",
        "--input_shape=y:2,..4",
        "--bound=below:6",
    ],
)

googletest(
    name = "sizes_test",
    srcs = [
        "api_test.cc",
        "commands_test.cc",
    ],
    data = glob(["*.pbtxt"]),
    deps = [
        ":positive",
        "//tests/cli:scratch",
    ],
)
