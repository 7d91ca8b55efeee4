load(":program_objects.bzl", "program_objects")

# install-standalone links these with LLVM's static libraries.
program_objects(
    name = "compiler_objects",
    program = "//compiler/cli:kiln",
    tags = ["manual"],
)
