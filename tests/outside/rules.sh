# The rules' own behaviour. check-bazel reads this in a workspace that has built the compiler.
# shellcheck shell=bash

mkdir rules
cp app/digits.* "$root"/tests/tfcompile/graphs/add_with_ckpt.* rules/

# Usage: declare_model ATTRIBUTES
declare_model() {
  echo "load('@kiln//:defs.bzl', 'tf_library')"$'\n'"tf_library(name = 'm', $1)" > rules/BUILD
}
digits="graph = 'digits.pb', config = 'digits.config.pbtxt', cpp_class = 'M'"

echo "  Dependencies follow the flags"
while IFS='|' read -r attributes wanted; do
  declare_model "$digits, $attributes"
  found="$(bazel query 'labels(deps, //rules:m)' 2> /dev/null | sed 's/.*://' | sort | xargs)"
  [[ "$found" == "$wanted" ]] || fail "$attributes gives $found"
done << 'END'
tfcompile_flags = None|xla_compiled_cpu_function
tfcompile_flags = '--gen_program_shape=false'|xla_compiled_cpu_function
tfcompile_flags = select({'//conditions:default': '--target_cpu=x86-64'})|xla_compiled_cpu_function
tfcompile_flags = ['--gen_program_shape']|xla_compiled_cpu_function xla_data_proto
enable_xla_hlo_profiling = True|hlo_profile_printer xla_compiled_cpu_function
xla_flags = '--xla_hlo_profile'|hlo_profile_printer xla_compiled_cpu_function
enable_profiling = True, tfcompile_flags = select({'//conditions:default': ['--gen_program_shape']})|hlo_profile_printer xla_compiled_cpu_function xla_data_proto
END

echo "  Wrong attributes fail when the package loads"
while IFS='|' read -r attributes advice; do
  declare_model "$attributes"
  expect_refusal "$advice" bazel query //rules:all
done << END
graph = 'digits.pb', config = 'digits.config.pbtxt'|needs cpp_class
graph = 'digits.pb', config = 'digits.config.pbtxt', cpp_class = 'a b'|such as "my::Model"
graph = 'digits.pb', cpp_class = 'M'|needs config
graph = 'f.mlir', config = 'digits.config.pbtxt', cpp_class = 'M'|remove config
$digits, functions = {'a': 'f.mlir'}|either graph or functions
cpp_class = 'M', functions = {'a b': 'f.mlir'}|a C identifier
cpp_class = 'M', functions = {'a': {'graph': 'f.mlir', 'flag': []}}|the keys are
$digits, batch_sizes = '1,8'|a list of integers
$digits, weight_type = 'f8'|weight_type must be
$digits, freeze_saver = 'saver'|needs freeze_checkpoint
$digits, tfcompile_flags = {}|a string, a list or a select
$digits, xla_flags = ['--xla_hlo_profile']|one string
$digits, mlir_components = 'Bridge,All'|"None" or "Bridge"
$digits, golden_header = '//other:m.h'|a file in this package
$digits, gen_tests = False|did you mean 'gen_test'
END

echo "  Flags stay text"
declare_model "$digits, tfcompile_flags = select({'//conditions:default': ['--entry_point=it\\'s \$(a) \`b\`']})"
expect_refusal "entry_point=it's \\\$\\(a\\) \`b\`: it must be" bazel build //rules:gen_m

echo "  libdevice is an input of a model for a GPU"
printf 'HloModule m\nENTRY e {\n x = f64[9] parameter(0)\n ROOT y = f64[9] sine(x)\n}' > rules/sine.hlo
sine="graph = 'sine.hlo', cpp_class = 'M', tfcompile_flags = '--device=cuda'"
mkdir -p toolkit/nvvm/libdevice && echo text > toolkit/nvvm/libdevice/libdevice.10.bc
declare_model "$sine"
expect_refusal "external/[^ ]*/libdevice.10.bc: it is not libdevice" bazel build "--repo_env=CUDA_HOME=$PWD/toolkit" //rules:gen_m
declare_model "$sine, cuda_libdevice = ':absent'" && echo "filegroup(name = 'absent')" >> rules/BUILD
expect_refusal "libdevice.10.bc, which was not found" bazel build //rules:gen_m
declare_model "$digits, device = 'cuda', cuda_libdevice = ':absent'" && echo "filegroup(name = 'absent')" >> rules/BUILD
expect "" bazel build //rules:gen_m

echo "  The platform picks the triple, and target_triple overrides it"
declare_model "$digits"
expect "" bazel build --platforms=@kiln//platforms:macos_arm64 //rules:gen_m
expect "Mach-O arm64" llvm-readobj-22 --file-headers bazel-bin/rules/m_tfcompile_function.o
declare_model "$digits, target_triple = 'riscv64-linux-gnu'"
expect "" bazel build --platforms=@kiln//platforms:macos_arm64 //rules:gen_m
expect "littleriscv" llvm-readobj-22 --file-headers bazel-bin/rules/m_tfcompile_function.o

echo "  A golden header follows the interface alone"
golden="golden_header = 'm.h.golden'"
test_golden=(bazel test --test_output=errors //rules:m_golden_test)
declare_model "$digits, $golden"
expect_refusal "bazel run //rules:m_golden_test.update" "${test_golden[@]}"
expect "Wrote rules/m.h.golden" bazel run //rules:m_golden_test.update
declare_model "$digits, $golden, target_triple = 'thumbv7em-none-eabihf', tfcompile_flags = '--memory_limit=99999'"
expect PASSED "${test_golden[@]}"
sed -i 's/\bname: "image"/name: "picture"/' rules/digits.config.pbtxt
expect_refusal '^\+.*arg_picture' "${test_golden[@]}"

echo "  Freezing, and the session module"
declare_model "graph = 'add_with_ckpt.pb', config = 'add_with_ckpt.config.pbtxt', cpp_class = 'M', freeze_checkpoint = 'add_with_ckpt.ckpt'"
expect "" bazel build //rules:{freeze_m,gen_out_nodes_freeze_m,m_session_module,gen_m}
[[ "$(< bazel-bin/rules/out_nodes_freeze_m)" == add && -s bazel-bin/rules/m_session_module.pb ]] || fail "a file is missing"
cp bazel-bin/rules/freeze_m.pb rules/frozen.pb
with_checkpoint="$(sha256sum < bazel-bin/rules/m_tfcompile_function.o)"
declare_model "graph = 'frozen.pb', config = 'add_with_ckpt.config.pbtxt', cpp_class = 'M'"
expect "" bazel build //rules:gen_m
[[ "$(sha256sum < bazel-bin/rules/m_tfcompile_function.o)" == "$with_checkpoint" ]] || fail "the frozen graph is another model"
