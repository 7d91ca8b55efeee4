# Names for --platforms. tf_library reads only the constraints, so a platform of your own works too.
package(default_visibility = ["//visibility:public"])

[platform(
    name = name,
    constraint_values = [
        "@platforms//cpu:" + cpu,
        "@platforms//os:" + os,
    ],
) for name, cpu, os in [
    ("android_arm64", "aarch64", "android"),
    ("cortex_m4", "armv7e-mf", "none"),
    ("ios_arm64", "aarch64", "ios"),
    ("linux_aarch64", "aarch64", "linux"),
    ("linux_armv7", "armv7", "linux"),
    ("linux_riscv64", "riscv64", "linux"),
    ("macos_arm64", "aarch64", "macos"),
    ("wasi_wasm32", "wasm32", "wasi"),
    ("windows_x86_64", "x86_64", "windows"),
]]

platform(
    name = "ios_sim_arm64",
    constraint_values = ["@kiln_apple//:simulator"],
    parents = [":ios_arm64"],
)
