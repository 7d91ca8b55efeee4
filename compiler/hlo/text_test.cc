#include <set>

#include "compiler/hlo/testing.h"

namespace {

class TextTest : public HloTest {
 protected:
  std::string ErrorOf(const std::string &text) {
    diagnostics_.errors.count = 0;
    EXPECT_EQ(hlo_parse(arena_, "m.hlo", text.c_str(), nullptr, &diagnostics_), nullptr) << text;
    return Errors();
  }

  std::string PrintWith(HloModule *module, HloPrintOptions options) {
    Text text = {arena_, nullptr, 0, 0};
    hlo_print_module(&text, module, options);
    return text_string(&text);
  }
};

const char kCallees[] = R"(
%sum (a: f32[], b: f32[]) -> f32[] {
  %a = f32[] parameter(0)
  %b = f32[] parameter(1)
  ROOT %s = f32[] add(%a, %b)
}

%less (c: f32[], d: f32[]) -> pred[] {
  %c = f32[] parameter(0)
  %d = f32[] parameter(1)
  ROOT %l = pred[] compare(%c, %d), direction=LT, type=TOTALORDER
}

%negative (e: f32[]) -> pred[] {
  %e = f32[] parameter(0)
  ROOT %n = pred[] compare(%e, %e), direction=NE
}

%twice (f: f32[]) -> f32[] {
  %f = f32[] parameter(0)
  ROOT %t = f32[] add(%f, %f)
}
)";

const char kInputs[] = R"(
ENTRY %main (x: f32[4,4], i: s32[4,4], v: f32[4], image: f32[2,4,4,4]) -> () {
  %x = f32[4,4] parameter(0)
  %i = s32[4,4] parameter(1)
  %v = f32[4] parameter(2)
  %image = f32[2,4,4,4] parameter(3)
  %zero = f32[] constant(0)
  %one = s32[] constant(1)
  %yes = pred[] constant(true)
  %at = s32[2] constant({3, 0})
  %mask = pred[4,4] is-finite(%x)
  %z = c64[4,4] complex(%x, %x)
  %pair = (f32[4], s32[]) tuple(%v, %one)
  %block = f32[2,4] slice(%x), slice={[0:4:2], [0:4:1]}
)";

