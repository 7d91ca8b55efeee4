"""A build step that runs one of kiln's programs."""

load(":toolchain.bzl", "TOOLCHAIN_TYPE")

def quote(text):
    """Keeps text as it is through Bazel's expansion and the shell's."""

    # The empty string keeps Bazel from finding $(location ...) in it.
    return "'" + text.replace("'", "'\\''").replace("$", "$$''") + "'"

def _path_of(flag, label):
    # A checkpoint may be several files, of which any one names it.
    if flag == "checkpoint_path":
        return '"$$(set -- $(execpaths {}); echo "$$1")"'.format(label)
    return "'$(execpath {})'".format(label)

def file_flags(files):
    """Flags that name files, from a dictionary of labels. Those that are None are left out."""
    return " ".join(["--{}={}".format(flag, _path_of(flag, label)) for flag, label in files.items() if label])

# Bazel takes only a function at the top level of a file, so each count needs its own.
def _cpus_1(_os, _inputs):
    return {"cpu": 1}

def _cpus_2(_os, _inputs):
    return {"cpu": 2}

def _cpus_4(_os, _inputs):
    return {"cpu": 4}

def _cpus_8(_os, _inputs):
    return {"cpu": 8}

def _cpus_16(_os, _inputs):
    return {"cpu": 16}

_RESOURCES = {1: _cpus_1, 2: _cpus_2, 4: _cpus_4, 8: _cpus_8, 16: _cpus_16}
_DEFAULT_JOBS = 2

def parallelism(name, tool, jobs):
    """Decides how many threads a compilation gets.

    Args:
      name: The model's name, for an error.
      tool: The user's compiler, or None. It may lack the flag, so it gets it only if `jobs` is given.
      jobs: The user's count, or None.

    Returns:
      The CPUs to declare, and the flag that holds the compiler to them.
    """
    if jobs != None and (type(jobs) != "int" or jobs not in _RESOURCES):
        fail('"{}": jobs must be one of {}'.format(name, _RESOURCES.keys()))
    cpus = jobs or _DEFAULT_JOBS
    flag = "--jobs={} ".format(cpus) if jobs or not tool else ""
    return cpus, flag

def _run(ctx, program):
    outs = ctx.outputs.outs
    folder = "/".join([part for part in [ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.package] if part])
    variables = {"@": outs[0].path, "@D": folder, "PROGRAM": program.executable.path, "RULEDIR": folder}
    for name, files in {"OUTS": outs, "SRCS": ctx.files.srcs}.items():
        variables[name] = " ".join([file.path for file in files])
    variables["LIBDEVICE"] = ctx.files.libdevice[0].path if ctx.files.libdevice else "none"
    command = ctx.expand_location(ctx.attr.cmd)
    ctx.actions.run_shell(
        command = "set -euo pipefail; " + ctx.expand_make_variables("cmd", command, variables),
        inputs = ctx.files.srcs + ctx.files.libdevice,
        tools = [program],
        outputs = outs,
        mnemonic = "Kiln",
        progress_message = (ctx.attr.message or "Running kiln for") + " %{label}",
        resource_set = _RESOURCES[ctx.attr.cpus],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset(outs))]

def _toolchain_step_impl(ctx):
    return _run(ctx, ctx.toolchains[TOOLCHAIN_TYPE].kiln)

def _tool_step_impl(ctx):
    return _run(ctx, ctx.attr.tool[DefaultInfo].files_to_run)

# As genrule's, which cannot declare the CPUs that it uses.
_ATTRIBUTES = {
    "cmd": attr.string(),
    "cpus": attr.int(default = 1),
    "libdevice": attr.label(allow_files = True, doc = "One file or none. $(LIBDEVICE) names it for the compiler."),
    "message": attr.string(),
    "outs": attr.output_list(),
    "srcs": attr.label_list(allow_files = True),
}

# Two rules, because one that asks for the toolchain needs LLVM unless a prebuilt one is registered.
_toolchain_step = rule(implementation = _toolchain_step_impl, attrs = _ATTRIBUTES, toolchains = [TOOLCHAIN_TYPE])
_tool_step = rule(implementation = _tool_step_impl, attrs = _ATTRIBUTES | {"tool": attr.label(allow_files = True, cfg = "exec")})

def compiler_step(name, tool, arguments, srcs, outs, before = "", **kwargs):
    """Declares the step.

    Args:
      name: Its name.
      tool: The program's label, or None for the toolchain's `kiln`.
      arguments: The rest of the command, as in a genrule. It may be a select().
      srcs: Its inputs. Those that are None are left out.
      outs: Its outputs, likewise.
      before: What comes before the program, which runs from any folder.
      **kwargs: For the rule, such as `cpus` and `message`.
    """
    attributes = kwargs | {
        "cmd": 'root="$$PWD"; {} "$$root/$(PROGRAM)" '.format(before) + arguments,
        "outs": [out for out in outs if out],
        "srcs": [src for src in srcs if src],
    }
    if tool:
        _tool_step(name = name, tool = tool, **attributes)
    else:
        _toolchain_step(name = name, **attributes)

def _quoted_flags_impl(ctx):
    return [platform_common.TemplateVariableInfo({"KILN_FLAGS": " ".join([quote(flag) for flag in ctx.attr.flags])})]

quoted_flags = rule(
    implementation = _quoted_flags_impl,
    attrs = {"flags": attr.string_list()},
    doc = "Gives a step $(KILN_FLAGS). A macro cannot quote the items of a select().",
)
