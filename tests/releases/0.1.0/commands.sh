#!/usr/bin/env bash
# Writes reports, and a saved profile's figures, into the current folder. written/ has those of 0.1.0.
set -euo pipefail
here="$(dirname "${BASH_SOURCE[0]}")"

tfcompile --graph="$here/model.pbtxt" --config "$here/model.config.pbtxt" --cpp_class=app::Model \
  --entry_point=model --target_triple=x86_64-pc-linux --target_cpu=haswell --target_features=+avx2 \
  --out_header=model.h --out_function_object=model.o --out_metadata_object=metadata.o \
  --out_session_module=session.pb --gen_name_to_index --gen_program_shape=true --xla_hlo_profile \
  --out_compile_report=report.json
kiln compile --graph="$here/unsupported.mlir" --cpp_class=Model --out_compile_report=failure.json ||
  (($? == 1))
kiln profile "$here/written/model.profile" --format=json --peak_gflops=100 --peak_gbps=10 --out=profile.json
kiln profile "$here/written/model.profile" > profile.txt
