"""The tf_library macro."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_test")
load(":compiler_step.bzl", "KILN", "TFCOMPILE", "compiler_step", "file_flags", "parallelism", "quote", "quoted_flags")
load(":golden_header.bzl", "golden_header_test")
load(":model_library.bzl", "as_identifier", "check_cpp_class", "may_be_for_cuda", "model_library")
load(":triples.bzl", "target_llvm_triple")

_MAIN = Label("//compiler/rules:model_main.cc.in")
_LIBDEVICE = Label("@kiln_cuda//:libdevice")
_BENCHMARK = Label("//compiler/rules:benchmark")

def _check(name, is_right, advice):
    if not is_right:
        fail('tf_library "{}": {}'.format(name, advice))

def _check_inputs(name, graph, config, freeze_checkpoint, freeze_saver):
    _check(name, type(graph) in ["string", "Label"], "graph must be one label")
    is_text = str(graph).lower().endswith((".mlir", ".hlo", ".onnx", ".tflite"))
    _check(name, not (is_text and config), "this graph has its own interface: remove config")
    _check(name, config or not str(graph).lower().endswith((".pb", ".pbtxt")), "a GraphDef needs config, which names its feeds and fetches")
    _check(name, freeze_checkpoint or not freeze_saver, "freeze_saver needs freeze_checkpoint too")
    _check(name, config or not freeze_checkpoint, "freeze_checkpoint is for a GraphDef with a config")

def _external_data(name, graph, files):
    _check(name, type(files) in ["NoneType", "list", "tuple"], "external_data must be a list of labels")
    if files != None:
        return list(files)
    path = str(graph).removeprefix(":")
    if not path.lower().endswith(".onnx") or path.startswith(("//", "@")):
        return []
    return native.glob([path + ".data", path + "_data*"], allow_empty = True)

def _user_flags(name, flags, common):
    """Returns the flags as a part of a command, and the step's toolchains."""
    _check(name, type(flags) in ["NoneType", "string", "list", "tuple", "select"], "tfcompile_flags must be a string, a list or a select()")
    if type(flags) in ["list", "tuple"]:
        _check(name, all([type(flag) == "string" for flag in flags]), "each of tfcompile_flags must be a string")
        return " ".join([quote(flag) for flag in flags]), []

    # Only its text shows whether a select() has lists or strings.
    text = repr(flags).replace('\\"', "")
    if type(flags) == "select" and ('": [' in text or '"): [' in text):
        quoted_flags(name = name + "_tfcompile_flags", flags = flags, **common)
        return "$(KILN_FLAGS)", [name + "_tfcompile_flags"]
    return flags or "", []

def _device_flags(name, device, cuda_arch, cuda_tf32):
    _check(name, device in [None, "cpu", "cuda"], 'device must be "cpu" or "cuda"; to select() it, use tfcompile_flags')
    _check(name, type(cuda_arch) in ["NoneType", "string"], 'cuda_arch must be one string, such as "sm_90"')
    _check(name, device == "cuda" or not (cuda_arch or cuda_tf32), 'cuda_arch and cuda_tf32 need device = "cuda"')
    flags = {"cuda_arch": cuda_arch, "cuda_tf32": cuda_tf32 and "true", "device": device}
    return ["--{}={}".format(flag, value) for flag, value in flags.items() if value]

def _triple_flag(target_triple, tfcompile_flags):
    if type(target_triple) == "string":
        return quote("--target_triple=" + target_triple) + " "
    if not target_triple and type(tfcompile_flags) != "select" and "--target_triple" in repr(tfcompile_flags):
        return ""  # The platform may be one that has no triple.
    return "--target_triple=" + (target_triple or target_llvm_triple()) + " "

def _declare_freezing(name, tool, inputs, common):
    """The library needs neither file. They are for other rules."""
    fetches = "out_nodes_freeze_" + name
    arguments = file_flags({"config": inputs["config"]}) + " --dump_fetch_nodes > '$@'"
    compiler_step("gen_" + fetches, tool, arguments, [inputs["config"]], [fetches], **common)
    graph = "freeze_{}.pb".format(name)
    arguments = "freeze " + file_flags(inputs | {"out_graph": graph})
    compiler_step("freeze_" + name, KILN, arguments, inputs.values(), [graph], **(common | {"tags": common["tags"] + ["manual"]}))

