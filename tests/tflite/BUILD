load("//tests/ops:cases.bzl", "case_tests")

filegroup(
    name = "cases",
    srcs = glob(
        ["data/*.cases"],
        allow_empty = True,
    ),
    visibility = ["//tests:__subpackages__"],
)

case_tests(cases = ":cases")
