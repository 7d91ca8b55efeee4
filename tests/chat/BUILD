load("//tools:cc.bzl", "googletest")

googletest(
    name = "sampler_test",
    deps = ["//examples/chat:sampler"],
)
