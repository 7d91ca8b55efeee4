// Writes its rows into the cache at a position, and sums the cache.
module {
  func.func public @main(%cache: tensor<4x2xf32> {tf.aliasing_output = 1 : i32} loc("cache"), %rows: tensor<1x2xf32> loc("rows"), %position: tensor<i32> loc("position")) -> (tensor<2xf32> {jax.result_info = "total"}, tensor<4x2xf32> {jax.result_info = "cache"}) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %first = stablehlo.constant dense<0> : tensor<i32>
    %updated = stablehlo.dynamic_update_slice %cache, %rows, %position, %first : (tensor<4x2xf32>, tensor<1x2xf32>, tensor<i32>, tensor<i32>) -> tensor<4x2xf32>
    %total = stablehlo.reduce(%updated init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4x2xf32>, tensor<f32>) -> tensor<2xf32>
    return %total, %updated : tensor<2xf32>, tensor<4x2xf32>
  }
}
