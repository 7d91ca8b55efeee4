load("//:defs.bzl", "saved_model_compile_aot", "tf_library")
load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "googletest")

package(default_testonly = True)

filegroup(
    name = "steps",
    srcs = glob(["*.mlir"]),
    visibility = ["//tests/cli:__pkg__"],
)

_MODULE = {
    "external_data": ["//tests/saved_model:data"],
    "graph": "//tests/saved_model:data/module/saved_model.pb",
}

_DEVICES = {
    "": [],
    "gpu_": [
        "--device=cuda",
        "--xla_embed_ir_in_executable",
    ],
}

[test_model(
    name = device + "chat",
    cpp_class = device.title().replace("_", "") + "Chat",
    functions = {name: name + ".mlir" for name in [
        "prefill",
        "decode",
        "peek",
    ]},
    tfcompile_flags = flags + ["--gen_program_shape"],
) for device, flags in _DEVICES.items()]

[test_model(
    name = device + "batches",
    batch_sizes = [
        8,
        1,
        32,
    ],
    config = "layer.config.pbtxt",
    cpp_class = device.title().replace("_", "") + "Batches",
    enable_profiling = True,
    graph = "layer.pbtxt",
    tfcompile_flags = flags,
) for device, flags in _DEVICES.items()]

[test_model(
    name = device + "variables",
    cpp_class = device.title().replace("_", "") + "Variables",
    functions = {
        "apply": _MODULE,
        "first": _MODULE | {"signatures": ["accumulate"]},
        "second": _MODULE | {"flags": ["--signature_def_key=accumulate"]},
    },
    tfcompile_flags = flags + ["--variables_to_feed=all"],
) for device, flags in _DEVICES.items()]

# Its own test finds the file among the runfiles.
[tf_library(
    name = device + "mapped",
    batch_sizes = [4],
    config = "layer.config.pbtxt",
    cpp_class = device.title().replace("_", "") + "Mapped",
    gen_benchmark = False,
    gen_test = not device,
    graph = "layer.pbtxt",
    out_weights = True,
    tfcompile_flags = flags,
) for device, flags in _DEVICES.items()]

test_model(
    name = "sized",
    cpp_class = "Sized",
    functions = {
        "fixed": "decode.mlir",
    } | {name: {
        "flags": [
            "--dim=length:..{}".format(bound),
            "--input_value=copies:2",
        ],
        "graph": "//tests/onnx:models/dynamic.onnx",
    } for name, bound in [
        ("brief", 2),
        ("full", 8),
    ]},
)

test_model(
    name = "sized_mapped",
    cpp_class = "SizedMapped",
    graph = "//tests/onnx:models/dynamic.onnx",
    out_weights = True,
    tfcompile_flags = [
        "--dim=length:..8",
        "--input_value=copies:2",
    ],
)

test_model(
    name = "decoder",
    cache = ["past_key_values.*:present.*"],
    cpp_class = "Decoder",
    functions = {name: {
        "flags": ["--dim=sequence_length:" + length],
        "graph": "//tests/onnx:decoders/llama.onnx",
    } for name, length in [
        ("prompt", "..4"),
        ("step", "1"),
    ]},
    tfcompile_flags = ["--dim=past_sequence_length:..16"],
)

test_model(
    name = "total",
    cpp_class = "Total",
    graph = "//tests/tflite:models/total.tflite",
    signatures = [
        "get",
        "add",
    ],
)

test_model(
    name = "counter",
    cpp_class = "Counter",
    external_data = ["//tests/saved_model:data"],
    functions = {name: {
        "config": "counter_{}.config.pbtxt".format(name),
        "graph": "counter.pbtxt",
    } for name in [
        "get",
        "step",
    ]},
    tfcompile_flags = ["--checkpoint_path=tests/saved_model/data/checkpoints/v2"],
)

saved_model_compile_aot(
    name = "signatures",
    batch_sizes = [
        1,
        2,
    ],
    cpp_class = "Signatures",
    directory = "//tests/saved_model:data/keras",
    filegroups = ["//tests/saved_model:data"],
    signature_def = [
        "serve",
        "serving_default",
    ],
)

googletest(
    name = "calls_test",
    srcs = [
        "calls_test.cc",
        "weights_file_test.cc",
    ],
    deps = [
        ":batches",
        ":chat",
        ":counter",
        ":decoder",
        ":mapped",
        ":signatures",
        ":sized",
        ":sized_mapped",
        ":total",
        ":variables",
    ],
)

googletest(
    name = "gpu_test",
    deps = [
        ":gpu_batches",
        ":gpu_chat",
        ":gpu_mapped",
        ":gpu_variables",
        "//tests/cuda:fixture",
    ],
)

googletest(
    name = "command_test",
    data = [
        "layer.config.pbtxt",
        "layer.pbtxt",
        ":steps",
        "//runtime:sources",
        "//runtime/compat:headers",
        "//tests/cli:calibration/named.npz",
        "//tests/cli:calibration/network.hlo",
        "//tests/saved_model:data",
        "//tests/tflite:models/model.tflite",
    ],
    deps = ["//tests/cli:scratch"],
)
