func.func @main(%state: tensor<2xi32> {tf.aliasing_output = 0 : i32} loc("state"), %by: tensor<2xi32> loc("by"))
    -> (tensor<2xi32> {jax.result_info = "result['next']"}) {
  %next = stablehlo.add %state, %by : tensor<2xi32>
  return %next : tensor<2xi32>
}