// With kInputs and the plain elementwise opcodes, these use every opcode.
const char kOperations[] =
    R"(  %o1 = (f32[4,4], f32[4], f32[4]) batch-norm-grad(%x, %v, %v, %v, %x), epsilon=0.001, feature_index=1
  %o2 = f32[4,4] batch-norm-inference(%x, %v, %v, %v, %v), epsilon=1e-05, feature_index=0
  %o3 = (f32[4,4], f32[4], f32[4]) batch-norm-training(%x, %v, %v), epsilon=0.5, feature_index=1
  %o4 = u8[4,4] bitcast-convert(%v)
  %o5 = f32[3,4,2] broadcast(%v), dimensions={1}
  %o6 = f32[] call(%zero, %zero), to_apply=%sum
  %o7 = f32[4] sort(%v), dimensions={0}, to_apply=%less
  %o8 = f32[] while(%zero), condition=%negative, body=%twice, backend_config={"known_trip_count":{"n":"0"}}
  %o9 = f32[4,4] cholesky(%x), lower=true
  %factors = (f32[4,4], f32[4]) decompose(%x), kind=qr
  %o10 = f32[4,4] clamp(%x, %x, %x)
  %o11 = f32[6,4] concatenate(%x, %block), dimensions={0}
  %o12 = f32[] conditional(%yes, %zero, %zero), true_computation=%twice, false_computation=%twice
  %o13 = f32[] conditional(%one, %zero), branch_computations={%twice}
  %o14 = bf16[4,4] convert(%i)
  %o15 = f32[2,4,3,1] convolution(%image, %image), window={size=2x4 stride=2x1 pad=1_-1x0_3 lhs_dilate=2x1 rhs_dilate=1x2}, dim_labels=b01f_0o1i->bf01
  %o16 = (f32[4], s32[]) copy(%pair)
  %o17 = f32[4,2,4] dot(%x, %image), lhs_batch_dims={0}, lhs_contracting_dims={1}, rhs_batch_dims={1}, rhs_contracting_dims={3}
  %o18 = f32[1,2] dynamic-slice(%x, %one, %one), dynamic_slice_sizes={1,2}
  %o19 = f32[4,4] dynamic-update-slice(%x, %block, %one, %one)
  %o20 = c64[4,3] fft(%x), fft_type=RFFT, fft_length={4}
  %step = c64[4,3] fft-step(%x), fft_type=RFFT
  %o21 = f32[] fusion(%zero), kind=kInput, calls=%twice
  %o22 = f32[2,4] gather(%x, %at), offset_dims={1}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,4}
  %o23 = s32[] get-tuple-element(%pair), index=1
  %o24 = u16[2,3] iota(), iota_dimension=1
  %o25 = f32[4] map(%v), dimensions={0}, to_apply=%twice
  %o26 = f32[7,6] pad(%x, %zero), padding=-1_1_1x0_2_0
  %o27 = f32[4] reduce(%x, %zero), dimensions={1}, to_apply=%sum
  %o27.1 = f32[4,4] reduce-prefix(%x, %zero), dimensions={1}, to_apply=%sum
  %o28 = f32[2,4] reduce-window(%x, %zero), window={size=2x1 stride=2x1}, to_apply=%sum
  %o29 = f32[16] reshape(%x)
  %o30 = f32[4,4] reverse(%x), dimensions={0,1}
  %o31 = f32[4,4] scatter(%x, %at, %block), update_window_dims={1}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=%sum
  %o32 = s32[4,4] select(%mask, %i, %i)
  %o33 = f32[4,4] select-and-scatter(%x, %block, %zero), window={size=2x1 stride=2x1}, select=%less, scatter=%sum
  %o34 = f32[4,2] transpose(%block), dimensions={1,0}
  %o35 = f32[2,4] triangular-solve(%x, %block), lower=true, unit_diagonal=true, transpose_a=ADJOINT
  %o36 = f32[4,4] abs(%z)
  %o37 = f32[2,3] constant({ {0.1, -0, 3.4028235e+38}, {inf, -nan, 1.4013e-45} })
  %o38 = c128[2] constant({(0.1, -2), (1e+300, nan)})
  %o39 = u64[] constant(18446744073709551615)
  %o40 = s64[] constant(-9223372036854775808)
  %o41 = f16[2] constant({65504, 5.96046e-08})
  %o42 = s8[3,0] constant({})
  %o43 = u8[4,4] quantise(%x, %x, %x)
  %o44 = f32[4,4] dequantise(%o43, %x, %x)
  %o45 = s32[4,4] round-into(%x, %x, %x)
  %o46 = s32[4,4] rescale(%i, %i, %i)
  %o47 = s32[4,4] rescale-once(%i, %i, %i)
  %o48 = f32[4,4] widen(%i, %x, %x)
)";

std::string PlainElementwise(HloOpcode opcode) {
  const std::set<HloOpcode> special = {HLO_COMPARE,   HLO_COMPLEX, HLO_CONVERT,
                                       HLO_IS_FINITE, HLO_SELECT,  HLO_CLAMP};
  if (!hlo_opcode_is(opcode, HLO_ELEMENTWISE) || special.count(opcode) > 0 ||
      hlo_opcode_is(opcode, HLO_QUANTISED)) {
    return "";
  }
  const bool floats = hlo_type_is(HLO_F32, hlo_opcode_operand_kinds(opcode));
  const std::string name = hlo_opcode_name(opcode);
  const std::string operand = floats ? "%x" : "%i";
  std::string operands = operand;
  for (int i = 1; i < hlo_opcode_arity(opcode); ++i) operands += ", " + operand;
  return "  %" + name + (floats ? " = f32" : " = s32") + "[4,4] " + name + "(" + operands + ")\n";
}

std::string EveryOpcode() {
  std::string text = std::string("HloModule all\n") + kCallees + kInputs + kOperations;
  for (int opcode = 0; opcode < HLO_OPCODE_COUNT; ++opcode)
    text += PlainElementwise(static_cast<HloOpcode>(opcode));
  return text + "  ROOT %nothing = () tuple()\n}\n";
}

