"""Lists a program's object files, so that they can be linked with other libraries."""

load("@rules_cc//cc:defs.bzl", "CcInfo")

_ObjectsInfo = provider("The objects of a program and of its libraries.", fields = ["files"])

def _collect_impl(target, ctx):
    files = target[OutputGroupInfo].compilation_outputs.to_list()
    inputs = depset(transitive = [dep[CcInfo].linking_context.linker_inputs for dep in ctx.rule.attr.deps])
    for linker_input in inputs.to_list():
        for library in linker_input.libraries:
            files += library.objects or library.pic_objects or []
    return [_ObjectsInfo(files = files)]

_collect = aspect(implementation = _collect_impl)

def _program_objects_impl(ctx):
    files = ctx.attr.program[_ObjectsInfo].files
    listing = ctx.actions.declare_file(ctx.label.name + ".txt")
    ctx.actions.write(listing, "".join([file.path + "\n" for file in files]))
    return [DefaultInfo(files = depset([listing] + files))]

program_objects = rule(
    implementation = _program_objects_impl,
    attrs = {"program": attr.label(mandatory = True, aspects = [_collect])},
    doc = "Builds the objects of a cc_binary, and writes their paths to NAME.txt, one a line.",
)
