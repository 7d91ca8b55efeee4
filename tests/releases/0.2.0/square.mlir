// Reads the total of step.mlir.
func.func @main(%total: tensor<i32> loc("total")) -> (tensor<i32> {jax.result_info = "square"}) {
  %square = stablehlo.multiply %total, %total : tensor<i32>
  return %square : tensor<i32>
}