TEST_F(TextTest, EveryOpcodeRoundTrips) {
  const std::string text = EveryOpcode();
  for (int opcode = 0; opcode < HLO_OPCODE_COUNT; ++opcode) {
    const std::string name = hlo_opcode_name(static_cast<HloOpcode>(opcode));
    EXPECT_NE(text.find(" " + name + "("), std::string::npos) << name;
  }
  HloModule *module = Parse(text);
  EXPECT_TRUE(hlo_verify(module, &diagnostics_)) << Errors();
  EXPECT_EQ(Print(module), text);

  HloModule *verbose = Parse(PrintWith(module, {true, true, true, true}));
  EXPECT_TRUE(hlo_same_computation(verbose->entry, module->entry));
  EXPECT_EQ(Print(verbose), text);
}

TEST_F(TextTest, OperationsAreEqualOnlyToTheirOwnCopies) {
  const HloVector a = Parse(EveryOpcode())->entry->instructions;
  const HloVector b = Parse(EveryOpcode())->entry->instructions;
  for (int i = 0; i < a.count; ++i) {
    EXPECT_EQ(hlo_operation_hash(a.at[i]), hlo_operation_hash(b.at[i]));
    for (int k = 0; k < b.count; ++k) {
      const bool both_abs = a.at[i]->opcode == HLO_ABS && b.at[k]->opcode == HLO_ABS;
      EXPECT_EQ(hlo_same_operation(a.at[i], b.at[k]), i == k || both_abs)
          << a.at[i]->name << " " << b.at[k]->name;
    }
  }
}

TEST_F(TextTest, RandomConstantsRoundTripExactly) {
  for (int type = 0; type < HLO_TUPLE; ++type) {
    HloLiteral *literal =
        RandomLiteral(hlo_array_shape(static_cast<HloType>(type), MakeDims({5, 4, 3})), -1e4, 1e4);
    HloModule *module = hlo_module_create(arena_, "m");
    HloBuilder b = hlo_builder(hlo_computation_create(module, "main"));
    module->entry = hlo_finish(&b, hlo_constant(&b, hlo_literal_retain(literal)));
    EXPECT_TRUE(hlo_literal_equal(Parse(Print(module))->entry->root->attributes.literal, literal))
        << Print(module);
  }
}

TEST_F(TextTest, ReadsWhatXlaWrites) {
  HloModule *module = Parse(R"(
HloModule jit_f, is_scheduled=true, entry_computation_layout={(f32[2,3]{1,0:T(8,128)}, /*index=1*/bf16[3]{0})->f32[2]{0}}

FileNames
1 "f.py"

StackFrames
1 {file_location_id=1 parent_frame_id=1}

ENTRY main.9 {  // No signature, and no % signs.
  w = bf16[3]{0} parameter(1), sharding={replicated}
  x = f32[2,3]{0,1} parameter(0), metadata={op_name="a \"b\"\n" op_type="Arg" source_line=3}
  bounds = (f32[], /*index=1*/f32[]) constant((0, 6))
  low = f32[] get-tuple-element((f32[], f32[]) bounds), index=0
  clamped = f32[2,3]{1,0} clamp(low, f32[2,3]{0,1} x, low)
  turned = f32[3,5,2] broadcast(clamped), dimensions={2,0}
  ROOT product = f32[2]{0} dot(clamped, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}, operand_precision={highest,highest}
  padded = f32[4,3] pad(x, low), padding=1_1x0_0
  x2 = f32[2,3] negate(x)
})");
  EXPECT_TRUE(hlo_verify(module, &diagnostics_)) << Errors();
  EXPECT_EQ(PrintWith(module, {false, false, true, false}), R"(HloModule jit_f

ENTRY %main.9 (x: f32[2,3], w: bf16[3]) -> f32[2] {
  %w = bf16[3] parameter(1)
  %x = f32[2,3] parameter(0), metadata={op_type="Arg" op_name="a \"b\"\012"}
  %constant = f32[] constant(0)
  %constant.1 = f32[] constant(6)
  %bounds = (f32[], f32[]) tuple(%constant, %constant.1)
  %low = f32[] get-tuple-element(%bounds), index=0
  %broadcast = f32[2,3] broadcast(%low), dimensions={}
  %broadcast.1 = f32[2,3] broadcast(%low), dimensions={}
  %clamped = f32[2,3] clamp(%broadcast, %x, %broadcast.1)
  %transpose = f32[3,2] transpose(%clamped), dimensions={1,0}
  %turned = f32[3,5,2] broadcast(%transpose), dimensions={0,2}
  %convert = f32[3] convert(%w)
  ROOT %product = f32[2] dot(%clamped, %convert), lhs_contracting_dims={1}, rhs_contracting_dims={0}, operand_precision={highest,highest}
  %padded = f32[4,3] pad(%x, %low), padding=1_1x0_0
  %x2 = f32[2,3] negate(%x)
}
)");
}

