#include <cmath>

#include "compiler/passes/testing.h"

namespace {

using std::string;

class QuantisationTest : public PassTest {
 protected:
  QuantisationTest() { microcontroller_.cpu.vector_bytes = 4; }

  // Defines NAME, an f32 of those dimensions that is filled with the value.
  static string Full(const string &name, const string &dims, double value) {
    return name + "0 = f32[] constant(" + testing::PrintToString(value) + ")\n" + name + " = f32" +
           dims + " broadcast(" + name + "0), dimensions={}\n";
  }

  static string Affine(const string &name, const string &dims, double scale, int zero) {
    return Full(name + "_s", dims, scale) + Full(name + "_z", dims, zero);
  }

  // Defines NAME, the dequantise of the next parameter.
  string Input(const string &name, const string &type, const string &dims, double scale, int zero) {
    return name + "_q = " + type + dims + " parameter(" + std::to_string(parameters_++) + ")\n" +
           Affine(name, dims, scale, zero) + name + " = f32" + dims + " dequantise(" + name +
           "_q, " + name + "_s, " + name + "_z)\n";
  }

  // Ends a module with the quantise of r.
  string Output(const string &dims, double scale, int zero, const string &type = "u8") {
    parameters_ = 0;
    return Affine("y", dims, scale, zero) + "ROOT y = " + type + dims + " quantise(r, y_s, y_z)";
  }

  static string Join(std::initializer_list<string> parts) {
    string text;
    for (const string &part : parts) text += part + "\n";
    return text;
  }

  // Checks that the results stay within one step, and that few move at all.
  HloModule *Lower(std::initializer_list<string> parts, const Device *whole_pipeline = nullptr) {
    HloModule *module = Module(Join(parts));
    const auto arguments = RandomArguments(module->entry, -128, 255);
    const HloLiteral *expected = Evaluate(module, arguments);
    if (whole_pipeline != nullptr) {
      run_passes(module, whole_pipeline, nullptr, nullptr, &diagnostics_);
    } else {
      sink_dequantisation(module, &diagnostics_);
      requantise_in_integers(module, &TYPICAL_CPU, &diagnostics_);
      fold_zero_points(module, &diagnostics_);
    }
    EXPECT_TRUE(diagnostics_.errors.count == 0 && hlo_verify(module, &diagnostics_)) << Errors();
    const HloLiteral *actual = Evaluate(module, arguments);
    const int64_t count = dims_product(actual->shape.dims);
    int64_t moved = 0;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t error = hlo_literal_get_int(actual, i) - hlo_literal_get_int(expected, i);
      EXPECT_LE(std::abs(error), 1) << "at " << i << " of\n" << Print(module);
      moved += error != 0 ? 1 : 0;
    }
    EXPECT_LE(moved, 1 + count / 20) << Print(module);
    EXPECT_FALSE(hlo_literal_is_uniform(expected));
    return module;
  }

  bool HasFloats(HloModule *module) { return Print(module).find("f32[") != string::npos; }

  void ExpectByteProduct(HloModule *module, HloOpcode opcode) {
    EXPECT_FALSE(HasFloats(module)) << Print(module);
    const Hlo *product = Find(module, opcode).at(0);
    ASSERT_EQ(product->operands[0]->opcode, HLO_CONVERT);
    ASSERT_EQ(product->operands[1]->opcode, HLO_CONVERT);
    EXPECT_EQ(hlo_type_bytes(hlo_type(product->operands[0]->operands[0])), 1);
    EXPECT_EQ(hlo_type(product->operands[1]->operands[0]), HLO_S8);
  }

  // r is x by constant weights with those scales, plus the biases.
  string Dense(const string &scales, const string &biases) {
    return Input("x", "u8", "[20,3]", 0.02, 120) + "scales = f32[2] constant(" + scales +
           ")\nbiases = f32[2] constant(" + biases + ")\n" + Full("zeros", "[3,2]", 0) + R"(
      levels = s8[3,2] constant({{127, -128}, {5, 60}, {-90, 3}})
      spread = f32[3,2] broadcast(scales), dimensions={1}
      w = f32[3,2] dequantise(levels, spread, zeros)
      d = f32[20,2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      bias = f32[20,2] broadcast(biases), dimensions={1}
      r = f32[20,2] add(d, bias))";
  }

