# These need toolchains/install, so they are not in `...`: .ci/run names them.
load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "c_binary", "googletest")
load(":for_platform.bzl", "for_platform")

package(default_testonly = True)

MANUAL = ["manual"]

test_model(
    name = "mixed",
    cpp_class = "Mixed",
    graph = "mixed.mlir",
    tags = MANUAL,
)

test_model(
    name = "profiled",
    config = "//examples/digits:digits.config.pbtxt",
    cpp_class = "Profiled",
    enable_profiling = True,
    graph = "//examples/digits:digits.pb",
    tags = MANUAL,
)

c_binary(
    name = "run_mixed",
    srcs = ["run_mixed.c"],
    tags = MANUAL,
    deps = [":mixed"],
)

c_binary(
    name = "run_profiled",
    srcs = ["run_profiled.c"],
    tags = MANUAL,
    deps = [":profiled"],
)

c_binary(
    name = "write_library",
    srcs = ["write_library.c"],
    tags = MANUAL,
    deps = [
        "//compiler:compile",
        "//compiler/artifacts:shared_library",
    ],
)

OBJECTS = [
    "mixed_tfcompile_function.o",
    "mixed_tfcompile_metadata.o",
]

PROGRAMS = OBJECTS + [
    ":run_mixed",
    "//examples/digits",
]

FILES = {
    "android_arm64": OBJECTS,
    "cortex_m4": OBJECTS + [
        "//examples/firmware",
        "//examples/firmware:quantised",
    ],
    "ios_arm64": OBJECTS,
    "ios_sim_arm64": OBJECTS,
    "linux_aarch64": PROGRAMS + [
        ":run_profiled",
        "//runtime:kiln",
        "//runtime:library",
    ],
    "linux_armv7": PROGRAMS + [":run_profiled"],
    "linux_riscv64": PROGRAMS + [":run_profiled"],
    "macos_arm64": OBJECTS,
    "wasi_wasm32": PROGRAMS,
    "windows_x86_64": OBJECTS,
}

[for_platform(
    name = platform,
    srcs = files,
    platform = "//platforms:" + platform,
    tags = MANUAL,
) for platform, files in FILES.items()]

googletest(
    name = "cross_test",
    data = PROGRAMS + FILES.keys() + [
        "blocks.hlo",
        "mixed.mlir",
        "narrow.hlo",
        "quantised.hlo",
        "run_library.c",
        "run_quantised.c",
        "run_wasi.mjs",
        ":write_library",
        "//examples/digits:held_out.txt",
        "//examples/firmware:board",
        "//runtime:sources",
    ],
    tags = MANUAL,
    deps = ["//tests/cli:scratch"],
)