def _declare_program(rule, kind, seconds, name, cpp_class, common):
    target = "{}_{}".format(name, kind)
    defines = [
        '#include "{}.h"'.format("/".join([part for part in [native.package_name(), name] if part])),
        "using CompiledModel = ::{};".format(cpp_class.removeprefix("::")),
        "constexpr double kDefaultSeconds = {};".format(seconds),
    ]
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
        graph,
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
        tfcompile_tool = TFCOMPILE,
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
        cuda_libdevice = None):
    """Compiles a graph into a cc_library with the header `<name>.h`.

    Args:
      name: The library's name. `gen_<name>` is the step that runs the compiler.
      graph: An ONNX model (.onnx), a TFLite model (.tflite), a GraphDef (.pb or .pbtxt), StableHLO text (.mlir) or HLO text (.hlo).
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
      tfcompile_tool: The compiler.
      include_standard_runtime_deps: No effect: the object holds its own kernels.
      enable_xla_hlo_profiling: Makes the code count cycles for each instruction.
      enable_tracemes: No effect.
      mlir_components: "None" or "Bridge", which mean the same.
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
      calibration: For int8, a .npz file of sample inputs.
      cuda_libdevice: NVIDIA's libdevice.10.bc, in place of the host's CUDA Toolkit's.
    """
    check_cpp_class("tf_library", name, cpp_class)
    _check_inputs(name, graph, config, freeze_checkpoint, freeze_saver)
    _check(name, mlir_components in [None, "None", "Bridge"], 'mlir_components must be "None" or "Bridge"')
    _check(name, type(xla_flags) in ["NoneType", "string"], "xla_flags must be one string")
    _check(name, type(target_triple) in ["NoneType", "string", "select"], "target_triple must be a string or a select()")
    _check(name, compute_type in [None, "f32", "bf16", "int8"], 'compute_type must be "f32", "bf16" or "int8"')
    _check(name, compute_type != "int8" or calibration, 'compute_type = "int8" needs calibration, a .npz file of sample inputs')
    profiling = enable_xla_hlo_profiling or enable_profiling
    _check(name, "select" not in [type(flag) for flag in [profiling, cuda_tf32, gen_test, gen_benchmark, gen_compiler_log]], "a switch cannot be a select(): put --xla_hlo_profile in tfcompile_flags")

    common = {"tags": tags or [], "target_compatible_with": target_compatible_with, "testonly": testonly, "visibility": visibility}
    inputs = {"graph": graph, "config": config, "checkpoint_path": freeze_checkpoint, "freeze_saver": freeze_saver}
    objects = {
        "out_function_object": name + "_tfcompile_function.o",
        "out_metadata_object": name + "_tfcompile_metadata.o",
        "out_constant_buffers_object": name + "_tfcompile_constant_buffers.o",
    }
    outputs = {"out_header": name + ".h"} | objects
    own_flags = [
        "--cpp_class=" + cpp_class,
        "--entry_point=" + as_identifier("__xla_{}__{}".format(native.package_name(), name)),
    ] + (["--xla_hlo_profile"] if profiling else []) + _device_flags(name, device, cuda_arch, cuda_tf32)
    if compute_type:
        own_flags.append("--compute_type=" + compute_type)
    user_flags, toolchains = _user_flags(name, tfcompile_flags, common)
    flags = " ".join([file_flags(inputs | {"calibration": calibration, "debug_info": debug_info})] + [quote(flag) for flag in own_flags]) + " "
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
        "srcs": inputs.values() + [calibration, debug_info] + _external_data(name, graph, external_data),
        "tool": tfcompile_tool,
        "toolchains": toolchains,
    }

    log = name + "_compiler.log" if gen_compiler_log else None
    logging = " 2> '$(execpath {0})' || {{ cat '$(execpath {0})' >&2; exit 1; }}".format(log) if log else ""
    compiler_step(
        name = "gen_" + name,
        arguments = flags + file_flags(outputs) + " " + user_flags + logging,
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
        deps = deps or [],
        **common
    )

    # A step of its own, and not in `...`, since it is as large as the model and XLA lacks some ops.
    discarded = " ".join(["--{}=/dev/null".format(flag) for flag in outputs])
    compiler_step(
        name = name + "_session_module",
        arguments = flags + discarded + " --out_session_module='$@' " + user_flags,
        outs = [name + "_session_module.pb"],
        **(step | {"tags": common["tags"] + ["manual"]})
    )
    if freeze_checkpoint:
        _declare_freezing(name, tfcompile_tool, inputs, common)
    if gen_test:
        _declare_program(cc_test, "test", 0, name, cpp_class, common)
    if gen_benchmark:
        _declare_program(cc_binary, "benchmark", 3, name, cpp_class, common)
    if golden_header:
        golden_header_test(name = name + "_golden_test", header = name + ".h", golden = golden_header, **common)
