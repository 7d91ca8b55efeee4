load("//tools:cc.bzl", "c_library", "googletest")

package(default_visibility = ["//visibility:public"])

# Users include these headers as kiln/NAME.h.
c_library(
    name = "abi",
    hdrs = ["abi.h"],
    include_prefix = "kiln",
    strip_include_prefix = "/runtime",
)

c_library(
    name = "runtime",
    srcs = [
        "batch.c",
        "device.h",
        "layout.h",
        "runtime.c",
    ],
    hdrs = [
        "abi.h",
        "runtime.h",
    ],
    copts = select({
        "@platforms//os:none": ["-Os"],  # Flash is scarce, and a run spends no time here.
        "//conditions:default": [],
    }),
    include_prefix = "kiln",
    linkopts = select({
        "@platforms//os:windows": [],
        "//conditions:default": ["-lm"],  # Compiled models call it.
    }),
    local_defines = select({
        "@platforms//os:none": ["KILN_NO_HEAP"],
        "//conditions:default": [],
    }),
    strip_include_prefix = "/runtime",
)

c_library(
    name = "weights_file",
    srcs = ["weights_file.c"],
    hdrs = [
        "abi.h",
        "runtime.h",
        "weights_file.h",
    ],
    include_prefix = "kiln",
    strip_include_prefix = "/runtime",
    deps = [":runtime"],
)

c_library(
    name = "thread_pool",
    srcs = ["thread_pool.c"],
    hdrs = [
        "abi.h",
        "runtime.h",
        "thread_pool.h",
    ],
    include_prefix = "kiln",
    linkopts = ["-pthread"],
    strip_include_prefix = "/runtime",
    deps = [":runtime"],
)

c_library(
    name = "sanitised_thread_pool",
    testonly = True,
    srcs = ["thread_pool.c"],
    hdrs = [
        "abi.h",
        "runtime.h",
        "thread_pool.h",
    ],
    copts = ["-fsanitize=thread"],
    include_prefix = "kiln",
    strip_include_prefix = "/runtime",
    tags = ["thread_sanitiser"],
    visibility = ["//tests/threads:__pkg__"],
    deps = [":runtime"],
)

exports_files(["thread_pool_test.cc"])

c_library(
    name = "wire",
    srcs = ["wire.c"],
    hdrs = [
        "abi.h",
        "wire.h",
    ],
    include_prefix = "kiln",
    strip_include_prefix = "/runtime",
)

c_library(
    name = "profile",
    srcs = glob(["profile/*"]),
    hdrs = [
        "abi.h",
        "profile.h",
        "runtime.h",
    ],
    include_prefix = "kiln",
    strip_include_prefix = "/runtime",
    deps = [
        ":runtime",
        ":wire",
    ],
)

# `kiln profile` reads saved profiles and writes its other formats from the same tables.
c_library(
    name = "profile_internals",
    hdrs = [
        "profile/file.h",
        "profile/table.h",
    ],
    visibility = [
        "//compiler/profile:__pkg__",
        "//tests:__subpackages__",
    ],
    deps = [":profile"],
)

c_library(
    name = "cuda",
    srcs = glob(["cuda/*"]) + [
        "device.h",
        "layout.h",
    ],
    hdrs = [
        "abi.h",
        "cuda.h",
        "runtime.h",
    ],
    include_prefix = "kiln",
    linkopts = [
        "-ldl",
        "-pthread",
    ],
    strip_include_prefix = "/runtime",
    deps = [
        ":profile",
        ":runtime",
    ],
)

# The compiler writes the program, and tests stand in for the libraries.
c_library(
    name = "cuda_internals",
    hdrs = [
        "cuda/api.h",
        "cuda/program.h",
    ],
    visibility = [
        "//compiler:__subpackages__",
        "//tests:__subpackages__",
    ],
)

filegroup(
    name = "sources",
    srcs = glob([
        "*.c",
        "*.h",
        "cuda/*",
        "profile/*",
    ]),
)

# The whole runtime as one archive, for tools/install.
c_library(
    name = "kiln",
    srcs = [":sources"],
    copts = ["-fPIC"],
    visibility = ["//tests/cross:__pkg__"],
)

# The compiler holds this archive, and links it into each shared library. So whatever the build's
# own options are, it may call nothing but the functions in compiler/link/imports.c.
c_library(
    name = "library",
    srcs = [
        "abi.h",
        "device.h",
        "layout.h",
        "library/library.c",
        "runtime.c",
        "runtime.h",
        "thread_pool.c",
        "thread_pool.h",
    ],
    copts = [
        "-O2",
        "-g0",
        "-fPIC",
        "-fno-lto",
        "-fno-profile-arcs",
        "-fno-sanitize=all",
        "-fno-stack-protector",
        "-U_FORTIFY_SOURCE",
    ] + select({
        "@platforms//cpu:aarch64": ["-mno-outline-atomics"],
        "//conditions:default": [],
    }),
    visibility = [
        "//compiler/link:__pkg__",
        "//tests/cross:__pkg__",
    ],
)

googletest(
    name = "runtime_test",
    deps = [
        ":runtime",
        ":wire",
    ],
)

googletest(
    name = "thread_pool_test",
    deps = [":thread_pool"],
)
