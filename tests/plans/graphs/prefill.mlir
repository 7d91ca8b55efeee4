module @jit_decoder attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x1024x2x64xf16> {tf.aliasing_output = 0 : i32}, %arg1: tensor<2x1024x2x64xf16> {tf.aliasing_output = 1 : i32}, %arg2: tensor<64x6x64xf32>, %arg3: tensor<i32>) -> (tensor<2x1024x2x64xf16> {jax.result_info = "result[0]"}, tensor<2x1024x2x64xf16> {jax.result_info = "result[1]"}, tensor<64x6x64xf32> {jax.result_info = "result[2]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %1 = stablehlo.reshape %0 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %2 = stablehlo.slice %arg1 [0:1, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %3 = stablehlo.reshape %2 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %4 = stablehlo.slice %arg2 [0:64, 0:2, 0:64] : (tensor<64x6x64xf32>) -> tensor<64x2x64xf32>
    %5 = stablehlo.convert %4 : (tensor<64x2x64xf32>) -> tensor<64x2x64xf16>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.compare LT, %arg3, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1024> : tensor<i32>
    %7 = stablehlo.add %arg3, %c_0 : tensor<i32>
    %8 = stablehlo.select %6, %7, %arg3 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.dynamic_update_slice %1, %5, %8, %c_1, %c_2 : (tensor<1024x2x64xf16>, tensor<64x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %10 = stablehlo.slice %arg2 [0:64, 2:4, 0:64] : (tensor<64x6x64xf32>) -> tensor<64x2x64xf32>
    %11 = stablehlo.convert %10 : (tensor<64x2x64xf32>) -> tensor<64x2x64xf16>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %12 = stablehlo.compare LT, %arg3, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_4 = stablehlo.constant dense<1024> : tensor<i32>
    %13 = stablehlo.add %arg3, %c_4 : tensor<i32>
    %14 = stablehlo.select %12, %13, %arg3 : tensor<i1>, tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %15 = stablehlo.dynamic_update_slice %3, %11, %14, %c_5, %c_6 : (tensor<1024x2x64xf16>, tensor<64x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %16 = stablehlo.iota dim = 0 : tensor<1024xi32>
    %17 = stablehlo.iota dim = 0 : tensor<64xi32>
    %18 = stablehlo.broadcast_in_dim %17, dims = [0] : (tensor<64xi32>) -> tensor<64x1xi32>
    %19 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<i32>) -> tensor<64x1xi32>
    %20 = stablehlo.add %19, %18 : tensor<64x1xi32>
    %21 = stablehlo.broadcast_in_dim %16, dims = [1] : (tensor<1024xi32>) -> tensor<1x1024xi32>
    %22 = stablehlo.broadcast_in_dim %21, dims = [0, 1] : (tensor<1x1024xi32>) -> tensor<64x1024xi32>
    %23 = stablehlo.broadcast_in_dim %20, dims = [0, 1] : (tensor<64x1xi32>) -> tensor<64x1024xi32>
    %24 = stablehlo.compare LE, %22, %23, SIGNED : (tensor<64x1024xi32>, tensor<64x1024xi32>) -> tensor<64x1024xi1>
    %25 = stablehlo.convert %9 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %26 = stablehlo.broadcast_in_dim %25, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %27 = stablehlo.reshape %26 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %28 = stablehlo.convert %15 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %29 = stablehlo.broadcast_in_dim %28, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %30 = stablehlo.reshape %29 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %31 = stablehlo.broadcast_in_dim %arg2, dims = [1, 2, 3] : (tensor<64x6x64xf32>) -> tensor<1x64x6x64xf32>
    %32 = stablehlo.broadcast_in_dim %27, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %33 = stablehlo.broadcast_in_dim %30, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %34 = stablehlo.broadcast_in_dim %24, dims = [2, 3] : (tensor<64x1024xi1>) -> tensor<1x1x64x1024xi1>
    %35 = stablehlo.reshape %31 : (tensor<1x64x6x64xf32>) -> tensor<1x64x6x1x64xf32>
    %36 = stablehlo.broadcast_in_dim %34, dims = [0, 1, 3, 4] : (tensor<1x1x64x1024xi1>) -> tensor<1x1x1x64x1024xi1>
    %37 = stablehlo.dot_general %35, %32, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<1x64x6x1x64xf32>, tensor<1x1024x6x64xf32>) -> tensor<1x6x64x1x1024xf32>
    %cst = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %38 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x6x64x1x1024xf32>
    %39 = stablehlo.multiply %37, %38 : tensor<1x6x64x1x1024xf32>
    %c_7 = stablehlo.constant dense<true> : tensor<i1>
    %40 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i1>) -> tensor<1x6x64x1024xi1>
    %41 = stablehlo.broadcast_in_dim %40, dims = [1, 2, 3, 4] : (tensor<1x6x64x1024xi1>) -> tensor<1x1x6x64x1024xi1>
    %42 = stablehlo.transpose %36, dims = [2, 0, 1, 3, 4] : (tensor<1x1x1x64x1024xi1>) -> tensor<1x1x1x64x1024xi1>
    %43 = stablehlo.broadcast_in_dim %42, dims = [0, 1, 2, 3, 4] : (tensor<1x1x1x64x1024xi1>) -> tensor<1x1x6x64x1024xi1>
    %44 = stablehlo.and %41, %43 : tensor<1x1x6x64x1024xi1>
    %cst_8 = stablehlo.constant dense<-2.38197633E+38> : tensor<f32>
    %45 = call @_where(%44, %39, %cst_8) : (tensor<1x1x6x64x1024xi1>, tensor<1x6x64x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x64x1024xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %46 = stablehlo.reduce(%45 init: %cst_9) applies stablehlo.maximum across dimensions = [4] : (tensor<1x1x6x64x1024xf32>, tensor<f32>) -> tensor<1x1x6x64xf32>
    %cst_10 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %47 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<1x1x6x64xf32>
    %48 = stablehlo.maximum %47, %46 : tensor<1x1x6x64xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2, 3] : (tensor<1x1x6x64xf32>) -> tensor<1x1x6x64x1xf32>
    %50 = stablehlo.broadcast_in_dim %49, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x64x1xf32>) -> tensor<1x1x6x64x1024xf32>
    %51 = stablehlo.subtract %45, %50 : tensor<1x1x6x64x1024xf32>
    %52 = stablehlo.exponential %51 : tensor<1x1x6x64x1024xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %53 = stablehlo.reduce(%52 init: %cst_11) applies stablehlo.add across dimensions = [4] : (tensor<1x1x6x64x1024xf32>, tensor<f32>) -> tensor<1x1x6x64xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2, 3] : (tensor<1x1x6x64xf32>) -> tensor<1x1x6x64x1xf32>
    %55 = stablehlo.broadcast_in_dim %54, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x64x1xf32>) -> tensor<1x1x6x64x1024xf32>
    %56 = stablehlo.divide %52, %55 : tensor<1x1x6x64x1024xf32>
    %57 = stablehlo.dot_general %33, %56, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<1x1024x6x64xf32>, tensor<1x1x6x64x1024xf32>) -> tensor<1x6x64x1x64xf32>
    %58 = stablehlo.transpose %57, dims = [3, 0, 4, 1, 2] : (tensor<1x6x64x1x64xf32>) -> tensor<1x1x64x6x64xf32>
    %59 = stablehlo.transpose %58, dims = [1, 2, 3, 0, 4] : (tensor<1x1x64x6x64xf32>) -> tensor<1x64x6x1x64xf32>
    %60 = stablehlo.reshape %59 : (tensor<1x64x6x1x64xf32>) -> tensor<1x64x6x64xf32>
    %61 = stablehlo.reshape %60 : (tensor<1x64x6x64xf32>) -> tensor<64x6x64xf32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %62 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %63 = "stablehlo.scatter"(%arg0, %62, %9) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %64 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %65 = "stablehlo.scatter"(%arg1, %64, %15) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    %66 = stablehlo.slice %63 [1:2, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %67 = stablehlo.reshape %66 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %68 = stablehlo.slice %65 [1:2, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %69 = stablehlo.reshape %68 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %70 = stablehlo.slice %61 [0:64, 0:2, 0:64] : (tensor<64x6x64xf32>) -> tensor<64x2x64xf32>
    %71 = stablehlo.convert %70 : (tensor<64x2x64xf32>) -> tensor<64x2x64xf16>
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %72 = stablehlo.compare LT, %arg3, %c_14, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_15 = stablehlo.constant dense<1024> : tensor<i32>
    %73 = stablehlo.add %arg3, %c_15 : tensor<i32>
    %74 = stablehlo.select %72, %73, %arg3 : tensor<i1>, tensor<i32>
    %c_16 = stablehlo.constant dense<0> : tensor<i32>
    %c_17 = stablehlo.constant dense<0> : tensor<i32>
    %75 = stablehlo.dynamic_update_slice %67, %71, %74, %c_16, %c_17 : (tensor<1024x2x64xf16>, tensor<64x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %76 = stablehlo.slice %61 [0:64, 2:4, 0:64] : (tensor<64x6x64xf32>) -> tensor<64x2x64xf32>
    %77 = stablehlo.convert %76 : (tensor<64x2x64xf32>) -> tensor<64x2x64xf16>
    %c_18 = stablehlo.constant dense<0> : tensor<i32>
    %78 = stablehlo.compare LT, %arg3, %c_18, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_19 = stablehlo.constant dense<1024> : tensor<i32>
    %79 = stablehlo.add %arg3, %c_19 : tensor<i32>
    %80 = stablehlo.select %78, %79, %arg3 : tensor<i1>, tensor<i32>
    %c_20 = stablehlo.constant dense<0> : tensor<i32>
    %c_21 = stablehlo.constant dense<0> : tensor<i32>
    %81 = stablehlo.dynamic_update_slice %69, %77, %80, %c_20, %c_21 : (tensor<1024x2x64xf16>, tensor<64x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %82 = stablehlo.iota dim = 0 : tensor<1024xi32>
    %83 = stablehlo.iota dim = 0 : tensor<64xi32>
    %84 = stablehlo.broadcast_in_dim %83, dims = [0] : (tensor<64xi32>) -> tensor<64x1xi32>
    %85 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<i32>) -> tensor<64x1xi32>
    %86 = stablehlo.add %85, %84 : tensor<64x1xi32>
    %87 = stablehlo.broadcast_in_dim %82, dims = [1] : (tensor<1024xi32>) -> tensor<1x1024xi32>
    %88 = stablehlo.broadcast_in_dim %87, dims = [0, 1] : (tensor<1x1024xi32>) -> tensor<64x1024xi32>
    %89 = stablehlo.broadcast_in_dim %86, dims = [0, 1] : (tensor<64x1xi32>) -> tensor<64x1024xi32>
    %90 = stablehlo.compare LE, %88, %89, SIGNED : (tensor<64x1024xi32>, tensor<64x1024xi32>) -> tensor<64x1024xi1>
    %91 = stablehlo.convert %75 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %92 = stablehlo.broadcast_in_dim %91, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %93 = stablehlo.reshape %92 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %94 = stablehlo.convert %81 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %95 = stablehlo.broadcast_in_dim %94, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %96 = stablehlo.reshape %95 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %97 = stablehlo.broadcast_in_dim %61, dims = [1, 2, 3] : (tensor<64x6x64xf32>) -> tensor<1x64x6x64xf32>
    %98 = stablehlo.broadcast_in_dim %93, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %99 = stablehlo.broadcast_in_dim %96, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %100 = stablehlo.broadcast_in_dim %90, dims = [2, 3] : (tensor<64x1024xi1>) -> tensor<1x1x64x1024xi1>
    %101 = stablehlo.reshape %97 : (tensor<1x64x6x64xf32>) -> tensor<1x64x6x1x64xf32>
    %102 = stablehlo.broadcast_in_dim %100, dims = [0, 1, 3, 4] : (tensor<1x1x64x1024xi1>) -> tensor<1x1x1x64x1024xi1>
    %103 = stablehlo.dot_general %101, %98, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<1x64x6x1x64xf32>, tensor<1x1024x6x64xf32>) -> tensor<1x6x64x1x1024xf32>
    %cst_22 = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %104 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<1x6x64x1x1024xf32>
    %105 = stablehlo.multiply %103, %104 : tensor<1x6x64x1x1024xf32>
    %c_23 = stablehlo.constant dense<true> : tensor<i1>
    %106 = stablehlo.broadcast_in_dim %c_23, dims = [] : (tensor<i1>) -> tensor<1x6x64x1024xi1>
    %107 = stablehlo.broadcast_in_dim %106, dims = [1, 2, 3, 4] : (tensor<1x6x64x1024xi1>) -> tensor<1x1x6x64x1024xi1>
    %108 = stablehlo.transpose %102, dims = [2, 0, 1, 3, 4] : (tensor<1x1x1x64x1024xi1>) -> tensor<1x1x1x64x1024xi1>
    %109 = stablehlo.broadcast_in_dim %108, dims = [0, 1, 2, 3, 4] : (tensor<1x1x1x64x1024xi1>) -> tensor<1x1x6x64x1024xi1>
    %110 = stablehlo.and %107, %109 : tensor<1x1x6x64x1024xi1>
    %cst_24 = stablehlo.constant dense<-2.38197633E+38> : tensor<f32>
    %111 = call @_where(%110, %105, %cst_24) : (tensor<1x1x6x64x1024xi1>, tensor<1x6x64x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x64x1024xf32>
    %cst_25 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %112 = stablehlo.reduce(%111 init: %cst_25) applies stablehlo.maximum across dimensions = [4] : (tensor<1x1x6x64x1024xf32>, tensor<f32>) -> tensor<1x1x6x64xf32>
    %cst_26 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %113 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<1x1x6x64xf32>
    %114 = stablehlo.maximum %113, %112 : tensor<1x1x6x64xf32>
    %115 = stablehlo.broadcast_in_dim %114, dims = [0, 1, 2, 3] : (tensor<1x1x6x64xf32>) -> tensor<1x1x6x64x1xf32>
    %116 = stablehlo.broadcast_in_dim %115, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x64x1xf32>) -> tensor<1x1x6x64x1024xf32>
    %117 = stablehlo.subtract %111, %116 : tensor<1x1x6x64x1024xf32>
    %118 = stablehlo.exponential %117 : tensor<1x1x6x64x1024xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %119 = stablehlo.reduce(%118 init: %cst_27) applies stablehlo.add across dimensions = [4] : (tensor<1x1x6x64x1024xf32>, tensor<f32>) -> tensor<1x1x6x64xf32>
    %120 = stablehlo.broadcast_in_dim %119, dims = [0, 1, 2, 3] : (tensor<1x1x6x64xf32>) -> tensor<1x1x6x64x1xf32>
    %121 = stablehlo.broadcast_in_dim %120, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x64x1xf32>) -> tensor<1x1x6x64x1024xf32>
    %122 = stablehlo.divide %118, %121 : tensor<1x1x6x64x1024xf32>
    %123 = stablehlo.dot_general %99, %122, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<1x1024x6x64xf32>, tensor<1x1x6x64x1024xf32>) -> tensor<1x6x64x1x64xf32>
    %124 = stablehlo.transpose %123, dims = [3, 0, 4, 1, 2] : (tensor<1x6x64x1x64xf32>) -> tensor<1x1x64x6x64xf32>
    %125 = stablehlo.transpose %124, dims = [1, 2, 3, 0, 4] : (tensor<1x1x64x6x64xf32>) -> tensor<1x64x6x1x64xf32>
    %126 = stablehlo.reshape %125 : (tensor<1x64x6x1x64xf32>) -> tensor<1x64x6x64xf32>
    %127 = stablehlo.reshape %126 : (tensor<1x64x6x64xf32>) -> tensor<64x6x64xf32>
    %c_28 = stablehlo.constant dense<1> : tensor<i32>
    %128 = stablehlo.broadcast_in_dim %c_28, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %129 = "stablehlo.scatter"(%63, %128, %75) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    %c_29 = stablehlo.constant dense<1> : tensor<i32>
    %130 = stablehlo.broadcast_in_dim %c_29, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %131 = "stablehlo.scatter"(%65, %130, %81) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    return %129, %131, %127 : tensor<2x1024x2x64xf16>, tensor<2x1024x2x64xf16>, tensor<64x6x64xf32>
  }
  func.func private @_where(%arg0: tensor<1x1x6x64x1024xi1>, %arg1: tensor<1x6x64x1x1024xf32>, %arg2: tensor<f32>) -> tensor<1x1x6x64x1024xf32> {
    %0 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<1x6x64x1024xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [1, 2, 3, 4] : (tensor<1x6x64x1024xf32>) -> tensor<1x1x6x64x1024xf32>
    %2 = stablehlo.transpose %arg1, dims = [3, 0, 1, 2, 4] : (tensor<1x6x64x1x1024xf32>) -> tensor<1x1x6x64x1024xf32>
    %3 = stablehlo.select %arg0, %2, %1 : tensor<1x1x6x64x1024xi1>, tensor<1x1x6x64x1024xf32>
    return %3 : tensor<1x1x6x64x1024xf32>
  }
}
