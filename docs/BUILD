exports_files(
    ["ops.md"],
    visibility = ["//tests:__subpackages__"],
)

filegroup(
    name = "pages",
    srcs = glob(["*.md"]),
    visibility = ["//tests:__subpackages__"],
)
