# The registry's machines have no LLVM 22, so they build what a user of the binary package builds.
matrix:
  platform: [debian11, ubuntu2204]
  bazel: [7.x, 8.x, 9.x]
tasks:
  verify_targets:
    name: Build the runtime
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_targets:
      - "@kiln//compiler/rules:benchmark"
      - "@kiln//runtime"
      - "@kiln//runtime:thread_pool"
      - "@kiln//runtime/compat:hlo_profile_printer"
      - "@kiln//runtime/compat:xla_compiled_cpu_function"
      - "@kiln//runtime/compat:xla_data_proto"
