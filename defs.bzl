"""kiln's Bazel rules. docs/bazel.md describes them.

    load("@kiln//:defs.bzl", "tf_library")

    tf_library(
        name = "model",
        graph = "model.pb",
        config = "model.config.pbtxt",
        cpp_class = "my::Model",
    )

`:model` is a cc_library whose header, model.h, serves C and C++. `kiln_library` is the same macro.
"""

load("//compiler/rules:golden_header.bzl", _golden_header_test = "golden_header_test")
load("//compiler/rules:saved_model_compile_aot.bzl", _saved_model_compile_aot = "saved_model_compile_aot")
load("//compiler/rules:tf_library.bzl", _tf_library = "tf_library")
load("//compiler/rules:toolchain.bzl", _kiln_toolchain = "kiln_toolchain")
load("//compiler/rules:triples.bzl", _target_llvm_triple = "target_llvm_triple")

golden_header_test = _golden_header_test
kiln_library = _tf_library
kiln_toolchain = _kiln_toolchain
saved_model_compile_aot = _saved_model_compile_aot
target_llvm_triple = _target_llvm_triple
tf_library = _tf_library
