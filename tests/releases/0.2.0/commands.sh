#!/usr/bin/env bash
# Writes reports, a library's description, a saved profile's figures and a model with its weights
# into the current folder. written/ has those of 0.2.0.
set -euo pipefail
here="$(dirname "${BASH_SOURCE[0]}")"
layer=(--graph="$here/layer.mlirbc" --dim=n:64 --dim=m:64 --weights="$here/large.npz")
haswell=(--cpp_class=Model --target_triple=x86_64-pc-linux --target_cpu=haswell --jobs=1)

kiln compile "${layer[@]}" "${haswell[@]}" --batch_sizes=1,2 --compute_type=int8 --weight_type=int4 \
  --out_compile_report=report.json
kiln compile "${layer[@]}" "${haswell[@]}" --batch_size=1 --compute_type=int8 --calibration="$here/samples.npz" \
  --out_compile_report=calibrated.json
kiln compile --function=square:"$here/square.mlir" --function=own:"$here/unsupported.mlir" --cpp_class=Model \
  --out_compile_report=failure.json || (($? == 1))
kiln run "${layer[@]}" --batch_sizes=1,2 --function=batch1 --compute_type=bf16 --weight_type=bf16 --compare \
  "$here/x.npz" --out_npz=results.npz
kiln inspect "$here/quantised.tflite" --signature_def_key=subtract --input_shape='#0:1,3'

kiln compile --graph="$here/layer.mlirbc" --input_shape=kernel:3,2 --weights="$here/small.safetensors" \
  --batch_sizes=1,4 --cpp_class=Stored --entry_point=stored --target_triple=x86_64-pc-linux --target_cpu=x86-64 \
  --out_header=stored.h --out_function_object=stored.o --out_weights=stored.weights

kiln compile --entry_point=all --out_shared_library=liball.so --target_cpu=native \
  --function=step:"$here/step.mlir" --callbacks=drop \
  --function=sized:"$here/sized.onnx" --dim=length:..4 --dim=other:..4 --input_value=gain:2 --outputs=places,scaled \
  --function=quantised:"$here/quantised.tflite" \
  --function=accumulate:"$here/../0.1.0/model.pbtxt" --config="$here/../0.1.0/model.config.pbtxt"
cc "$here/library.c" ./liball.so -o library
./library > description.json

kiln profile "$here/written/step.profile" --format=json --peak_gflops=100 --peak_gbps=10 --out=profile.json
kiln profile "$here/written/step.profile" --format=table > profile.txt
kiln profile "$here/written/profile.json" --format=summary --top=2 --group_by=category --title=Step
kiln profile "$here/written/profile.json" "$here/written/step.profile" --group_by=layer
kiln profile --graph="$here/step.mlir" --callbacks=fail --runs=1 --baseline="$here/written/profile.json" --group_by=line
