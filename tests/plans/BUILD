load("//tools:cc.bzl", "googletest")

googletest(
    name = "plans_test",
    data = glob([
        "golden/**",
        "graphs/*",
    ]),
    deps = [
        "//compiler/codegen/cuda",
        "//compiler/import/stablehlo",
        "//compiler/import/tensorflow",
        "//compiler/passes",
        "//compiler/plan",
        "//compiler/plan:schedule",
    ],
)
