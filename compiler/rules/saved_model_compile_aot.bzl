"""The saved_model_compile_aot macro."""

load(":compiler_step.bzl", "compiler_step", "parallelism", "quote")
load(":model_library.bzl", "check_cpp_class", "model_library")
load(":triples.bzl", "target_llvm_triple")

def _path(label):
    """Of a folder or a checkpoint's prefix, which Bazel has no target for."""
    if not label.startswith(("//", "@", ":")):
        return label
    parsed = native.package_relative_label(label)
    name = parsed.name if ":" in label else ""
    return "/".join([part for part in [parsed.workspace_root, parsed.package, name] if part])

def saved_model_compile_aot(
        name,
        directory,
        filegroups,
        cpp_class,
        checkpoint_path = None,
        tag_set = "serve",
        signature_def = "serving_default",
        variables_to_feed = "",
        target_triple = None,
        target_cpu = None,
        multithreading = False,  # buildifier: disable=unused-variable
        force_without_xla_support_flag = True,  # buildifier: disable=unused-variable
        tags = None,
        kiln_tool = None,
        jobs = None,
        batch_sizes = None,
        **kwargs):
    """Compiles a SavedModel into a cc_library with the header `<name>.h`.

    Args:
      name: The library's name. `<name>_gen` is the step that runs the compiler.
      directory: The SavedModel, as a label such as `//my/package:model` or as a path from the root.
      filegroups: Its files, and the checkpoint's.
      cpp_class: The generated class, such as `my::Model`.
      checkpoint_path: Another checkpoint than its own, written like `directory`.
      tag_set: Tags, separated by commas.
      signature_def: The signature's key, or a list of keys, of which each becomes a function.
      variables_to_feed: "all", or the names of variables that are not to be frozen.
      target_triple: An LLVM triple, in place of the target platform's.
      target_cpu: An LLVM CPU.
      multithreading: No effect: the code uses threads if its caller gives it some.
      force_without_xla_support_flag: No effect.
      tags: Of both targets.
      kiln_tool: A `kiln` program, in place of the toolchain's.
      jobs: The CPUs that compiling uses and declares: 1, 2, 4, 8 or 16. The default is 2.
      batch_sizes: A list of sizes, of which each becomes a function.
      **kwargs: For both targets, such as `visibility`.
    """
    check_cpp_class("saved_model_compile_aot", name, cpp_class)
    if type(directory) != "string" or type(filegroups) != "list" or not filegroups:
        fail('saved_model_compile_aot "{}" needs the model\'s directory, and a list of its files in filegroups'.format(name))
    flags = {
        "batch_sizes": ",".join([str(size) for size in batch_sizes or []]),
        "cpp_class": cpp_class,
        "output_prefix": name,
        "signature_def_key": ",".join(signature_def) if type(signature_def) == "list" else signature_def,
        "tag_set": tag_set,
        "variables_to_feed": variables_to_feed,
    }
    cpus, jobs_flag = parallelism(name, kiln_tool, jobs)
    arguments = ["aot_compile_cpu", jobs_flag] + [quote("--{}={}".format(*flag)) for flag in flags.items() if flag[1]]
    for flag, label in {"checkpoint_path": checkpoint_path, "dir": directory}.items():
        if label:
            arguments.append('--{}="$$root"/{}'.format(flag, quote(_path(label))))
    command = " ".join(arguments)
    for flag, value in {"target_cpu": target_cpu, "target_triple": target_triple or target_llvm_triple()}.items():
        if value:
            command += " --{}=".format(flag) + (quote(value) if type(value) == "string" else value)

    # The prefix is part of the entry point's name, so it must not hold the output folder.
    compiler_step(
        name = name + "_gen",
        tool = kiln_tool,
        before = "cd '$(RULEDIR)' &&",
        arguments = command,
        cpus = cpus,
        srcs = filegroups,
        outs = [name + end for end in [".h", ".o", "_metadata.o", "_constants.o", "_makefile.inc"]],
        message = "Compiling the model",
        tags = tags,
        **kwargs
    )
    model_library(name = name, objects = [name + ".o", name + "_metadata.o"], all_flags = "", tags = tags, **kwargs)