TEST_F(TextTest, WindowReversalReversesTheKernel) {
  const Hlo *root = Parse(R"(main {
    x = f32[1,1,5] parameter(0)
    k = f32[1,1,2] parameter(1)
    y = f32[1,1,4] convolution(x, k), window={size=2 rhs_reversal=1}, dim_labels=bf0_oi0->bf0
  })")
                        ->entry->root;
  ASSERT_EQ(root->operands[1]->opcode, HLO_REVERSE);
  EXPECT_TRUE(dims_equal(root->operands[1]->dimensions, MakeDims({2})));
}

TEST_F(TextTest, SyntaxErrorsGiveLineAndColumn) {
  const std::pair<const char *, const char *> cases[] = {
      {"", "m.hlo:1:1: expected a name, but the text ends"},
      {"m {\n  x = f32[2] frob()\n}", "m.hlo:2:14: 'frob' is not a supported opcode"},
      {"m {\n  x = f8[2] parameter(0)\n}",
       "m.hlo:2:7: expected a supported element type, not 'f8'"},
      {"m {\n  x = f32[<=2] parameter(0)\n}", "m.hlo:2:7: dynamic shapes are not supported"},
      {"m {\n  x = f32[-2] parameter(0)\n}", "m.hlo:2:7: [-2] has a negative size"},
      {"m {\n  x = f32[2] negate(y)\n}", "m.hlo:2:21: no instruction named 'y' comes before this"},
      {"m {\n  x = f32[2] parameter(1)\n}", "m.hlo:1:1: m has no parameter 0"},
      {"m {\n  x = f32[2] parameter(2000000000)\n}",
       "m.hlo:2:24: this parameter number is out of range"},
      {"m {\n  x = s8[] constant(128)\n}", "m.hlo:2:21: this number does not fit in s8"},
      {"m {\n  x = f32[] constant(1e39)\n}", "m.hlo:2:22: this number is out of range"},
      {"m {\n  x = s8[2] constant({1, 2, 3})\n}",
       "m.hlo:2:22: dimension 0 of the constant must have 2 elements"},
      {"m {\n  x = s8[1000000000000] constant({1})\n}",
       "m.hlo:2:34: the constant has too few elements"},
      {"m {\n  x = s8[20] constant({...})\n}",
       "m.hlo:2:23: the constant's values were left out of the text"},
      {"m {\n  x = s8[2] iota()\n}", "m.hlo:2:19: iota needs the attribute 'iota_dimension'"},
      {"m {\n  x = s8[2] iota(), step=2\n}", "m.hlo:2:21: iota has no supported attribute 'step'"},
      {"m {\n  x = () call(), to_apply=m\n}",
       "m.hlo:2:27: no computation named 'm' comes before this"},
      {"m {\n  x = () tuple()\n  x = () tuple()\n}", "m.hlo:3:3: 'x' is defined twice"},
      {"m {\n  x = (s8[]) tuple()\n}", "m.hlo:2:3: x is declared as (s8[]), but is ()"},
      {"m (x: s8[]) -> () {\n  x = () tuple()\n}", "m.hlo:1:1: m declares 1 parameters, but has 0"},
      {"m { /* x", "m.hlo:1:5: this comment is not closed"},
  };
  for (const auto &[text, message] : cases) EXPECT_EQ(ErrorOf(text), message);
  EXPECT_NE(ErrorOf("m { x = " + std::string(100000, '(')).find("nested too deeply"),
            std::string::npos);
}

