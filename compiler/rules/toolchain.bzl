"""The compiler as a toolchain. Bazel analyses only the one that it picks, so a prebuilt one spares it LLVM."""

TOOLCHAIN_TYPE = Label("//compiler/rules:toolchain_type")

def _compiler_impl(ctx):
    return [platform_common.ToolchainInfo(kiln = ctx.attr.kiln[DefaultInfo].files_to_run)]

def _compiler_built_for(configuration):
    return rule(
        implementation = _compiler_impl,
        attrs = {"kiln": attr.label(mandatory = True, executable = True, allow_files = True, cfg = configuration)},
    )

_exec_compiler = _compiler_built_for("exec")
_target_compiler = _compiler_built_for("target")

def _declare(compiler, name, kiln, **kwargs):
    compiler(name = name + "_compiler", kiln = kiln, tags = ["manual"], visibility = ["//visibility:public"])
    native.toolchain(name = name, toolchain = name + "_compiler", toolchain_type = TOOLCHAIN_TYPE, **kwargs)

def kiln_toolchain(name, kiln, cpu = None):
    """Declares a toolchain, for register_toolchains.

    Args:
      name: Its name.
      kiln: The `kiln` program.
      cpu: For a prebuilt program, the CPU of the Linux machines that can run it, such as "x86_64".
    """
    constraints = [Label("@platforms//os:linux"), Label("@platforms//cpu:" + cpu)] if cpu else []
    _declare(_exec_compiler, name, kiln, exec_compatible_with = constraints)

def target_toolchain(name, kiln, target_settings):
    """Declares one whose program is built for the target, where `target_settings` say that it can run."""
    _declare(_target_compiler, name, kiln, target_settings = target_settings)
