load("//tools:cc.bzl", "googletest", "test_library")

test_library(
    name = "scratch",
    srcs = ["scratch.cc"],
    hdrs = [
        "npy_file.h",
        "scratch.h",
    ],
    data = [
        "//compiler/cli:kiln",
        "//compiler/cli:tfcompile",
    ],
    visibility = ["//tests:__subpackages__"],
)

test_library(
    name = "safetensors_file",
    hdrs = ["safetensors_file.h"],
    visibility = ["//tests/fuzz:__pkg__"],
)

googletest(
    name = "cli_test",
    srcs = [
        "calibration_test.cc",
        "compile_test.cc",
        "files_test.cc",
        "formats_test.cc",
        "mapped_graph_test.cc",
        "onnx_test.cc",
        "run_test.cc",
        "shards_test.cc",
        "tflite_test.cc",
        "two_models_test.cc",
    ],
    data = [
        "//examples/digits",
        "//examples/digits:digits.config.pbtxt",
        "//examples/digits:digits.pb",
        "//runtime:sources",
        "//runtime/compat:headers",
        "//tests/onnx:models",
        "//tests/stablehlo:data",
        "//tests/tflite:models/model.tflite",
    ] + glob(["calibration/*"]),
    deps = [
        ":scratch",
        "//proto:hlo",
    ],
)

googletest(
    name = "weight_files_test",
    data = [
        ":npz_files",
        "//tests/onnx:models",
        "//tests/saved_model:data",
        "//tests/tflite:models/model.tflite",
    ],
    deps = [
        ":safetensors_file",
        ":scratch",
        "@kiln_minizip//:library",
    ],
)

googletest(
    name = "shared_library_test",
    data = [
        "//examples/digits:digits.config.pbtxt",
        "//examples/digits:digits.pb",
        "//tests/functions:steps",
        "//tests/onnx:models",
        "//tests/saved_model:data",
        "//tests/tflite:models/model.tflite",
    ],
    linkopts = ["-ldl"],
    deps = [
        ":scratch",
        "//runtime",
        "@kiln_jansson//:library",
    ],
)

googletest(
    name = "weight_type_test",
    deps = [
        ":safetensors_file",
        ":scratch",
    ],
)

googletest(
    name = "manual_test",
    srcs = ["manual_test.cc"],
    data = [
        "//:README.md",
        "//docs:pages",
        "//examples/digits:digits.config.pbtxt",
        "//examples/digits:digits.pb",
        "//runtime:sources",
        "//runtime/compat:headers",
        "//tests/functions:steps",
        "//tests/onnx:decoders/llama.onnx",
        "//tests/onnx:models",
        "//tests/saved_model:data",
        "//tests/stablehlo:cache.mlir",
        "//tests/stablehlo:data",
        "//tests/tflite:models/model.tflite",
    ],
    deps = [
        ":safetensors_file",
        ":scratch",
    ],
)

exports_files(
    glob(["calibration/*"]),
    visibility = [
        "//tests/functions:__pkg__",
        "//tests/rules:__pkg__",
    ],
)

filegroup(
    name = "npz_files",
    srcs = glob(["weights/*.npz"]),
    visibility = ["//tests/fuzz:__pkg__"],
)
