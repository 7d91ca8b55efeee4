load("//tools:cc.bzl", "c_library")

package(default_visibility = ["//compiler/artifacts:__pkg__"])

c_library(
    name = "link",
    srcs = [
        "dynamic.c",
        "imports.c",
        "link.c",
        "linker.h",
        "objects.c",
        "relocations.c",
    ],
    hdrs = ["link.h"],
    deps = [
        "//compiler/codegen:target",
        "//compiler/support",
    ],
)

# A toolchain may give two archives. Both are position-independent.
genrule(
    name = "runtime_archive_source",
    srcs = ["//runtime:library"],
    outs = ["runtime_archive.c"],
    cmd = """set -- $(SRCS)
{
  echo '#include "compiler/link/runtime_archive.h"'
  echo 'const unsigned char RUNTIME_ARCHIVE[] = {'
  od -An -v -tu1 "$$1" | sed 's/[0-9][0-9]*/&,/g'
  echo '};'
  echo 'const size_t RUNTIME_ARCHIVE_BYTES = sizeof RUNTIME_ARCHIVE;'
} > $@""",
)

c_library(
    name = "runtime_archive",
    srcs = ["runtime_archive.c"],
    hdrs = ["runtime_archive.h"],
)
