// Doubles x until it reaches 100. It prints first, and has a check as Equinox writes them: the run
// calls back unless x is positive.
module {
  func.func public @main(%token: !stablehlo.token {jax.token = true}, %x: tensor<f32> {tf.aliasing_output = 1 : i32} loc("x")) -> (!stablehlo.token {jax.token = true}, tensor<f32>) {
    %printed = stablehlo.custom_call @xla_ffi_python_cpu_callback(%token, %x) {has_side_effect = true} : (!stablehlo.token, tensor<f32>) -> !stablehlo.token loc("jit(f)/debug_print"("f.py":2:4))
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %positive = stablehlo.compare GT, %x, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %index = stablehlo.convert %positive : (tensor<i1>) -> tensor<i32>
    %checked = "stablehlo.case"(%index) ({
      %raised = stablehlo.custom_call @xla_ffi_python_cpu_callback(%index) : (tensor<i32>) -> tensor<f32>
      stablehlo.return %raised : tensor<f32>
    }, {
      stablehlo.return %x : tensor<f32>
    }) : (tensor<i32>) -> tensor<f32> loc("jit(f)/cond"("f.py":3:4))
    %limit = stablehlo.constant dense<100.0> : tensor<f32>
    %grown = stablehlo.while(%y = %checked) : tensor<f32>
    cond {
      %more = stablehlo.compare LT, %y, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %twice = stablehlo.add %y, %y : tensor<f32>
      stablehlo.return %twice : tensor<f32>
    }
    return %printed, %grown : !stablehlo.token, tensor<f32>
  }
}
