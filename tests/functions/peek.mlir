// Reads the cache, and does not donate it. Its rows have the name and shape of decode's.
module {
  func.func public @main(%rows: tensor<1x2xf32> loc("rows"), %cache: tensor<4x2xf32> loc("cache")) -> tensor<1x2xf32> {
    %last = stablehlo.slice %cache [3:4, 0:2] : (tensor<4x2xf32>) -> tensor<1x2xf32>
    %sum = stablehlo.add %last, %rows : tensor<1x2xf32>
    return %sum : tensor<1x2xf32>
  }
}
