"""A build step that runs one of kiln's programs."""

_REUSE = Label("//compiler/rules:reuse_target_compiler")
_LIBRARIES = Label("//compiler/rules:compiler_libraries")

KILN = Label("//compiler/cli:kiln")
TFCOMPILE = Label("//compiler/cli:tfcompile")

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
      tool: The compiler. One that is not this checkout's may lack the flag, so it gets it only if
        `jobs` is given.
      jobs: The user's count, or None.

    Returns:
      The CPUs to declare, and the flag that holds the compiler to them.
    """
    if jobs != None and (type(jobs) != "int" or jobs not in _RESOURCES):
        fail('"{}": jobs must be one of {}'.format(name, _RESOURCES.keys()))
    cpus = jobs or _DEFAULT_JOBS
    flag = "--jobs={} ".format(cpus) if jobs or tool in [KILN, TFCOMPILE] else ""
    return cpus, flag

def _step_impl(ctx):
    outs = ctx.outputs.outs
    folder = "/".join([part for part in [ctx.bin_dir.path, ctx.label.workspace_root, ctx.label.package] if part])
    variables = {"@": outs[0].path, "@D": folder, "RULEDIR": folder}
    for name, files in {"OUTS": outs, "SRCS": ctx.files.srcs}.items():
        variables[name] = " ".join([file.path for file in files])
    variables["LIBDEVICE"] = ctx.files.libdevice[0].path if ctx.files.libdevice else "none"
    command = ctx.expand_location(ctx.attr.cmd)
    ctx.actions.run_shell(
        command = "set -euo pipefail; " + ctx.expand_make_variables("cmd", command, variables),
        inputs = ctx.files.srcs + ctx.files.libdevice,
        tools = [tool[DefaultInfo].files_to_run for tool in ctx.attr.tools] + ctx.files.tools,
        outputs = outs,
        mnemonic = "Kiln",
        progress_message = (ctx.attr.message or "Running kiln for") + " %{label}",
        resource_set = _RESOURCES[ctx.attr.cpus],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset(outs))]

_step = rule(
    implementation = _step_impl,
    attrs = {
        "cmd": attr.string(),
        "cpus": attr.int(default = 1),
        "libdevice": attr.label(allow_files = True, doc = "One file or none. $(LIBDEVICE) names it for the compiler."),
        "message": attr.string(),
        "outs": attr.output_list(),
        "srcs": attr.label_list(allow_files = True),
        "tools": attr.label_list(allow_files = True, cfg = "exec"),
    },
    doc = "As genrule, which cannot declare the CPUs that it uses.",
)

def compiler_step(name, tool, arguments, srcs, outs, before = "", **kwargs):
    """Declares the step.

    Args:
      name: Its name.
      tool: The program's label.
      arguments: The rest of the command, as in a genrule. It may be a select().
      srcs: Its inputs. Those that are None are left out.
      outs: Its outputs, likewise.
      before: What comes before the program, which runs from any folder.
      **kwargs: For the rule, such as `cpus` and `message`.
    """
    is_own = tool in [KILN, TFCOMPILE]
    _step(
        name = name,
        srcs = [src for src in srcs if src] + (select({_REUSE: [tool, _LIBRARIES], "//conditions:default": []}) if is_own else []),
        outs = [out for out in outs if out],
        cmd = 'root="$$PWD"; {} "$$root/$(execpath {})" '.format(before, tool) + arguments,
        tools = select({_REUSE: [], "//conditions:default": [tool]}) if is_own else [tool],
        **kwargs
    )

def _program_runfiles_impl(ctx):
    program = ctx.attr.program[DefaultInfo]
    files = [file for file in program.default_runfiles.files.to_list() if file != program.files_to_run.executable]
    return [DefaultInfo(files = depset(files))]

program_runfiles = rule(
    implementation = _program_runfiles_impl,
    attrs = {"program": attr.label(mandatory = True)},
    doc = "The shared libraries of a program, which a step gets by itself only for a tool.",
)

def _quoted_flags_impl(ctx):
    return [platform_common.TemplateVariableInfo({"KILN_FLAGS": " ".join([quote(flag) for flag in ctx.attr.flags])})]

quoted_flags = rule(
    implementation = _quoted_flags_impl,
    attrs = {"flags": attr.string_list()},
    doc = "Gives a step $(KILN_FLAGS). A macro cannot quote the items of a select().",
)