  Device microcontroller_ = TYPICAL_CPU;
  int parameters_ = 0;
};

TEST_F(QuantisationTest, TheZeroPointJoinsTheBias) {
  HloModule *module = Lower({Dense("{0.01, 0.003}", "{0.5, -1}"), Output("[20,2]", 0.031, 100)});
  ExpectByteProduct(module, HLO_DOT);
  EXPECT_EQ(Expression(module->entry->root),
            "convert(clamp(broadcast(0), add(rescale-once(add(dot(convert(p0), convert(c)), "
            "broadcast(c)), broadcast(c), broadcast(c)), broadcast(100)), broadcast(255)))");
}

TEST_F(QuantisationTest, ABiasMayBeTooLargeForTheSums) {
  ExpectByteProduct(Lower({Dense("{0.01, 1e-12}", "{0.5, 1.3}"), Output("[20,2]", 0.031, 100)}),
                    HLO_DOT);
}

TEST_F(QuantisationTest, ARescaleThatEnlargesSaturates) {
  ExpectByteProduct(Lower({Dense("{1, 2}", "{0, 0}"), Output("[20,2]", 1e-5, 9, "s16")}), HLO_DOT);
}

TEST_F(QuantisationTest, TheExtremesOfThirtyTwoBitsSaturate) {
  HloModule *module = Lower({Input("x", "s32", "[3]", 1, 0), Affine("e", "[3]", 1, 0), R"(
      extremes = s32[3] constant({2147483000, -2147483000, 0})
      q = s32[3] add(x_q, extremes)
      r = f32[3] dequantise(q, e_s, e_z))",
                             Output("[3]", 1, 30000, "s16")});
  EXPECT_FALSE(HasFloats(module));
}

TEST_F(QuantisationTest, ABiasBetweenCoarseSumsStaysInFloats) {
  HloModule *module = Lower({Dense("{50, 50}", "{0.5, 0.5}"), Output("[20,2]", 0.3, 0, "s16")});
  EXPECT_EQ(hlo_type(Find(module, HLO_DOT).at(0)), HLO_S32);
  EXPECT_EQ(module->entry->root->opcode, HLO_QUANTISE);
}

TEST_F(QuantisationTest, GroupedConvolutionOfAnyLayoutByUnsignedWeights) {
  ExpectByteProduct(
      Lower({Input("x", "s8", "[4,5,2,6]", 0.02, -7), Input("w", "u8", "[3,6,2,2]", 0.01, 91),
             R"(c = f32[3,6,5,2] convolution(x, w), window={size=3x2 stride=2x1 pad=1_2x-1_1},
                  dim_labels=f0b1_0oi1->0f1b, feature_group_count=2)",
             Full("low", "[3,6,5,2]", -5), "r = f32[3,6,5,2] maximum(low, c)",
             Output("[3,6,5,2]", 0.11, 128)}),
      HLO_CONVOLUTION);
}

TEST_F(QuantisationTest, BatchedDotOfTwoActivations) {
  ExpectByteProduct(
      Lower({Input("x", "u8", "[3,2,4,5]", 0.02, 77), Input("k", "u8", "[5,2,6,3]", 0.01, 200),
             "r = f32[2,3,4,6] dot(x, k), lhs_batch_dims={1,0}, rhs_batch_dims={1,3}, "
             "lhs_contracting_dims={3}, rhs_contracting_dims={0}",
             Output("[2,3,4,6]", 0.11, 128)}),
      HLO_DOT);
}

TEST_F(QuantisationTest, SumsThatCouldOverflowStayInFloats) {
  HloModule *module =
      Lower({Input("x", "u8", "[2,34000]", 0.02, 0), Input("w", "u8", "[34000]", 0.01, 0),
             "r = f32[2] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}",
             Output("[2]", 9, 0, "u16")});
  EXPECT_EQ(hlo_type(Find(module, HLO_DOT).at(0)), HLO_F32);
}

