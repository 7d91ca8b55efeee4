"""What the macros that compile a model share."""

load("@rules_cc//cc:defs.bzl", "cc_library")

_RUNTIME = Label("//runtime/compat:xla_compiled_cpu_function")
_CUDA = Label("//runtime:cuda")
_PROGRAM_SHAPE = Label("//runtime/compat:xla_data_proto")
_PROFILE_PRINTER = Label("//runtime/compat:hlo_profile_printer")

def as_identifier(text):
    return "".join([c if c.isalnum() else "_" for c in text.elems()])

def check_cpp_class(macro, name, cpp_class):
    """Fails unless it is a C++ class's name, perhaps in namespaces."""
    parts = cpp_class.removeprefix("::").split("::") if type(cpp_class) == "string" else [""]
    if [part for part in parts if not part or part[0].isdigit() or part != as_identifier(part)]:
        fail('{} "{}" needs cpp_class, such as "my::Model", not {}'.format(macro, name, repr(cpp_class)))

def may_be_for_cuda(all_flags):
    words = [word for word in "".join([c if c.isalnum() or c == "-" else " " for c in all_flags.elems()]).split(" ") if word]
    return ("--device", "cuda") in zip(words, words[1:])

def model_library(name, objects, all_flags, deps = [], **kwargs):
    """The cc_library of NAME.h and the objects, with the runtime that the flags call for.

    Args:
      name: Its name.
      objects: The compiler's object files.
      all_flags: Text that has every flag that the compiler may get, in any configuration.
      deps: More dependencies.
      **kwargs: For the cc_library.
    """
    runtime = [_RUNTIME]
    for flag, library in [("--gen_program_shape", _PROGRAM_SHAPE), ("--xla_hlo_profile", _PROFILE_PRINTER)]:
        if all_flags.count(flag) > all_flags.count(flag + "=false"):
            runtime.append(library)
    if may_be_for_cuda(all_flags):
        runtime.append(_CUDA)
    cc_library(name = name, srcs = objects, hdrs = [name + ".h"], linkstatic = True, deps = runtime + deps, **kwargs)
