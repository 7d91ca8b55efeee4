module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<4096x768xf32>, %arg1: tensor<4096x768xf32>) -> (tensor<4096x768xf32> {jax.result_info = "result"}) {
    %0 = stablehlo.add %arg0, %arg1 : tensor<4096x768xf32>
    %cst = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %1 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<4096x768xf32>
    %2 = stablehlo.maximum %0, %1 : tensor<4096x768xf32>
    return %2 : tensor<4096x768xf32>
  }
}
