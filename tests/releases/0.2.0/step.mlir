// Adds to a total that it updates in place. A negative amount reaches a host callback.
func.func @main(%total: tensor<i32> {tf.aliasing_output = 0 : i32} loc("total"), %by: tensor<i32> loc("by"))
    -> (tensor<i32> {jax.result_info = "next"}) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %is_negative = stablehlo.compare LT, %by, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
  "stablehlo.if"(%is_negative) ({
    stablehlo.custom_call @xla_ffi_python_cpu_callback(%by) {has_side_effect = true} : (tensor<i32>) -> ()
    stablehlo.return
  }, {
    stablehlo.return
  }) : (tensor<i1>) -> ()
  %next = stablehlo.add %total, %by : tensor<i32>
  return %next : tensor<i32>
}