TEST_F(QuantisationTest, MovementBetweenEqualParametersHasNoArithmetic) {
  HloModule *module = Lower({Input("x", "s8", "[4,6]", 0.02, -3),
                             Input("v", "s8", "[2,4]", 0.02, -3), Full("zeros", "[8,4]", 0), R"(
      t = f32[6,4] transpose(x), dimensions={1,0}
      c = f32[8,4] concatenate(t, v), dimensions={0}
      m = f32[8,4] maximum(c, zeros)
      p = f32[10,4] pad(m, zeros0), padding=1_1x0_0
      lowest = f32[] constant(-inf)
      r = f32[5,4] reduce-window(p, lowest), window={size=2x1 stride=2x1}, to_apply=max)",
                             Output("[5,4]", 0.02, -3, "s8")});
  EXPECT_EQ(Expression(module->entry->root),
            "reduce-window(pad(maximum(concatenate(transpose(p0), p1), broadcast(-3)), -3), -128)");
}

TEST_F(QuantisationTest, SumsAndMeansAreInIntegers) {
  EXPECT_FALSE(
      HasFloats(Lower({Input("x", "u8", "[99]", 0.021, 3), Input("v", "s8", "[99]", 0.05, -9),
                       "r = f32[99] subtract(x, v)", Output("[99]", 0.067, 90)})));
  EXPECT_FALSE(HasFloats(Lower({Input("x", "u8", "[99]", 0.021, 3), Full("c", "[99]", 0.777),
                                "r = f32[99] add(c, x)", Output("[99]", 0.0113, 0)})));
  EXPECT_FALSE(HasFloats(Lower({Input("x", "u8", "[40,7]", 0.021, 130), Full("n", "[40]", 7), R"(
      zero = f32[] constant(0)
      s = f32[40] reduce(x, zero), dimensions={1}, to_apply=sum
      r = f32[40] divide(s, n))",
                                Output("[40]", 0.0113, 128)})));
}

TEST_F(QuantisationTest, AMicrocontrollerLooksFunctionsUp) {
  const auto swish = [&](const string &type, const Device *device) {
    return Lower({Input("x", type, "[300]", 0.03, 20), "g = f32[300] logistic(x)",
                  "r = f32[300] multiply(x, g)", Output("[300]", 0.03, 10)},
                 device);
  };
  EXPECT_FALSE(HasFloats(swish("u8", &microcontroller_)));
  EXPECT_FALSE(HasFloats(swish("s8", &microcontroller_)));
  EXPECT_TRUE(Find(swish("u8", &TYPICAL_CPU), HLO_GATHER).empty());
}

TEST_F(QuantisationTest, AMicrocontrollerChoosesBySignInIntegers) {
  EXPECT_FALSE(HasFloats(Lower({Input("x", "u8", "[99]", 0.03, 120),
                                Input("a", "s8", "[99]", 0.004, 0), Full("zeros", "[99]", 0), R"(
      negative = pred[99] compare(x, zeros), direction=LT
      leaked = f32[99] multiply(x, a)
      r = f32[99] select(negative, leaked, x))",
                                Output("[99]", 0.041, 60)},
                               &microcontroller_)));
}

TEST_F(QuantisationTest, AMicrocontrollersSoftmaxIsInFixedPoint) {
  for (const char *type : {"u8", "s8"}) {
    EXPECT_FALSE(HasFloats(Lower({Input("x", type, "[30,10]", 0.04, 7), R"(
      zero = f32[] constant(0)
      lowest = f32[] constant(-inf)
      m = f32[30] reduce(x, lowest), dimensions={1}, to_apply=max
      ms = f32[30,10] broadcast(m), dimensions={0}
      d = f32[30,10] subtract(x, ms)
      e = f32[30,10] exponential(d)
      s = f32[30] reduce(e, zero), dimensions={1}, to_apply=sum
      ss = f32[30,10] broadcast(s), dimensions={0}
      r = f32[30,10] divide(e, ss))",
                                  Output("[30,10]", 1.0 / 255, 0)},
                                 &microcontroller_)));
  }
}

}  // namespace
