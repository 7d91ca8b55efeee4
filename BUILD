exports_files(
    ["README.md"],
    visibility = ["//tests:__subpackages__"],
)
