load("//tools:cc.bzl", "googletest")

# Each release's folder has tests of its own too.
googletest(
    name = "releases_test",
    data = [
        "//tests/releases/0.1.0:files",
        "//tests/releases/0.2.0:files",
    ],
    deps = ["//tests/cli:scratch"],
)
