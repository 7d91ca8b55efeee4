load("//tools:cc.bzl", "c_library", "googletest")

package(default_visibility = [
    "//compiler:__subpackages__",
    "//tests:__subpackages__",
])

c_library(
    name = "support",
    srcs = [
        "arena.c",
        "diagnostics.c",
        "file.c",
        "map.c",
        "mapped_file.c",
        "text.c",
        "vector.c",
    ],
    hdrs = [
        "arena.h",
        "clock.h",
        "cursor.h",
        "diagnostics.h",
        "file.h",
        "integer.h",
        "map.h",
        "mapped_file.h",
        "sort.h",
        "text.h",
        "vector.h",
    ],
    linkopts = ["-pthread"],
)

c_library(
    name = "parallel",
    srcs = ["parallel.c"],
    hdrs = ["parallel.h"],
    linkopts = ["-pthread"],
    deps = [":support"],
)

c_library(
    name = "flatbuffer",
    srcs = ["flatbuffer.c"],
    hdrs = ["flatbuffer.h"],
    deps = [":support"],
)

c_library(
    name = "json",
    srcs = ["json.c"],
    hdrs = ["json.h"],
    linkopts = ["-lm"],
    deps = [
        ":support",
        "@kiln_jansson//:library",
    ],
)

googletest(
    name = "json_test",
    deps = [":json"],
)

c_library(
    name = "spelling",
    srcs = ["spelling.c"],
    hdrs = ["spelling.h"],
    deps = [":support"],
)

c_library(
    name = "text_file",
    srcs = [
        "file_kind.c",
        "text_file.c",
    ],
    hdrs = [
        "file_kind.h",
        "text_file.h",
    ],
    deps = [":support"],
)

c_library(
    name = "proto",
    srcs = [
        "proto.c",
        "proto_lexer.c",
        "proto_lexer.h",
        "proto_mapped.c",
        "proto_mapped.h",
        "proto_text.c",
    ],
    hdrs = ["proto.h"],
    deps = [
        ":spelling",
        ":support",
        ":text_file",
        "@kiln_protobuf_c//:protobuf_c",
    ],
)

googletest(
    name = "proto_test",
    deps = [
        ":proto",
        "//proto:tensorflow",
    ],
)

googletest(
    name = "mapped_file_test",
    deps = [
        ":proto",
        "//proto:tensorflow",
    ],
)
