load("//tests:models.bzl", "test_model")
load("//tools:cc.bzl", "c_library", "googletest")

package(default_testonly = True)

exports_files(
    glob(["graphs/*"]),
    visibility = ["//tests/cuda:__pkg__"],
)

PLAIN_TWINS = {
    "cond": "CondComp",
    "matmul": "foo::bar::MatMulComp",
    "matmul_with_constant": "foo::bar::MatMulWithConstantComp",
    "random_uniform": "RandomUniformComp",
    "scatter": "ScatterComp",
    "splits": "SplitsComp",
    "top_k": "TopKComp",
    "variable": "VariableComp",
    "variable_readonly": "VariableReadonlyComp",
    "variable_sequential_updates": "VariableSequentialUpdatesComp",
}

[test_model(
    name = name,
    config = "graphs/{}.config.pbtxt".format(name),
    cpp_class = cpp_class,
    graph = "graphs/{}.pb".format(name),
) for name, cpp_class in PLAIN_TWINS.items()]

test_model(
    name = "add",
    config = "graphs/add.config.pbtxt",
    cpp_class = "AddComp",
    graph = "graphs/add.pb",
    include_standard_runtime_deps = False,
)

test_model(
    name = "add_with_ckpt",
    config = "graphs/add_with_ckpt.config.pbtxt",
    cpp_class = "AddWithCkptComp",
    freeze_checkpoint = "graphs/add_with_ckpt.ckpt",
    graph = "graphs/add_with_ckpt.pb",
)

test_model(
    name = "add_with_ckpt_saver",
    config = "graphs/add_with_ckpt_saver.config.pbtxt",
    cpp_class = "AddWithCkptSaverComp",
    freeze_checkpoint = "graphs/add_with_ckpt_saver.ckpt",
    freeze_saver = "graphs/add_with_ckpt_saver.saver",
    graph = "graphs/add_with_ckpt_saver.pb",
)

test_model(
    name = "assert_eq",
    config = "graphs/assert_eq.config.pbtxt",
    cpp_class = "AssertComp",
    gen_compiler_log = True,
    graph = "graphs/assert_eq.pb",
)

test_model(
    name = "function",
    config = "graphs/function.config.pbtxt",
    cpp_class = "FunctionComp",
    graph = "graphs/function.pb",
    tfcompile_flags = ["--xla_any=it's $(text) $(location text)"],
    xla_flags = "--xla_cpu_enable_fast_math=true --xla_any='$text",
)

test_model(
    name = "gather",
    config = "graphs/gather.config.pbtxt",
    cpp_class = "GatherComp",
    graph = "graphs/gather.pb",
    tfcompile_flags = select({"//conditions:default": "--gen_program_shape"}),
)

test_model(
    name = "matmul_and_add",
    config = "graphs/matmul_and_add.config.pbtxt",
    cpp_class = "::foo::bar::MatMulAndAddComp",
    graph = "graphs/matmul_and_add.pb",
    mlir_components = "HloLowering",
    tfcompile_flags = "--gen_name_to_index --gen_program_shape --mlir_components=HloLowering",
)

c_library(
    name = "c_user",
    srcs = ["c_user.c"],
    hdrs = ["c_user.h"],
    deps = [
        ":matmul_and_add",
        ":variable_sequential_updates",
    ],
)

googletest(
    name = "tfcompile_test",
    deps = [
        ":add",
        ":add_with_ckpt",
        ":add_with_ckpt_saver",
        ":assert_eq",
        ":c_user",
        ":function",
        ":gather",
        ":matmul_and_add",
    ] + PLAIN_TWINS.keys(),
)
