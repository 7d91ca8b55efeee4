load("//tools:cc.bzl", "c_library")
load(":toolchain.bzl", "kiln_toolchain", "target_toolchain")
load(":triples.bzl", "platform_settings")

package(default_visibility = ["//visibility:public"])

toolchain_type(name = "toolchain_type")

kiln_toolchain(
    name = "from_source",
    kiln = "//compiler/cli:kiln",
)

# A tool is normally built a second time, for the execution platform. A build that does not
# cross-compile can use the compiler that it has already built for the target.
config_setting(
    name = "reuse_target_compiler",
    define_values = {"kiln_compiler": "target"},
    values = {"platforms": "@bazel_tools//tools:host_platform"},
)

target_toolchain(
    name = "from_target",
    kiln = "//compiler/cli:kiln",
    target_settings = [":reuse_target_compiler"],
)

platform_settings(name = "platforms")

exports_files([
    "golden_header.sh",
    "model_main.cc.in",
])

c_library(
    name = "benchmark",
    srcs = ["benchmark.c"],
    hdrs = ["benchmark.h"],
    include_prefix = "kiln",
    strip_include_prefix = "/compiler/rules",
    deps = ["//runtime"],
)
