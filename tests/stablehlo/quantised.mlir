func.func @main(%x: tensor<2x3xf32>) -> (
    tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3x!quant.uniform<i8<-7:7>:f32, 0.31>>,
    tensor<2x3x!quant.uniform<i16:f32, 0.001:5>>,
    tensor<2x2x!quant.uniform<i32:f32:1, {0.0026, 0.00143}>>,
    tensor<2x2xf32>,
    tensor<1x2x2x2x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3x!quant.uniform<i8:f32, 0.0078125>>,
    tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3xf32>,
    tensor<2x3x!quant.uniform<u8:f32, 0.07:100>>,
    tensor<2x!quant.uniform<i32:f32, 0.13>>,
    tensor<3x!quant.uniform<i8:f32, 0.13:-3>>) {
  %q = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>
  %narrow = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<i8<-7:7>:f32, 0.31>>
  %wide = stablehlo.uniform_quantize %q : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>) -> tensor<2x3x!quant.uniform<i16:f32, 0.001:5>>
  %w = stablehlo.constant() {value = dense<[[100, -20], [-127, 64], [9, 127]]> : tensor<3x2xi8>} : () -> tensor<3x2x!quant.uniform<i8<-127:127>:f32:1, {0.02, 0.011}>>
  %sums = stablehlo.dot_general %q, %w, contracting_dims = [1] x [0] : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>, tensor<3x2x!quant.uniform<i8<-127:127>:f32:1, {0.02, 0.011}>>) -> tensor<2x2x!quant.uniform<i32:f32:1, {0.0026, 0.00143}>>
  %hybrid = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<3x2x!quant.uniform<i8<-127:127>:f32:1, {0.02, 0.011}>>) -> tensor<2x2xf32>
  %turned = stablehlo.transpose %w, dims = [1, 0] : (tensor<3x2x!quant.uniform<i8<-127:127>:f32:1, {0.02, 0.011}>>) -> tensor<2x3x!quant.uniform<i8<-127:127>:f32:0, {0.02, 0.011}>>
  %real = stablehlo.uniform_dequantize %turned : (tensor<2x3x!quant.uniform<i8<-127:127>:f32:0, {0.02, 0.011}>>) -> tensor<2x3xf32>
  %image = stablehlo.reshape %q : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>) -> tensor<1x2x3x1x!quant.uniform<i8:f32, 0.13:-3>>
  %k = stablehlo.constant() {value = dense<[[[[90, -50]], [[-30, 127]]]]> : tensor<1x2x1x2xi8>} : () -> tensor<1x2x1x2x!quant.uniform<i8:f32:3, {0.02, 0.011}>>
  %convolved = stablehlo.convolution(%image, %k) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [1, 2], pad = [[0, 0], [1, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x3x1x!quant.uniform<i8:f32, 0.13:-3>>, tensor<1x2x1x2x!quant.uniform<i8:f32:3, {0.02, 0.011}>>) -> tensor<1x2x2x2x!quant.uniform<i8:f32, 0.13:-3>>
  %curved = stablehlo.tanh %q : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.0078125>>
  %sum = stablehlo.add %q, %narrow : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>, tensor<2x3x!quant.uniform<i8<-7:7>:f32, 0.31>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>
  %other = stablehlo.negate %q : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.21:9>>
  %greater = stablehlo.maximum %q, %other : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>, tensor<2x3x!quant.uniform<i8:f32, 0.21:9>>) -> tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>
  %unsigned = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> tensor<2x3x!quant.uniform<u8:f32, 0.07:100>>
  %zero = stablehlo.constant() {value = dense<-3> : tensor<i8>} : () -> tensor<!quant.uniform<i8:f32, 0.13:-3>>
  %total = "stablehlo.reduce"(%q, %zero) ({
  ^bb0(%a: tensor<!quant.uniform<i32:f32, 0.13>>, %b: tensor<!quant.uniform<i32:f32, 0.13>>):
    %c = stablehlo.add %a, %b : tensor<!quant.uniform<i32:f32, 0.13>>
    stablehlo.return %c : tensor<!quant.uniform<i32:f32, 0.13>>
  }) {dimensions = array<i64: 1>} : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>, tensor<!quant.uniform<i8:f32, 0.13:-3>>) -> tensor<2x!quant.uniform<i32:f32, 0.13>>
  %applied = stablehlo.reduce(%q init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>, tensor<!quant.uniform<i8:f32, 0.13:-3>>) -> tensor<3x!quant.uniform<i8:f32, 0.13:-3>>
  return %q, %narrow, %wide, %sums, %hybrid, %convolved, %curved, %sum, %greater, %real, %unsigned, %total, %applied :
    tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3x!quant.uniform<i8<-7:7>:f32, 0.31>>,
    tensor<2x3x!quant.uniform<i16:f32, 0.001:5>>,
    tensor<2x2x!quant.uniform<i32:f32:1, {0.0026, 0.00143}>>,
    tensor<2x2xf32>,
    tensor<1x2x2x2x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3x!quant.uniform<i8:f32, 0.0078125>>,
    tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3x!quant.uniform<i8:f32, 0.13:-3>>,
    tensor<2x3xf32>,
    tensor<2x3x!quant.uniform<u8:f32, 0.07:100>>,
    tensor<2x!quant.uniform<i32:f32, 0.13>>,
    tensor<3x!quant.uniform<i8:f32, 0.13:-3>>
}
