"""The tf_library macro."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load(":compiler_step.bzl", "compiler_step", "file_flags", "parallelism", "quote", "quoted_flags")
load(":golden_header.bzl", "golden_header_test")
load(":model_inputs.bzl", "check", "check_graph", "function_flags", "input_flags")
load(":model_library.bzl", "as_identifier", "check_cpp_class", "may_be_for_cuda", "model_library")
load(":triples.bzl", "target_llvm_triple")

_MAIN = Label("//compiler/rules:model_main.cc.in")
_LIBDEVICE = Label("@kiln_cuda//:libdevice")
_BENCHMARK = Label("//compiler/rules:benchmark")
_WEIGHTS_FILE = Label("//runtime:weights_file")

def _check_inputs(name, graph, functions, config, freeze_checkpoint, freeze_saver):
    if functions:
        check(name, not graph, "give either graph or functions")
        check(name, not freeze_checkpoint, "freeze_checkpoint is for one graph; freeze each function's first")
    else:
        check_graph(name, graph, config)
    check(name, freeze_checkpoint or not freeze_saver, "freeze_saver needs freeze_checkpoint too")
    check(name, config or not freeze_checkpoint, "freeze_checkpoint is for a GraphDef with a config")

def _check_mlir_components(name, components):
    names = components.split(",") if type(components) == "string" else [components]
    is_known = all([each in [None, "", "None", "Bridge", "HloLowering"] for each in names])
    check(name, is_known, 'mlir_components must be "HloLowering", "None" or "Bridge", or several with commas')

def _without_repeats(labels):
    return {native.package_relative_label(label): None for label in labels if label}.keys()

def _user_flags(name, flags, common):
    """Returns the flags as a part of a command, and the step's toolchains."""
    check(name, type(flags) in ["NoneType", "string", "list", "tuple", "select"], "tfcompile_flags must be a string, a list or a select()")
    if type(flags) in ["list", "tuple"]:
        check(name, all([type(flag) == "string" for flag in flags]), "each of tfcompile_flags must be a string")
        return " ".join([quote(flag) for flag in flags]), []

    # Only its text shows whether a select() has lists or strings.
    text = repr(flags).replace('\\"', "")
    if type(flags) == "select" and ('": [' in text or '"): [' in text):
        quoted_flags(name = name + "_tfcompile_flags", flags = flags, **common)
        return "$(KILN_FLAGS)", [name + "_tfcompile_flags"]
    return flags or "", []

def _device_flags(name, device, cuda_arch, cuda_tf32):
    check(name, device in [None, "cpu", "cuda"], 'device must be "cpu" or "cuda"; to select() it, use tfcompile_flags')
    check(name, type(cuda_arch) in ["NoneType", "string"], 'cuda_arch must be one string, such as "sm_90"')
    check(name, device == "cuda" or not (cuda_arch or cuda_tf32), 'cuda_arch and cuda_tf32 need device = "cuda"')
    flags = {"cuda_arch": cuda_arch, "cuda_tf32": cuda_tf32 and "true", "device": device}
    return ["--{}={}".format(flag, value) for flag, value in flags.items() if value]

def _triple_flag(target_triple, tfcompile_flags):
    if type(target_triple) == "string":
        return quote("--target_triple=" + target_triple) + " "
    if not target_triple and type(tfcompile_flags) != "select" and "--target_triple" in repr(tfcompile_flags):
        return ""  # The platform may be one that has no triple.
    return "--target_triple=" + (target_triple or target_llvm_triple()) + " "

def _compile_command(tfcompile_tool):
    return "" if tfcompile_tool else "compile "

def _declare_freezing(name, tool, inputs, common):
    """The library needs neither file. They are for other rules."""
    fetches = "out_nodes_freeze_" + name
    arguments = _compile_command(tool) + file_flags({"config": inputs["config"]}) + " --dump_fetch_nodes > '$@'"
    compiler_step("gen_" + fetches, tool, arguments, [inputs["config"]], [fetches], **common)
    graph = "freeze_{}.pb".format(name)
    arguments = "freeze " + file_flags(inputs | {"out_graph": graph})

    # The tfcompile in the binary package of 0.1.0 freezes only under its other name.
    compiler_step("freeze_" + name, tool, arguments, inputs.values(), [graph], "exec -a kiln", **(common | {"tags": common["tags"] + ["manual"]}))

def _declare_program(rule, kind, seconds, name, cpp_class, weights_file, common):
    target = "{}_{}".format(name, kind)
    defines = [
        '#include "{}.h"'.format("/".join([part for part in [native.package_name(), name] if part])),
        "using CompiledModel = ::{};".format(cpp_class.removeprefix("::")),
        "constexpr double kDefaultSeconds = {};".format(seconds),
    ]
    if weights_file:
        # A test runs in the main repository's runfiles, and the others' are beside them.
        repository = native.package_relative_label(name).workspace_name
        parts = [repository and "../" + repository, native.package_name(), weights_file]
        defines.append('#define KILN_WEIGHTS_FILE "{}"'.format("/".join([part for part in parts if part])))
    native.genrule(
        name = "gen_" + target,
        srcs = [_MAIN],
        outs = [target + ".cc"],
        cmd = "(printf '%s\\n' {}; cat '$<') > '$@'".format(" ".join([quote(line) for line in defines])),
        **common
    )
    rule(name = target, srcs = [target + ".cc"], deps = [name, _BENCHMARK], **common)