TEST_F(TextTest, MalformedInstructionsAreRefused) {
  const std::pair<const char *, const char *> cases[] = {
      {"f32[4] add(v, x)", "m.hlo:37:1: bad: add(f32[4], f32[4,4]): operands 0 and 1 differ"},
      {"f32[4,4] add(x, i)", "the types f32 and s32 differ"},
      {"f32[4,4] add(x)", "it takes 2 operands, not 1"},
      {"f32[4,4] add(x, pair)", "operand 1 is a tuple"},
      {"s32[4,4] sine(i)", "it is not defined for s32"},
      {"f64[2] bitcast-convert(v)", "the last dimension must have size 2"},
      {"f32[3,4] broadcast(v), dimensions={0}", "does not match dimensions [0] of [3,4]"},
      {"f32[4,4] broadcast(v), dimensions={2}", "2 is out of range for rank 2"},
      {"f32[5] reshape(v)", "a different number of elements"},
      {"f32[4,4] transpose(x), dimensions={0,0}", "0 is repeated"},
      {"f32[4] reverse(v), dimensions={0,0,0,0,0,0,0,0,0,0,0,0,0}", "at most 12 dimensions"},
      {"f32[4] slice(v), slice={[1:5]}", "[1:5] is not within dimension 0"},
      {"f32[4] slice(v), slice={[0:4:0]}", "must be positive"},
      {"f32[0] pad(v, zero), padding=-3_-3", "[-2] has a negative size"},
      {"f32[4] pad(v, zero), padding=0_0_9223372036854775807", "is out of range"},
      {"f32[4] pad(x, zero), padding=0_0_99999999999x0_0_99999999999", "too many elements"},
      {"f32[4] concatenate(x, block), dimensions={1}", "may differ only in dimension 1"},
      {"f32[5] dynamic-slice(v, one), dynamic_slice_sizes={5}", "does not fit"},
      {"f32[4] dynamic-update-slice(v, v, zero)", "must be an integer scalar"},
      {"f32[4] dot(x, block), lhs_contracting_dims={0}, rhs_contracting_dims={0}",
       "sizes [4] and [2] differ"},
      {"f32[4] convolution(x, x), dim_labels=bf_io->bf, feature_group_count=0", "must be positive"},
      {"f32[4] convolution(x, block), dim_labels=bf_io->bf", "the input has 4 features"},
      {"f32[4] convolution(image, image), window={size=2x3}, dim_labels=b01f_01io->b01f",
       "does not match the kernel"},
      {"f32[4] reduce(x, one), dimensions={0}, to_apply=sum", "the initial value must be f32[]"},
      {"f32[4] reduce(x, zero), dimensions={0}, to_apply=less",
       "less must return f32[], not pred[]"},
      {"f32[4] reduce-window(v, zero), window={size=2 stride=0}, to_apply=sum", "must be positive"},
      {"f32[4] reduce-window(x, zero), window={size=2}, to_apply=sum", "must have 2 entries"},
      {"f32[2] gather(v, at), offset_dims={}, collapsed_slice_dims={0}, start_index_map={0}, "
       "index_vector_dim=1, slice_sizes={0}",
       "must be 1"},
      {"f32[4,4] scatter(x, at, x), update_window_dims={1}, inserted_window_dims={0}, "
       "scatter_dims_to_operand_dims={0}, index_vector_dim=1, to_apply=sum",
       "one window for each index"},
      {"f32[4] fft(z), fft_type=IRFFT, fft_length={4}", "does not match the lengths"},
      {"f32[4] get-tuple-element(pair), index=2", "index 2 is out of range"},
      {"f32[] while(zero), condition=twice, body=twice", "twice must return pred[]"},
      {"f32[] conditional(yes, zero), branch_computations={twice}", "the selector must be s32[]"},
  };
  for (const auto &[line, cause] : cases) {
    const std::string error = ErrorOf(std::string(kCallees) + kInputs + "bad = " + line + "\n}");
    EXPECT_NE(error.find(cause), std::string::npos) << error;
  }
}

TEST_F(TextTest, DamagedTextIsRefusedOrValid) {
  const std::string text = EveryOpcode();
  const std::string characters = "0123456789-{}[](),=x_% ";
  for (int trial = 0; trial < 2000; ++trial) {
    std::string damaged = text;
    const size_t place = random_() % text.size();
    if (trial % 8 == 0) damaged.resize(place);
    if (trial % 8 != 0) damaged[place] = characters[random_() % characters.size()];
    Arena *arena = arena_create();
    Diagnostics diagnostics = {arena, {}, {}};
    const HloModule *module = hlo_parse(arena, "m.hlo", damaged.c_str(), nullptr, &diagnostics);
    EXPECT_TRUE(module != nullptr ? hlo_verify(module, &diagnostics)
                                  : diagnostics.errors.count == 1)
        << damaged;
    arena_destroy(arena);
  }
}

}  // namespace
