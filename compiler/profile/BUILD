load("//tools:cc.bzl", "c_library")

package(default_visibility = [
    "//compiler/cli:__pkg__",
    "//tests:__subpackages__",
])

# The page's bytes, as the items of a C array.
genrule(
    name = "page",
    srcs = ["page.html"],
    outs = ["page.inc"],
    cmd = "od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' > $@",
)

c_library(
    name = "profile",
    srcs = [
        "columns.c",
        "columns.h",
        "formats.c",
        "kernels.c",
        "page.inc",
        "saved.c",
        "summary.c",
    ],
    hdrs = [
        "formats.h",
        "kernels.h",
        "saved.h",
        "summary.h",
    ],
    deps = [
        "//compiler/support",
        "//compiler/support:json",
        "//compiler/support:text_file",
        "//runtime:profile",
        "//runtime:profile_internals",
    ],
)
