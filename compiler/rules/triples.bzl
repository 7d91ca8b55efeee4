"""The LLVM triple of each platform that kiln knows."""

_TRIPLES = {
    ("android", "aarch64"): "aarch64-none-android",
    ("android", "armv7"): "armv7-none-android",
    ("android", "x86_32"): "i686-none-android",
    ("android", "x86_64"): "x86_64-none-android",
    ("emscripten", "wasm32"): "wasm32-unknown-emscripten",
    ("freebsd", "x86_64"): "x86_64-unknown-freebsd",
    ("ios", "aarch64"): "arm64-apple-ios",
    ("ios", "x86_64"): "x86_64-apple-ios-simulator",
    ("linux", "aarch64"): "aarch64-none-linux-gnu",
    ("linux", "armv7"): "armv7-none-linux-gnueabihf",
    ("linux", "ppc64le"): "ppc64le-ibm-linux-gnu",
    ("linux", "riscv64"): "riscv64-unknown-linux-gnu",
    ("linux", "x86_32"): "i686-pc-linux-gnu",
    ("linux", "x86_64"): "x86_64-pc-linux",
    ("macos", "aarch64"): "arm64-apple-macos",
    ("macos", "x86_64"): "x86_64-apple-macos",
    ("none", "armv6-m"): "thumbv6m-none-eabi",
    ("none", "armv7-m"): "thumbv7m-none-eabi",
    ("none", "armv7e-m"): "thumbv7em-none-eabi",
    ("none", "armv7e-mf"): "thumbv7em-none-eabihf",
    ("none", "wasm32"): "wasm32-unknown-unknown",
    ("wasi", "wasm32"): "wasm32-wasip1",
    ("windows", "aarch64"): "aarch64-pc-windows-msvc",
    ("windows", "x86_64"): "x86_64-pc-windows-msvc",
}

# buildifier: disable=unused-variable
def platform_settings(name):
    """Declares the conditions that target_llvm_triple() selects on.

    Args:
      name: Not used.
    """
    for os, cpu in _TRIPLES:
        native.config_setting(
            name = "{}_{}".format(os, cpu),
            constraint_values = ["@platforms//os:" + os, "@platforms//cpu:" + cpu],
        )

    simulator = ["@platforms//os:ios", "@platforms//cpu:aarch64", "@kiln_apple//:simulator"]
    native.config_setting(name = "ios_aarch64_simulator", constraint_values = simulator, tags = ["manual"])

    # Only a build for iOS looks at that condition, and so at apple_support. In any other, this is false.
    native.alias(
        name = "ios_simulator",
        actual = select({":ios_aarch64": ":ios_aarch64_simulator", "//conditions:default": ":ios_aarch64"}),
    )

def target_llvm_triple():
    """Returns a select() of the target platform's triple."""
    return select(
        {Label("//compiler/rules:{}_{}".format(*key)): triple for key, triple in _TRIPLES.items()} |
        {Label("//compiler/rules:ios_simulator"): "arm64-apple-ios-simulator"},
        no_match_error = "kiln knows no LLVM triple for this platform: set target_triple",
    )
