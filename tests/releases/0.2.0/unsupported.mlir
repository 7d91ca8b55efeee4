func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %y = stablehlo.custom_call @of_my_own(%x) : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
