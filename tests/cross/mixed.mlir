// A little of everything whose code differs between targets.
func.func @main(%image: tensor<1x20x20x32xf32>, %x: tensor<37xf32>, %n: tensor<37xi64>)
    -> (tensor<32xf32>, tensor<37xf32>, tensor<37xf32>, tensor<37xf32>, tensor<3xf32>, tensor<20xf32>, tensor<33xf32>) {
  %steps = stablehlo.iota dim = 0 : tensor<9216xf32>
  %waves = stablehlo.sine %steps : tensor<9216xf32>
  %filter = stablehlo.reshape %waves : (tensor<9216xf32>) -> tensor<3x3x32x32xf32>
  %fixed = stablehlo.constant dense<0.01> : tensor<3x3x32x32xf32>
  %weights = stablehlo.multiply %filter, %fixed : tensor<3x3x32x32xf32>
  %0 = stablehlo.convolution(%image, %weights) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x20x20x32xf32>, tensor<3x3x32x32xf32>) -> tensor<1x20x20x32xf32>
  %1 = stablehlo.convolution(%0, %fixed) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x20x20x32xf32>, tensor<3x3x32x32xf32>) -> tensor<1x20x20x32xf32>
  %2 = stablehlo.add %1, %image : tensor<1x20x20x32xf32>
  %3 = stablehlo.tanh %2 : tensor<1x20x20x32xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sums = stablehlo.reduce(%3 init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<1x20x20x32xf32>, tensor<f32>) -> tensor<32xf32>

  %half = stablehlo.convert %x : (tensor<37xf32>) -> tensor<37xf16>
  %square = stablehlo.multiply %half, %half : tensor<37xf16>
  %brain = stablehlo.convert %square : (tensor<37xf16>) -> tensor<37xbf16>
  %narrow = stablehlo.convert %brain : (tensor<37xbf16>) -> tensor<37xf32>

  %odd = stablehlo.iota dim = 0 : tensor<37xi64>
  %quotient = stablehlo.divide %n, %odd : tensor<37xi64>
  %wide = stablehlo.convert %quotient : (tensor<37xi64>) -> tensor<37xf64>
  %cosine = stablehlo.cosine %wide : tensor<37xf64>
  %floor = stablehlo.floor %x : tensor<37xf32>
  %single = stablehlo.convert %cosine : (tensor<37xf64>) -> tensor<37xf32>
  %library = stablehlo.add %single, %floor : tensor<37xf32>

  %sorted = "stablehlo.sort"(%x) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<37xf32>) -> tensor<37xf32>

  %start = stablehlo.slice %x [1:4] : (tensor<37xf32>) -> tensor<3xf32>
  %first = stablehlo.constant dense<0> : tensor<i32>
  %loop:2 = stablehlo.while(%i = %first, %state = %start) : tensor<i32>, tensor<3xf32>
  cond {
    %limit = stablehlo.constant dense<20> : tensor<i32>
    %more = stablehlo.compare LT, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %turn = stablehlo.constant dense<[[0.0, 0.9, 0.1], [-0.9, 0.0, 0.2], [0.3, 0.1, 0.8]]> : tensor<3x3xf32>
    %turned = stablehlo.dot_general %turn, %state, contracting_dims = [1] x [0] : (tensor<3x3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %moved = stablehlo.add %turned, %start : tensor<3xf32>
    stablehlo.return %next, %moved : tensor<i32>, tensor<3xf32>
  }

  %pixels = stablehlo.reshape %image : (tensor<1x20x20x32xf32>) -> tensor<400x32xf32>
  %patch = stablehlo.slice %pixels [0:20, 0:32] : (tensor<400x32xf32>) -> tensor<20x32xf32>
  %svd:5 = stablehlo.custom_call @lapack_sgesdd_ffi(%patch) {mhlo.backend_config = {mode = 78 : ui8}} : (tensor<20x32xf32>) -> (tensor<20x32xf32>, tensor<20xf32>, tensor<20x20xf32>, tensor<32x32xf32>, tensor<i32>)
  %rows = stablehlo.slice %pixels [0:2, 0:32] : (tensor<400x32xf32>) -> tensor<2x32xf32>
  %signal = stablehlo.reshape %rows : (tensor<2x32xf32>) -> tensor<64xf32>
  %spectrum = stablehlo.fft %signal, type = RFFT, length = [64] : (tensor<64xf32>) -> tensor<33xcomplex<f32>>
  %sizes = stablehlo.abs %spectrum : (tensor<33xcomplex<f32>>) -> tensor<33xf32>
  return %sums, %narrow, %library, %sorted, %loop#1, %svd#1, %sizes : tensor<32xf32>, tensor<37xf32>, tensor<37xf32>, tensor<37xf32>, tensor<3xf32>, tensor<20xf32>, tensor<33xf32>
}
