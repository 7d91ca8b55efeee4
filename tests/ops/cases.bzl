"""The tests of a package's data/FAMILY.cases."""

load("@rules_cc//cc:defs.bzl", "cc_test")

def case_tests(cases, name = "ops_test"):
    """Makes NAME, which evaluates the cases, and compiled_NAME, which compiles a sample."""
    for test, library in [(name, "evaluated"), ("compiled_" + name, "compiled")]:
        cc_test(
            name = test,
            data = [cases],
            env = {"KILN_CASES": native.package_name() + "/data"},
            linkstatic = True,
            deps = ["//tests/ops:" + library],
        )
