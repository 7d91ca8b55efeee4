load(":c_proto.bzl", "c_proto_library")

package(default_visibility = [
    "//compiler:__subpackages__",
    "//tests:__subpackages__",
])

c_proto_library(
    name = "tensorflow",
    srcs = [
        "graph.proto",
        "tensor.proto",
        "tf2xla.proto",
    ],
)

c_proto_library(
    name = "saved_model",
    srcs = [
        "checkpoint.proto",
        "saved_model.proto",
    ],
    imports = [
        "graph.proto",
        "tensor.proto",
    ],
    deps = [":tensorflow"],
)

c_proto_library(
    name = "dimension_numbers",
    srcs = ["dimension_numbers.proto"],
)

c_proto_library(
    name = "xla_data",
    srcs = ["xla_data.proto"],
)

c_proto_library(
    name = "hlo_profile_printer_data",
    srcs = ["hlo_profile_printer_data.proto"],
)

c_proto_library(
    name = "hlo",
    srcs = ["hlo.proto"],
    imports = [
        "dimension_numbers.proto",
        "xla_data.proto",
    ],
    deps = [
        ":dimension_numbers",
        ":xla_data",
    ],
)

c_proto_library(
    name = "onnx",
    srcs = ["onnx.proto"],
)