def tf_library(
        name,
        graph = None,
        config = None,
        debug_info = None,
        freeze_checkpoint = None,
        freeze_saver = None,
        cpp_class = None,
        gen_test = True,
        gen_benchmark = True,
        gen_compiler_log = False,
        visibility = None,
        testonly = None,
        tfcompile_flags = None,
        tfcompile_tool = None,
        include_standard_runtime_deps = True,  # buildifier: disable=unused-variable
        enable_xla_hlo_profiling = False,
        enable_tracemes = False,  # buildifier: disable=unused-variable
        mlir_components = "None",
        deps = None,
        tags = [],
        copts = [],
        xla_flags = None,
        enable_profiling = False,
        golden_header = None,
        target_triple = None,
        target_compatible_with = None,
        device = None,
        cuda_arch = None,
        cuda_tf32 = False,
        jobs = None,
        external_data = None,
        compute_type = None,
        calibration = None,
        cuda_libdevice = None,
        functions = None,
        signatures = None,
        batch_sizes = None,
        weights = None,
        weight_type = None,
        cache = None,
        out_weights = False):
    """Compiles a graph into a cc_library with the header `<name>.h`.

    Args:
      name: The library's name. `gen_<name>` is the step that runs the compiler.
      graph: An ONNX model (.onnx), a TFLite model (.tflite), a GraphDef (.pb or .pbtxt), StableHLO (.mlirbc, .jax or .mlir) or HLO text (.hlo).
      config: A tf2xla Config (.pb or .pbtxt). Only a GraphDef has one.
      debug_info: Accepted, and not read.
      freeze_checkpoint: A checkpoint whose variables become constants: its one file, or a
        filegroup of its files.
      freeze_saver: The SaverDef that goes with it.
      cpp_class: The generated class, such as `my::Model`. C functions start with `my_Model_`.
      gen_test: Declares `<name>_test`, which runs the model on zeros.
      gen_benchmark: Declares `<name>_benchmark`, which times that.
      gen_compiler_log: Writes the compiler's warnings to `<name>_compiler.log`.
      visibility: Of every target.
      testonly: Of every target.
      tfcompile_flags: More flags, which override the macro's: a list, or a string for the shell to
        split, or a select() of either.
      tfcompile_tool: A `tfcompile` program of kiln's, in place of the toolchain's compiler.
      include_standard_runtime_deps: No effect: the object holds its own kernels.
      enable_xla_hlo_profiling: Makes the code count cycles for each instruction.
      enable_tracemes: No effect.
      mlir_components: "None", "Bridge" or "HloLowering", which mean the same.
      deps: More dependencies of the library.
      tags: Of every target.
      copts: Of the library.
      xla_flags: The value of XLA_FLAGS for the compiler.
      enable_profiling: The same as enable_xla_hlo_profiling.
      golden_header: A file in this package. Declares `<name>_golden_test`, which compares the header
        with it, and `<name>_golden_test.update`, which rewrites it.
      target_triple: An LLVM triple, in place of the target platform's.
      target_compatible_with: Of every target.
      device: "cpu", the default, or "cuda".
      cuda_arch: The oldest GPU that is to run it, such as "sm_90".
      cuda_tf32: Lets a GPU round the operands of f32 dots and convolutions to TF32.
      jobs: The CPUs that compiling uses and declares: 1, 2, 4, 8 or 16. The default is 2.
      external_data: The files that hold an ONNX model's weights. The default is the source files
        beside `graph` that are named as exporters name them: `<graph>.data` and `<graph>_data*`.
      compute_type: "f32", the default; "bf16", in which dots and convolutions then multiply; or "int8", which quantises the model.
      calibration: For int8, a .npz file of sample inputs. Without one, activations are quantised as the model runs.
      cuda_libdevice: NVIDIA's libdevice.10.bc, in place of the host's CUDA Toolkit's.
      functions: In place of `graph`, a dictionary from each function's name to its graph, which may
        be a SavedModel's saved_model.pb. The value may also be a dictionary with the keys graph, config,
        external_data, calibration, signatures, batch_sizes, weights, cache and flags.
      signatures: A list of a TFLite model's signatures, of which each becomes a function.
      batch_sizes: A list of sizes, of which each becomes a function.
      weights: Files (.safetensors, .npz, or an index whose shards are in external_data) whose tensors
        take the place of arguments.
      weight_type: "f16", "bf16", "int8" or "int4", to which large weights are narrowed.
      cache: A list of ONNX inputs that outputs update in place, such as "past.*:present.*".
      out_weights: Writes the weights to `<name>.weights`, which is the library's data, for the program to map.
    """
    check_cpp_class("tf_library", name, cpp_class)
    _check_inputs(name, graph, functions, config, freeze_checkpoint, freeze_saver)
    _check_mlir_components(name, mlir_components)
    check(name, type(xla_flags) in ["NoneType", "string"], "xla_flags must be one string")
    check(name, type(target_triple) in ["NoneType", "string", "select"], "target_triple must be a string or a select()")
    check(name, compute_type in [None, "f32", "bf16", "int8"], 'compute_type must be "f32", "bf16" or "int8"')
    check(name, weight_type in [None, "f16", "bf16", "int8", "int4"], 'weight_type must be "f16", "bf16", "int8" or "int4"')
    check(name, type(out_weights) == "bool", "out_weights must be True or False; the file is {}.weights".format(name))
    profiling = enable_xla_hlo_profiling or enable_profiling
    check(name, "select" not in [type(flag) for flag in [profiling, cuda_tf32, gen_test, gen_benchmark, gen_compiler_log]], "a switch cannot be a select(): put --xla_hlo_profile in tfcompile_flags")

    common = {"tags": tags or [], "target_compatible_with": target_compatible_with, "testonly": testonly, "visibility": visibility}
    inputs = {"graph": graph, "config": config, "checkpoint_path": freeze_checkpoint, "freeze_saver": freeze_saver}
    objects = {
        "out_function_object": name + "_tfcompile_function.o",
        "out_metadata_object": name + "_tfcompile_metadata.o",
        "out_constant_buffers_object": name + "_tfcompile_constant_buffers.o",
    }
    weights_file = name + ".weights" if out_weights else None
    outputs = {"out_header": name + ".h"} | objects | ({"out_weights": weights_file} if out_weights else {})
    own_flags = [
        "--cpp_class=" + cpp_class,
        "--entry_point=" + as_identifier("__xla_{}__{}".format(native.package_name(), name)),
    ] + (["--xla_hlo_profile"] if profiling else []) + _device_flags(name, device, cuda_arch, cuda_tf32)
    own_flags += ["--{}={}".format(*flag) for flag in {"compute_type": compute_type, "weight_type": weight_type}.items() if flag[1]]
    user_flags, toolchains = _user_flags(name, tfcompile_flags, common)
    common_flags, common_srcs = input_flags(name, {
        "batch_sizes": batch_sizes,
        "cache": cache,
        "calibration": calibration,
        "external_data": external_data,
        "graph": graph,
        "signatures": signatures,
        "weights": weights,
    })

    # They come last, so that the user's input flags apply to every function.
    last_flags, function_srcs = function_flags(name, functions or {}, config)
    flags = _compile_command(tfcompile_tool) + " ".join([file_flags(inputs | {"debug_info": debug_info}), common_flags] + [quote(flag) for flag in own_flags]) + " "
    cpus, jobs_flag = parallelism(name, tfcompile_tool, jobs)
    flags += jobs_flag + _triple_flag(target_triple, tfcompile_flags)
    all_flags = repr([own_flags, tfcompile_flags, xla_flags])
    libdevice = cuda_libdevice or (_LIBDEVICE if may_be_for_cuda(all_flags) else None)
    if libdevice:
        flags += "'--cuda_libdevice=$(LIBDEVICE)' "
    step = common | {
        "before": "XLA_FLAGS=" + quote(xla_flags or ""),
        "cpus": cpus,
        "libdevice": libdevice,
        "srcs": _without_repeats(inputs.values() + [debug_info] + common_srcs + function_srcs),
        "tool": tfcompile_tool,
        "toolchains": toolchains,
    }

    log = name + "_compiler.log" if gen_compiler_log else None
    logging = " 2> '$(execpath {0})' || {{ cat '$(execpath {0})' >&2; exit 1; }}".format(log) if log else ""
    compiler_step(
        name = "gen_" + name,
        arguments = flags + file_flags(outputs) + " " + user_flags + last_flags + logging,
        outs = outputs.values() + [log],
        message = "Compiling the model",
        **step
    )
    native.filegroup(name = "gen_{}_object_files".format(name), srcs = objects.values(), **common)
    model_library(
        name = name,
        objects = [objects["out_function_object"], objects["out_metadata_object"]],
        all_flags = all_flags,
        copts = copts,
        data = [weights_file] if out_weights else [],
        deps = (deps or []) + ([_WEIGHTS_FILE] if out_weights else []),
        **common
    )

    # A step of its own, and not in `...`, since it is as large as the model and XLA lacks some ops.
    discarded = " ".join(["--{}=/dev/null".format(flag) for flag in outputs])
    compiler_step(
        name = name + "_session_module",
        arguments = flags + discarded + " --out_session_module='$@' " + user_flags + last_flags,
        outs = [name + "_session_module.pb"],
        **(step | {"tags": common["tags"] + ["manual"]})
    )
    if freeze_checkpoint:
        _declare_freezing(name, tfcompile_tool, inputs, common)
    if gen_test:
        _declare_program(cc_test, "test", 0, name, cpp_class, weights_file, common)
    if gen_benchmark:
        _declare_program(cc_binary, "benchmark", 3, name, cpp_class, weights_file, common)
    if golden_header:
        golden_header_test(name = name + "_golden_test", header = name + ".h", golden = golden_header, **common)
