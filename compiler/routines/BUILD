load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler:__subpackages__",
    "//tests:__subpackages__",
])

SOURCES = glob(
    [
        "*.c",
        "*.h",
    ],
    exclude = [
        "machine.h",
        "routines.h",
        "text.*",
    ],
)

c_library(
    name = "routines",
    srcs = SOURCES,
    hdrs = [
        "machine.h",
        "routines.h",
    ],
    # Folded constants must have the same bits on every host.
    copts = ["-ffp-contract=off"],
    linkopts = ["-lm"],
)

# The same files' bytes, as the items of a C array.
genrule(
    name = "text_bytes",
    srcs = SOURCES + ["routines.h"],
    outs = ["text.inc"],
    cmd = "cat $(SRCS) | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g' > $@",
)

c_library(
    name = "text",
    srcs = [
        "text.c",
        "text.inc",
    ],
    hdrs = ["text.h"],
)
