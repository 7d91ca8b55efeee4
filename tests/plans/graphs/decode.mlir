module @jit_decoder attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<2x1024x2x64xf16> {tf.aliasing_output = 0 : i32}, %arg1: tensor<2x1024x2x64xf16> {tf.aliasing_output = 1 : i32}, %arg2: tensor<1x6x64xf32>, %arg3: tensor<i32>) -> (tensor<2x1024x2x64xf16> {jax.result_info = "result[0]"}, tensor<2x1024x2x64xf16> {jax.result_info = "result[1]"}, tensor<1x6x64xf32> {jax.result_info = "result[2]"}) {
    %0 = stablehlo.slice %arg0 [0:1, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %1 = stablehlo.reshape %0 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %2 = stablehlo.slice %arg1 [0:1, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %3 = stablehlo.reshape %2 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %4 = stablehlo.slice %arg2 [0:1, 0:2, 0:64] : (tensor<1x6x64xf32>) -> tensor<1x2x64xf32>
    %5 = stablehlo.convert %4 : (tensor<1x2x64xf32>) -> tensor<1x2x64xf16>
    %c = stablehlo.constant dense<0> : tensor<i32>
    %6 = stablehlo.compare LT, %arg3, %c, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_0 = stablehlo.constant dense<1024> : tensor<i32>
    %7 = stablehlo.add %arg3, %c_0 : tensor<i32>
    %8 = stablehlo.select %6, %7, %arg3 : tensor<i1>, tensor<i32>
    %c_1 = stablehlo.constant dense<0> : tensor<i32>
    %c_2 = stablehlo.constant dense<0> : tensor<i32>
    %9 = stablehlo.dynamic_update_slice %1, %5, %8, %c_1, %c_2 : (tensor<1024x2x64xf16>, tensor<1x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %10 = stablehlo.slice %arg2 [0:1, 2:4, 0:64] : (tensor<1x6x64xf32>) -> tensor<1x2x64xf32>
    %11 = stablehlo.convert %10 : (tensor<1x2x64xf32>) -> tensor<1x2x64xf16>
    %c_3 = stablehlo.constant dense<0> : tensor<i32>
    %12 = stablehlo.compare LT, %arg3, %c_3, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_4 = stablehlo.constant dense<1024> : tensor<i32>
    %13 = stablehlo.add %arg3, %c_4 : tensor<i32>
    %14 = stablehlo.select %12, %13, %arg3 : tensor<i1>, tensor<i32>
    %c_5 = stablehlo.constant dense<0> : tensor<i32>
    %c_6 = stablehlo.constant dense<0> : tensor<i32>
    %15 = stablehlo.dynamic_update_slice %3, %11, %14, %c_5, %c_6 : (tensor<1024x2x64xf16>, tensor<1x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %16 = stablehlo.iota dim = 0 : tensor<1024xi32>
    %17 = stablehlo.iota dim = 0 : tensor<1xi32>
    %18 = stablehlo.broadcast_in_dim %17, dims = [0] : (tensor<1xi32>) -> tensor<1x1xi32>
    %19 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<i32>) -> tensor<1x1xi32>
    %20 = stablehlo.add %19, %18 : tensor<1x1xi32>
    %21 = stablehlo.broadcast_in_dim %16, dims = [1] : (tensor<1024xi32>) -> tensor<1x1024xi32>
    %22 = stablehlo.broadcast_in_dim %20, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<1x1024xi32>
    %23 = stablehlo.compare LE, %21, %22, SIGNED : (tensor<1x1024xi32>, tensor<1x1024xi32>) -> tensor<1x1024xi1>
    %24 = stablehlo.convert %9 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %25 = stablehlo.broadcast_in_dim %24, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %26 = stablehlo.reshape %25 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %27 = stablehlo.convert %15 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %28 = stablehlo.broadcast_in_dim %27, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %29 = stablehlo.reshape %28 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %30 = stablehlo.broadcast_in_dim %arg2, dims = [1, 2, 3] : (tensor<1x6x64xf32>) -> tensor<1x1x6x64xf32>
    %31 = stablehlo.broadcast_in_dim %26, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %32 = stablehlo.broadcast_in_dim %29, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %33 = stablehlo.broadcast_in_dim %23, dims = [2, 3] : (tensor<1x1024xi1>) -> tensor<1x1x1x1024xi1>
    %34 = stablehlo.reshape %30 : (tensor<1x1x6x64xf32>) -> tensor<1x1x6x1x64xf32>
    %35 = stablehlo.broadcast_in_dim %33, dims = [0, 1, 3, 4] : (tensor<1x1x1x1024xi1>) -> tensor<1x1x1x1x1024xi1>
    %36 = stablehlo.dot_general %34, %31, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<1x1x6x1x64xf32>, tensor<1x1024x6x64xf32>) -> tensor<1x6x1x1x1024xf32>
    %cst = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %37 = stablehlo.broadcast_in_dim %cst, dims = [] : (tensor<f32>) -> tensor<1x6x1x1x1024xf32>
    %38 = stablehlo.multiply %36, %37 : tensor<1x6x1x1x1024xf32>
    %c_7 = stablehlo.constant dense<true> : tensor<i1>
    %39 = stablehlo.broadcast_in_dim %c_7, dims = [] : (tensor<i1>) -> tensor<1x6x1x1024xi1>
    %40 = stablehlo.broadcast_in_dim %39, dims = [1, 2, 3, 4] : (tensor<1x6x1x1024xi1>) -> tensor<1x1x6x1x1024xi1>
    %41 = stablehlo.transpose %35, dims = [2, 0, 1, 3, 4] : (tensor<1x1x1x1x1024xi1>) -> tensor<1x1x1x1x1024xi1>
    %42 = stablehlo.broadcast_in_dim %41, dims = [0, 1, 2, 3, 4] : (tensor<1x1x1x1x1024xi1>) -> tensor<1x1x6x1x1024xi1>
    %43 = stablehlo.and %40, %42 : tensor<1x1x6x1x1024xi1>
    %cst_8 = stablehlo.constant dense<-2.38197633E+38> : tensor<f32>
    %44 = call @_where(%43, %38, %cst_8) : (tensor<1x1x6x1x1024xi1>, tensor<1x6x1x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x1x1024xf32>
    %cst_9 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %45 = stablehlo.reduce(%44 init: %cst_9) applies stablehlo.maximum across dimensions = [4] : (tensor<1x1x6x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x1xf32>
    %cst_10 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %46 = stablehlo.broadcast_in_dim %cst_10, dims = [] : (tensor<f32>) -> tensor<1x1x6x1xf32>
    %47 = stablehlo.maximum %46, %45 : tensor<1x1x6x1xf32>
    %48 = stablehlo.broadcast_in_dim %47, dims = [0, 1, 2, 3] : (tensor<1x1x6x1xf32>) -> tensor<1x1x6x1x1xf32>
    %49 = stablehlo.broadcast_in_dim %48, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x1x1xf32>) -> tensor<1x1x6x1x1024xf32>
    %50 = stablehlo.subtract %44, %49 : tensor<1x1x6x1x1024xf32>
    %51 = stablehlo.exponential %50 : tensor<1x1x6x1x1024xf32>
    %cst_11 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %52 = stablehlo.reduce(%51 init: %cst_11) applies stablehlo.add across dimensions = [4] : (tensor<1x1x6x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x1xf32>
    %53 = stablehlo.broadcast_in_dim %52, dims = [0, 1, 2, 3] : (tensor<1x1x6x1xf32>) -> tensor<1x1x6x1x1xf32>
    %54 = stablehlo.broadcast_in_dim %53, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x1x1xf32>) -> tensor<1x1x6x1x1024xf32>
    %55 = stablehlo.divide %51, %54 : tensor<1x1x6x1x1024xf32>
    %56 = stablehlo.dot_general %32, %55, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<1x1024x6x64xf32>, tensor<1x1x6x1x1024xf32>) -> tensor<1x6x64x1x1xf32>
    %57 = stablehlo.transpose %56, dims = [3, 0, 4, 1, 2] : (tensor<1x6x64x1x1xf32>) -> tensor<1x1x1x6x64xf32>
    %58 = stablehlo.transpose %57, dims = [1, 2, 3, 0, 4] : (tensor<1x1x1x6x64xf32>) -> tensor<1x1x6x1x64xf32>
    %59 = stablehlo.reshape %58 : (tensor<1x1x6x1x64xf32>) -> tensor<1x1x6x64xf32>
    %60 = stablehlo.reshape %59 : (tensor<1x1x6x64xf32>) -> tensor<1x6x64xf32>
    %c_12 = stablehlo.constant dense<0> : tensor<i32>
    %61 = stablehlo.broadcast_in_dim %c_12, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %62 = "stablehlo.scatter"(%arg0, %61, %9) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    %c_13 = stablehlo.constant dense<0> : tensor<i32>
    %63 = stablehlo.broadcast_in_dim %c_13, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %64 = "stablehlo.scatter"(%arg1, %63, %15) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    %65 = stablehlo.slice %62 [1:2, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %66 = stablehlo.reshape %65 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %67 = stablehlo.slice %64 [1:2, 0:1024, 0:2, 0:64] : (tensor<2x1024x2x64xf16>) -> tensor<1x1024x2x64xf16>
    %68 = stablehlo.reshape %67 : (tensor<1x1024x2x64xf16>) -> tensor<1024x2x64xf16>
    %69 = stablehlo.slice %60 [0:1, 0:2, 0:64] : (tensor<1x6x64xf32>) -> tensor<1x2x64xf32>
    %70 = stablehlo.convert %69 : (tensor<1x2x64xf32>) -> tensor<1x2x64xf16>
    %c_14 = stablehlo.constant dense<0> : tensor<i32>
    %71 = stablehlo.compare LT, %arg3, %c_14, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_15 = stablehlo.constant dense<1024> : tensor<i32>
    %72 = stablehlo.add %arg3, %c_15 : tensor<i32>
    %73 = stablehlo.select %71, %72, %arg3 : tensor<i1>, tensor<i32>
    %c_16 = stablehlo.constant dense<0> : tensor<i32>
    %c_17 = stablehlo.constant dense<0> : tensor<i32>
    %74 = stablehlo.dynamic_update_slice %66, %70, %73, %c_16, %c_17 : (tensor<1024x2x64xf16>, tensor<1x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %75 = stablehlo.slice %60 [0:1, 2:4, 0:64] : (tensor<1x6x64xf32>) -> tensor<1x2x64xf32>
    %76 = stablehlo.convert %75 : (tensor<1x2x64xf32>) -> tensor<1x2x64xf16>
    %c_18 = stablehlo.constant dense<0> : tensor<i32>
    %77 = stablehlo.compare LT, %arg3, %c_18, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %c_19 = stablehlo.constant dense<1024> : tensor<i32>
    %78 = stablehlo.add %arg3, %c_19 : tensor<i32>
    %79 = stablehlo.select %77, %78, %arg3 : tensor<i1>, tensor<i32>
    %c_20 = stablehlo.constant dense<0> : tensor<i32>
    %c_21 = stablehlo.constant dense<0> : tensor<i32>
    %80 = stablehlo.dynamic_update_slice %68, %76, %79, %c_20, %c_21 : (tensor<1024x2x64xf16>, tensor<1x2x64xf16>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1024x2x64xf16>
    %81 = stablehlo.iota dim = 0 : tensor<1024xi32>
    %82 = stablehlo.iota dim = 0 : tensor<1xi32>
    %83 = stablehlo.broadcast_in_dim %82, dims = [0] : (tensor<1xi32>) -> tensor<1x1xi32>
    %84 = stablehlo.broadcast_in_dim %arg3, dims = [] : (tensor<i32>) -> tensor<1x1xi32>
    %85 = stablehlo.add %84, %83 : tensor<1x1xi32>
    %86 = stablehlo.broadcast_in_dim %81, dims = [1] : (tensor<1024xi32>) -> tensor<1x1024xi32>
    %87 = stablehlo.broadcast_in_dim %85, dims = [0, 1] : (tensor<1x1xi32>) -> tensor<1x1024xi32>
    %88 = stablehlo.compare LE, %86, %87, SIGNED : (tensor<1x1024xi32>, tensor<1x1024xi32>) -> tensor<1x1024xi1>
    %89 = stablehlo.convert %74 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %90 = stablehlo.broadcast_in_dim %89, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %91 = stablehlo.reshape %90 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %92 = stablehlo.convert %80 : (tensor<1024x2x64xf16>) -> tensor<1024x2x64xf32>
    %93 = stablehlo.broadcast_in_dim %92, dims = [0, 1, 3] : (tensor<1024x2x64xf32>) -> tensor<1024x2x3x64xf32>
    %94 = stablehlo.reshape %93 : (tensor<1024x2x3x64xf32>) -> tensor<1024x6x64xf32>
    %95 = stablehlo.broadcast_in_dim %60, dims = [1, 2, 3] : (tensor<1x6x64xf32>) -> tensor<1x1x6x64xf32>
    %96 = stablehlo.broadcast_in_dim %91, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %97 = stablehlo.broadcast_in_dim %94, dims = [1, 2, 3] : (tensor<1024x6x64xf32>) -> tensor<1x1024x6x64xf32>
    %98 = stablehlo.broadcast_in_dim %88, dims = [2, 3] : (tensor<1x1024xi1>) -> tensor<1x1x1x1024xi1>
    %99 = stablehlo.reshape %95 : (tensor<1x1x6x64xf32>) -> tensor<1x1x6x1x64xf32>
    %100 = stablehlo.broadcast_in_dim %98, dims = [0, 1, 3, 4] : (tensor<1x1x1x1024xi1>) -> tensor<1x1x1x1x1024xi1>
    %101 = stablehlo.dot_general %99, %96, batching_dims = [0, 2] x [0, 2], contracting_dims = [4] x [3], precision = [DEFAULT, DEFAULT] : (tensor<1x1x6x1x64xf32>, tensor<1x1024x6x64xf32>) -> tensor<1x6x1x1x1024xf32>
    %cst_22 = stablehlo.constant dense<1.250000e-01> : tensor<f32>
    %102 = stablehlo.broadcast_in_dim %cst_22, dims = [] : (tensor<f32>) -> tensor<1x6x1x1x1024xf32>
    %103 = stablehlo.multiply %101, %102 : tensor<1x6x1x1x1024xf32>
    %c_23 = stablehlo.constant dense<true> : tensor<i1>
    %104 = stablehlo.broadcast_in_dim %c_23, dims = [] : (tensor<i1>) -> tensor<1x6x1x1024xi1>
    %105 = stablehlo.broadcast_in_dim %104, dims = [1, 2, 3, 4] : (tensor<1x6x1x1024xi1>) -> tensor<1x1x6x1x1024xi1>
    %106 = stablehlo.transpose %100, dims = [2, 0, 1, 3, 4] : (tensor<1x1x1x1x1024xi1>) -> tensor<1x1x1x1x1024xi1>
    %107 = stablehlo.broadcast_in_dim %106, dims = [0, 1, 2, 3, 4] : (tensor<1x1x1x1x1024xi1>) -> tensor<1x1x6x1x1024xi1>
    %108 = stablehlo.and %105, %107 : tensor<1x1x6x1x1024xi1>
    %cst_24 = stablehlo.constant dense<-2.38197633E+38> : tensor<f32>
    %109 = call @_where(%108, %103, %cst_24) : (tensor<1x1x6x1x1024xi1>, tensor<1x6x1x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x1x1024xf32>
    %cst_25 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %110 = stablehlo.reduce(%109 init: %cst_25) applies stablehlo.maximum across dimensions = [4] : (tensor<1x1x6x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x1xf32>
    %cst_26 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %111 = stablehlo.broadcast_in_dim %cst_26, dims = [] : (tensor<f32>) -> tensor<1x1x6x1xf32>
    %112 = stablehlo.maximum %111, %110 : tensor<1x1x6x1xf32>
    %113 = stablehlo.broadcast_in_dim %112, dims = [0, 1, 2, 3] : (tensor<1x1x6x1xf32>) -> tensor<1x1x6x1x1xf32>
    %114 = stablehlo.broadcast_in_dim %113, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x1x1xf32>) -> tensor<1x1x6x1x1024xf32>
    %115 = stablehlo.subtract %109, %114 : tensor<1x1x6x1x1024xf32>
    %116 = stablehlo.exponential %115 : tensor<1x1x6x1x1024xf32>
    %cst_27 = stablehlo.constant dense<0.000000e+00> : tensor<f32>
    %117 = stablehlo.reduce(%116 init: %cst_27) applies stablehlo.add across dimensions = [4] : (tensor<1x1x6x1x1024xf32>, tensor<f32>) -> tensor<1x1x6x1xf32>
    %118 = stablehlo.broadcast_in_dim %117, dims = [0, 1, 2, 3] : (tensor<1x1x6x1xf32>) -> tensor<1x1x6x1x1xf32>
    %119 = stablehlo.broadcast_in_dim %118, dims = [0, 1, 2, 3, 4] : (tensor<1x1x6x1x1xf32>) -> tensor<1x1x6x1x1024xf32>
    %120 = stablehlo.divide %116, %119 : tensor<1x1x6x1x1024xf32>
    %121 = stablehlo.dot_general %97, %120, batching_dims = [0, 2] x [1, 2], contracting_dims = [1] x [4], precision = [DEFAULT, DEFAULT] : (tensor<1x1024x6x64xf32>, tensor<1x1x6x1x1024xf32>) -> tensor<1x6x64x1x1xf32>
    %122 = stablehlo.transpose %121, dims = [3, 0, 4, 1, 2] : (tensor<1x6x64x1x1xf32>) -> tensor<1x1x1x6x64xf32>
    %123 = stablehlo.transpose %122, dims = [1, 2, 3, 0, 4] : (tensor<1x1x1x6x64xf32>) -> tensor<1x1x6x1x64xf32>
    %124 = stablehlo.reshape %123 : (tensor<1x1x6x1x64xf32>) -> tensor<1x1x6x64xf32>
    %125 = stablehlo.reshape %124 : (tensor<1x1x6x64xf32>) -> tensor<1x6x64xf32>
    %c_28 = stablehlo.constant dense<1> : tensor<i32>
    %126 = stablehlo.broadcast_in_dim %c_28, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %127 = "stablehlo.scatter"(%62, %126, %74) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    %c_29 = stablehlo.constant dense<1> : tensor<i32>
    %128 = stablehlo.broadcast_in_dim %c_29, dims = [] : (tensor<i32>) -> tensor<1xi32>
    %129 = "stablehlo.scatter"(%64, %128, %80) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0]>, unique_indices = true}> ({
    ^bb0(%arg4: tensor<f16>, %arg5: tensor<f16>):
      stablehlo.return %arg5 : tensor<f16>
    }) : (tensor<2x1024x2x64xf16>, tensor<1xi32>, tensor<1024x2x64xf16>) -> tensor<2x1024x2x64xf16>
    return %127, %129, %125 : tensor<2x1024x2x64xf16>, tensor<2x1024x2x64xf16>, tensor<1x6x64xf32>
  }
  func.func private @_where(%arg0: tensor<1x1x6x1x1024xi1>, %arg1: tensor<1x6x1x1x1024xf32>, %arg2: tensor<f32>) -> tensor<1x1x6x1x1024xf32> {
    %0 = stablehlo.broadcast_in_dim %arg2, dims = [] : (tensor<f32>) -> tensor<1x6x1x1024xf32>
    %1 = stablehlo.broadcast_in_dim %0, dims = [1, 2, 3, 4] : (tensor<1x6x1x1024xf32>) -> tensor<1x1x6x1x1024xf32>
    %2 = stablehlo.transpose %arg1, dims = [3, 0, 1, 2, 4] : (tensor<1x6x1x1x1024xf32>) -> tensor<1x1x6x1x1024xf32>
    %3 = stablehlo.select %arg0, %2, %1 : tensor<1x1x6x1x1024xi1>, tensor<1x1x6x1x1024xf32>
    return %3 : tensor<1x1x6x1x1024xf32>
  }
}
