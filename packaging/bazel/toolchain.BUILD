load("@kiln//:defs.bzl", "kiln_toolchain")

kiln_toolchain(
    name = "toolchain",
    cpu = "@MACHINE@",
    kiln = "//:bin/kiln",
)
