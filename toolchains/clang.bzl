"""C and C++ toolchains from Debian's clang, lld and cross libraries."""

load("@rules_cc//cc:action_names.bzl", "ACTION_NAMES")
load("@rules_cc//cc:cc_toolchain_config_lib.bzl", "feature", "flag_group", "flag_set", "tool_path")
load("@rules_cc//cc:defs.bzl", "cc_common", "cc_toolchain")

_PROGRAMS = {"ar": "llvm-ar", "cpp": "clang-cpp", "gcc": "clang", "ld": "ld.lld", "nm": "llvm-nm", "objdump": "llvm-objdump", "strip": "llvm-strip"}

def _flags(actions, flags):
    return flag_set(actions = actions, flag_groups = [flag_group(flags = flags)])

def _config_impl(ctx):
    compiling = [ACTION_NAMES.c_compile, ACTION_NAMES.cpp_compile, ACTION_NAMES.preprocess_assemble]
    flags = feature(name = "default_link_flags", enabled = True, flag_sets = [
        _flags(compiling, ctx.attr.flags + ["-O2", "-ffunction-sections", "-fdata-sections"]),
        _flags([ACTION_NAMES.cpp_link_executable], ctx.attr.flags + ["-fuse-ld=lld", "-Wl,--gc-sections"]),
    ])
    libraries = feature(name = "libraries", enabled = True, flag_sets = [
        _flags([ACTION_NAMES.cpp_link_executable], ctx.attr.link_flags),
    ])

    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = ctx.label.name,
        compiler = "clang",
        target_cpu = ctx.label.name,
        target_libc = "debian",
        target_system_name = ctx.label.name,
        cxx_builtin_include_directories = ["/usr"],
        features = [flags, libraries],
        tool_paths = [tool_path(name = name, path = "/usr/lib/llvm-22/bin/" + program) for name, program in _PROGRAMS.items()],
    )

_config = rule(
    implementation = _config_impl,
    attrs = {"flags": attr.string_list(), "link_flags": attr.string_list()},
)

def clang_toolchain(name, os, cpu, flags, link_flags):
    """Declares a toolchain that runs on x86-64 Linux and links static programs.

    Args:
      name: The toolchain's name.
      os: The target's, in @platforms//os.
      cpu: The target's, in @platforms//cpu.
      flags: For compiling and linking.
      link_flags: For linking.
    """
    _config(name = name + "_config", flags = flags, link_flags = link_flags)
    native.filegroup(name = name + "_no_files")
    files = {kind + "_files": name + "_no_files" for kind in ["all", "compiler", "dwp", "linker", "objcopy", "strip"]}
    cc_toolchain(name = name + "_clang", toolchain_config = name + "_config", **files)
    native.toolchain(
        name = name,
        exec_compatible_with = ["@platforms//cpu:x86_64", "@platforms//os:linux"],
        target_compatible_with = ["@platforms//cpu:" + cpu, "@platforms//os:" + os],
        toolchain = name + "_clang",
        toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
    )
