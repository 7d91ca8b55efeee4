load("@kiln//:defs.bzl", "tf_library")

tf_library(
    name = "digits",
    config = "digits.config.pbtxt",
    cpp_class = "app::Digits",
    graph = "digits.pb",
    tfcompile_tool = "@kiln_programs//:bin/tfcompile",
)

tf_library(
    name = "add",
    config = "add_with_ckpt.config.pbtxt",
    cpp_class = "app::Add",
    freeze_checkpoint = "add_with_ckpt.ckpt",
    gen_benchmark = False,
    gen_test = False,
    graph = "add_with_ckpt.pb",
    tfcompile_tool = "@kiln_programs//:bin/tfcompile",
)
