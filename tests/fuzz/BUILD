load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools:cc.bzl", "googletest", "test_library")

test_library(
    name = "targets",
    srcs = [
        "mutate_proto.cc",
        "mutate_proto.h",
        "seeds.cc",
        "seeds.h",
        "targets.cc",
    ],
    hdrs = ["targets.h"],
    data = [
        "//tests/cli:npz_files",
        "//tests/onnx:cases",
        "//tests/onnx:models",
        "//tests/ops:cases",
        "//tests/profile:version_1.profile",
        "//tests/saved_model:data",
        "//tests/stablehlo:cache.mlir",
        "//tests/stablehlo:data",
        "//tests/stablehlo:quantised.mlir",
        "//tests/tflite:cases",
        "//tests/tflite:models/model.tflite",
    ],
    deps = [
        "//compiler:model",
        "//compiler/import/checkpoint",
        "//compiler/import/numpy:npy",
        "//compiler/import/tensorflow",
        "//compiler/passes",
        "//compiler/plan",
        "//compiler/plan:schedule",
        "//compiler/profile",
        "//compiler/support:proto",
        "//proto:onnx",
        "//proto:saved_model",
        "//tests/cli:safetensors_file",
        "//tests/ops:fixture",
    ],
)

googletest(
    name = "fuzz_test",
    deps = [":targets"],
)

cc_binary(
    name = "fuzzer",
    testonly = True,
    srcs = ["fuzzer.cc"],
    copts = ["-std=c++17"],
    linkopts = ["-fsanitize=fuzzer"],
    tags = ["manual"],
    deps = [":targets"],
)
