// In the form that jax.export gives to f(p, y) = p['x'].reshape(-1) / b, where p['x'] is [b, 2] and
// y is [2*n + b].
module @jit_f attributes {jax.uses_shape_polymorphism = true} {
  func.func public @main(%x: tensor<?x2xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
    %zero = stablehlo.constant dense<0> : tensor<i32>
    %two = stablehlo.constant dense<2> : tensor<i32>
    %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x2xf32>) -> tensor<i32>
    %length = stablehlo.get_dimension_size %y, dim = 0 : (tensor<?xf32>) -> tensor<i32>
    %rest = stablehlo.subtract %length, %b : tensor<i32>
    %odd = stablehlo.remainder %rest, %two : tensor<i32>
    %fits = stablehlo.compare EQ, %odd, %zero, SIGNED : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.custom_call @shape_assertion(%fits, %odd, %b) {error_message = "Remainder {0} for 'n', with 'b' = {1}. Using the following polymorphic shapes specifications: args[0]['x'].shape = (b, 2),args[1].shape = (2*n + b,). Obtained", has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
    %r:2 = call @_wrapped_jax_export_main(%b, %x, %y) : (tensor<i32>, tensor<?x2xf32>, tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>)
    return %r#0, %r#1 : tensor<?xf32>, tensor<?xf32>
  }
  func.func private @_wrapped_jax_export_main(%b: tensor<i32> {jax.global_constant = "b"}, %x: tensor<?x2xf32> loc("p['x']"), %y: tensor<?xf32> loc("y")) -> (tensor<?xf32>, tensor<?xf32>) {
    %count = stablehlo.add %b, %b : tensor<i32>
    %shape = stablehlo.reshape %count : (tensor<i32>) -> tensor<1xi32>
    %flat = stablehlo.dynamic_reshape %x, %shape : (tensor<?x2xf32>, tensor<1xi32>) -> tensor<?xf32>
    %scaled = call @over(%b, %flat) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
    %other = call @over(%b, %y) : (tensor<i32>, tensor<?xf32>) -> tensor<?xf32>
    return %scaled, %other : tensor<?xf32>, tensor<?xf32>
  }
  func.func private @over(%b: tensor<i32>, %v: tensor<?xf32>) -> tensor<?xf32> {
    %length = stablehlo.get_dimension_size %v, dim = 0 : (tensor<?xf32>) -> tensor<i32>
    %shape = stablehlo.reshape %length : (tensor<i32>) -> tensor<1xi32>
    %real = stablehlo.convert %b : (tensor<i32>) -> tensor<f32>
    %all = stablehlo.dynamic_broadcast_in_dim %real, %shape, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %r = stablehlo.divide %v, %all : tensor<?xf32>
    return %r : tensor<?xf32>
  }
}
