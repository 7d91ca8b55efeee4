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
        "formats.c",
        "page.inc",
        "saved.c",
    ],
    hdrs = [
        "formats.h",
        "saved.h",
    ],
    deps = [
        "//compiler/support",
        "//compiler/support:json",
        "//runtime:profile",
        "//runtime:profile_internals",
    ],
)
