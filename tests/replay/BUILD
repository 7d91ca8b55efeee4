load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:cc.bzl", "TEST_OPTIONS")

cc_binary(
    name = "write_random_programs",
    testonly = True,
    srcs = ["write_random_programs.cc"],
    copts = TEST_OPTIONS,
    deps = ["//tests/codegen:random_program"],
)
