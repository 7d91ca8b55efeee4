#include "compiler/passes/testing.h"

namespace {

class FusionTest : public PassTest {
 protected:
  // The kernels in order, each as the opcodes that do its arithmetic.
  std::string Kernels(const std::string &entry) {
    HloModule *module = Module(entry);
    RunAndCompare(
        module, [](HloModule *m, Diagnostics *d) { return fuse_instructions(m, &TYPICAL_CPU, d); });
    std::string kernels;
    for (int i = 0; i < module->entry->instructions.count; ++i) {
      Hlo *x = module->entry->instructions.at[i];
      const HloVector parts =
          x->opcode == HLO_FUSION ? x->callees[0]->instructions : HloVector{&x, 1, 1};
      std::string names;
      for (int k = 0; k < parts.count; ++k) {
        const Hlo *part = parts.at[k];
        if (part->operand_count == 0 || part->opcode == HLO_TUPLE_OP) continue;
        names += std::string(names.empty() ? "" : " ") + hlo_opcode_name(part->opcode);
      }
      if (!names.empty()) kernels += "{" + names + "}";
    }
    return kernels;
  }

  std::string WithTwoReaders(const std::string &producer) {
    return Kernels("x = f32[64] parameter(0)\ny = f32[64] parameter(1)\np = f32[64] " + producer +
                   R"(
      a = f32[64] abs(p)
      b = f32[64] floor(p)
      both = (f32[64], f32[64]) tuple(a, b))");
  }
};

TEST_F(FusionTest, RepeatsAProducerOnlyIfItsFlopsCostLessThanItsBytes) {
  EXPECT_EQ(WithTwoReaders("negate(x)"), "{negate abs}{negate floor}");
  EXPECT_EQ(WithTwoReaders("exponential(x)"), "{exponential}{abs}{floor}");
}

TEST_F(FusionTest, StoresWhatABroadcastWouldComputeAgain) {
  EXPECT_EQ(Kernels(R"(
    x = f32[8,64] parameter(0)
    zero = f32[] constant(0)
    total = f32[8] reduce(x, zero), dimensions={1}, to_apply=sum
    scale = f32[8] tanh(total)
    wide = f32[8,64] broadcast(scale), dimensions={0}
    y = f32[8,64] multiply(x, wide))"),
            "{reduce tanh}{broadcast multiply}");
}

TEST_F(FusionTest, DisjointSlicesRepeatNothing) {
  EXPECT_EQ(Kernels(R"(
    x = f32[4,16] parameter(0)
    e = f32[4,16] exponential(x)
    left = f32[4,8] slice(e), slice={[0:4], [0:8]}
    right = f32[4,8] slice(e), slice={[0:4], [8:16]}
    y = f32[4,8] add(left, right))"),
            "{exponential slice slice add}");
}

TEST_F(FusionTest, EpilogueEndsAtAValueThatIsNeededElsewhere) {
  EXPECT_EQ(Kernels(R"(
    x = f32[8,8] parameter(0)
    n = f32[8,8] negate(x)
    d = f32[8,8] dot(n, x), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    gate = f32[8,8] logistic(d)
    swish = f32[8,8] multiply(d, gate)
    a = f32[8,8] abs(swish)
    both = (f32[8,8], f32[8,8]) tuple(swish, a))"),
            "{negate}{dot logistic multiply}{abs}");
}

}  // namespace
