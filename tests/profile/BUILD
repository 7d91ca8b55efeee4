load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "c_library", "googletest")

package(default_testonly = True)

exports_files([
    "product_and_sum.config.pbtxt",
    "product_and_sum.pbtxt",
    "version_1.profile",
])

[test_model(
    name = name,
    config = "product_and_sum.config.pbtxt",
    cpp_class = cpp_class,
    enable_xla_hlo_profiling = profiling,
    graph = "product_and_sum.pbtxt",
    xla_flags = xla_flags,
) for name, cpp_class, profiling, xla_flags in [
    ("plain", "Plain", False, None),
    ("product_and_sum", "ProductAndSum", True, None),
    ("through_xla_flags", "ThroughXlaFlags", False, "--xla_hlo_profile"),
]]

test_model(
    name = "loop",
    cpp_class = "Loop",
    enable_profiling = True,
    graph = "loop.hlo",
)

[test_model(
    name = name,
    cpp_class = cpp_class,
    graph = "skip_connection.hlo",
    tfcompile_flags = flags,
) for name, cpp_class, flags in [
    ("roomy", "Roomy", []),
    (
        "tight",
        "Tight",
        ["--memory_limit=5120"],
    ),
]]

c_library(
    name = "c_user",
    srcs = ["c_user.c"],
    hdrs = ["c_user.h"],
    deps = [":loop"],
)

googletest(
    name = "profile_test",
    srcs = [
        "command_test.cc",
        "library_test.cc",
        "memory_limit_test.cc",
        "summary_test.cc",
    ],
    data = [
        "loop.hlo",
        "product_and_sum.config.pbtxt",
        "product_and_sum.pbtxt",
        "version_1.profile",
    ],
    deps = [
        ":c_user",
        ":loop",
        ":plain",
        ":product_and_sum",
        ":roomy",
        ":through_xla_flags",
        ":tight",
        "//runtime:profile_internals",
        "//tests/cli:scratch",
    ],
)
