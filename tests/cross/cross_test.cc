// What --platforms gives for each platform: programs that run, or at least well-formed objects.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include "tests/cli/scratch.h"

namespace {

constexpr size_t kMixedElements = 32 + 3 * 37 + 3 + 20 + 33;

using testing::ContainsRegex;
using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

template <class Item>
std::vector<Item> Split(const std::string &text) {
  std::istringstream stream(text);
  return {std::istream_iterator<Item>(stream), {}};
}

struct Target {
  std::string name;
  std::string format;       // As llvm-readobj names it.
  std::string relocations;  // A pattern for every kind that the code may have.
  std::string runner;
};

class CrossTest : public testing::TestWithParam<Target> {
 protected:
  std::string Output(const std::string &command) {
    const Outcome outcome =
        scratch_.Run("cp -u $ROOT/examples/digits/held_out.txt . && " + command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  static std::string File(const std::string &name) {
    return " $ROOT/tests/cross/" + GetParam().name + "/" + name;
  }
  std::string Run(const std::string &program) { return Output(GetParam().runner + File(program)); }
  std::string HostDigits() { return Output("$ROOT/examples/digits/digits held_out.txt"); }

  Scratch scratch_;
};

class ObjectTest : public CrossTest {};
class ProgramTest : public CrossTest {};
class LinuxTest : public CrossTest {};
class FirmwareTest : public CrossTest {};

TEST_P(ObjectTest, HasTheTargetsFormat) {
  for (const char *object : {"mixed_tfcompile_function.o", "mixed_tfcompile_metadata.o"}) {
    EXPECT_THAT(Output("llvm-readobj-22 --file-headers" + File(object)),
                HasSubstr("Format: " + GetParam().format));
  }
}

// Apple's linker refuses a device's object in a program for the simulator, and the reverse.
TEST_P(ObjectTest, IsForASimulatorOnlyIfItsPlatformIs) {
  const std::string headers =
      Output("llvm-objdump-22 --private-headers" + File("mixed_tfcompile_function.o"));
  EXPECT_EQ(headers.find("platform iossimulator") != std::string::npos,
            GetParam().name == "ios_sim_arm64");
}

TEST_P(ObjectTest, ExportsOnlyItsEntryPoint) {
  const auto symbols = Split<std::string>(
      Output("llvm-nm-22 --just-symbol-name --extern-only --defined-only" +
             File("mixed_tfcompile_function.o") +
             " | grep -v '^__[a-z]*@'"));  // COFF shares constants by such names.
  EXPECT_EQ(symbols.size(), 3);
  EXPECT_THAT(symbols, Each(MatchesRegex("_?__xla_tests_cross__mixed((_[0-9a-f]{16})?_model)?")));
}

TEST_P(ObjectTest, NeedsOnlyLibcLibmAndArithmeticHelpers) {
  const auto symbols = Split<std::string>(Output("llvm-nm-22 --just-symbol-name --undefined-only" +
                                                 File("mixed_tfcompile_function.o")));
  EXPECT_THAT(symbols, testing::Contains(MatchesRegex("_?cos")));
  EXPECT_THAT(symbols,
              Each(MatchesRegex("_?(cos|sinf|bzero|memcpy|memset|memmove)|__aeabi_(d|idiv|l|ul|f2|"
                                "mem|unwind_cpp_pr)[a-z0-9]*|"
                                "_fltused|__chkstk|__stack_pointer|__indirect_function_table")));
}

TEST_P(ObjectTest, HasOnlyRelocationsThatItsLinkerTakes) {
  const auto kinds =
      Split<std::string>(Output("llvm-objdump-22 --reloc" + File("mixed_tfcompile_function.o") +
                                " | awk '$1 ~ /^[0-9a-f]+$/ { print $2 }' | sort -u"));
  EXPECT_FALSE(kinds.empty());
  EXPECT_THAT(kinds, Each(MatchesRegex(GetParam().relocations)));
}

TEST_P(ProgramTest, ClassifiesDigitsAsTheHostDoes) {
  EXPECT_EQ(Run("digits held_out.txt"), HostDigits());
}

TEST_P(ProgramTest, ComputesWhatTheHostDoes) {
  const auto expected = Split<double>(Output("$ROOT/tests/cross/run_mixed"));
  const auto actual = Split<double>(Run("run_mixed"));
  ASSERT_EQ(expected.size(), kMixedElements);
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], 1e-4 * (1 + std::fabs(expected[i]))) << i;
}

TEST_P(LinuxTest, ProfilesAndTheHostReadsIt) {
  const std::string table = Run("run_profiled");
  EXPECT_THAT(table,
              ContainsRegex("[1-9][0-9]* cycles .* \\[total\\] \\[entry\\] :: 3 executions"));
  EXPECT_THAT(table, HasSubstr("conv2d_1/convolution"));
  EXPECT_EQ(Output("kiln profile saved.profile"), table);
}

TEST_P(FirmwareTest, ClassifiesDigitsWithoutAHeap) {
  const std::string printed = Run("firmware 2>&1");
  ASSERT_THAT(printed, HasSubstr("digits classified"));
  EXPECT_THAT(HostDigits(), EndsWith(printed));
  EXPECT_THAT(Output("llvm-nm-22" + File("firmware")), Not(ContainsRegex("malloc|sbrk")));
}

TEST_P(FirmwareTest, RunsInt8WithoutFloatsInItsStatedStackAndProfilesIt) {
  const auto words = Split<std::string>(Run("quantised 2>&1"));
  ASSERT_EQ(words.size(), 13);
  EXPECT_GE(std::stoi(words[0]), 195);  // Of 200 digits.
  EXPECT_LE(std::stoi(words[6]), std::stoi(words[8]));
  EXPECT_GE(std::stoi(words[6]) + 256, std::stoi(words[8]));
  EXPECT_THAT(Output("llvm-nm-22" + File("quantised")),
              Not(ContainsRegex("malloc|sbrk|__aeabi_[fd]")));
  EXPECT_THAT(Output("kiln profile digits.profile"),
              ContainsRegex("[1-9][0-9]* cycles .* \\[total\\] \\[entry\\] :: 200 executions"));
}

TEST(SharedLibraryTest, OnAarch64ComputesWhatALinkedProgramDoes) {
  const Scratch scratch;
  const Outcome library = scratch.Run(R"(cd $ROOT/tests/cross && here=$OLDPWD &&
      ./write_library mixed.mlir aarch64-linux-gnu linux_aarch64/liblibrary.a $here/libm1.so &&
      clang-22 --target=aarch64-linux-gnu -fuse-ld=lld run_library.c -L$here -lm1 -o $here/run &&
      qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=$here $here/run)");
  ASSERT_EQ(library.status, 0) << library.err;
  EXPECT_EQ(Split<double>(library.out).size(), kMixedElements);
  EXPECT_EQ(library.out, scratch.Run("qemu-aarch64 $ROOT/tests/cross/linux_aarch64/run_mixed").out);
}

TEST(WebAssemblyTest, UsesSimd) {
  const Outcome outcome = Scratch().Run(
      "llvm-objdump-22 -d $ROOT/tests/cross/wasi_wasm32/mixed_tfcompile_function.o | grep -c "
      "f32x4.mul");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

// Code must be position-independent. Only the descriptor, which is data, holds addresses.
const char kAarch64[] =
    "R_AARCH64_(ABS64|ADR_PREL_PG_HI21|ADD_ABS_LO12_NC|LDST[0-9]+_ABS_LO12_NC|CALL26|JUMP26|"
    "PREL32)";
const char kMachO[] =
    "ARM64_RELOC_(UNSIGNED|SUBTRACTOR|PAGE21|PAGEOFF12|BRANCH26|ADDEND|GOT_LOAD_PAGE21|GOT_LOAD_"
    "PAGEOFF12)";

const Target kAarch64Linux = {"linux_aarch64", "elf64-littleaarch64", kAarch64, "qemu-aarch64"};
const Target kArmLinux = {"linux_armv7", "elf32-littlearm",
                          "R_ARM_(ABS32|REL32|CALL|JUMP24|PREL31|NONE|MOV._PREL.*)", "qemu-arm"};
const Target kRiscvLinux = {"linux_riscv64", "elf64-littleriscv",
                            "R_RISCV_(64|PCREL_.*|CALL_PLT|RELAX|ALIGN|BRANCH|JAL|RVC_.*)",
                            "qemu-riscv64"};
const Target kWasm = {
    "wasi_wasm32", "WASM", "R_WASM_.*",
    "node --no-warnings --experimental-wasi-unstable-preview1 $ROOT/tests/cross/run_wasi.mjs"};
const Target kCortexM4 = {"cortex_m4", "elf32-littlearm",
                          "R_ARM_(ABS32|THM_CALL|THM_JUMP24|THM_MOV._ABS.*|PREL31|NONE)",
                          "timeout 60 qemu-system-arm -M mps2-an386 -display none -serial none "
                          "-monitor none -semihosting -kernel"};

std::string NameOf(const testing::TestParamInfo<Target> &info) { return info.param.name; }

INSTANTIATE_TEST_SUITE_P(All, ObjectTest,
                         testing::Values(kAarch64Linux, kArmLinux, kRiscvLinux, kWasm, kCortexM4,
                                         Target{"android_arm64", "elf64-littleaarch64", kAarch64,
                                                ""},
                                         Target{"ios_arm64", "Mach-O arm64", kMachO, ""},
                                         Target{"ios_sim_arm64", "Mach-O arm64", kMachO, ""},
                                         Target{"macos_arm64", "Mach-O arm64", kMachO, ""},
                                         Target{"windows_x86_64", "COFF-x86-64",
                                                "IMAGE_REL_AMD64_(ADDR64|ADDR32NB|REL32)", ""}),
                         NameOf);
INSTANTIATE_TEST_SUITE_P(All, ProgramTest,
                         testing::Values(kAarch64Linux, kArmLinux, kRiscvLinux, kWasm), NameOf);
INSTANTIATE_TEST_SUITE_P(All, LinuxTest, testing::Values(kAarch64Linux, kArmLinux, kRiscvLinux),
                         NameOf);
INSTANTIATE_TEST_SUITE_P(All, FirmwareTest, testing::Values(kCortexM4), NameOf);

// A CPU, with the instruction that it should multiply words with.
struct Row {
  std::string name, triple, cpu, features, instruction, runner;
  std::string library{};  // Of newlib's, for a board.
};

// Half are the two extremes, and the first column is all -128.
std::string ExtremeWeights(const std::vector<int> &dims, size_t axis, uint32_t *state) {
  std::string text = "{";
  for (int i = 0; i < dims[axis]; ++i) {
    *state = *state * 1664525 + 1013904223;
    const int choices[] = {-128, 127, static_cast<int8_t>(*state >> 16),
                           static_cast<int8_t>(*state >> 8) / 8};
    text += i > 0 ? "," : "";
    text += axis + 1 < dims.size() ? ExtremeWeights(dims, axis + 1, state)
                                   : std::to_string(choices[i == 0 ? 0 : *state >> 30]);
  }
  return text + "}";
}

// The module, with a literal in place of each "...".
std::string WithWeights(const std::string &module) {
  std::istringstream lines(module);
  std::string text;
  uint32_t state = 1;
  for (std::string line; std::getline(lines, line); text += line + "\n") {
    const size_t gap = line.find("(...)");
    if (gap == std::string::npos) continue;
    std::string shape = line.substr(line.find('[') + 1);
    std::replace(shape.begin(), shape.end(), ',', ' ');
    line.replace(gap + 1, 3, ExtremeWeights(Split<int>(shape), 0, &state));
  }
  return text;
}

class QuantisedTest : public testing::TestWithParam<Row> {
 protected:
  static std::string Output(const Scratch &scratch, const std::string &command) {
    const Outcome outcome = scratch.Run(command);
    EXPECT_EQ(outcome.status, 0) << command << "\n" << outcome.err;
    return outcome.out;
  }

  static std::string LinkFlags(const Row &row) {
    if (row.triple == "wasm32-wasi") return "--sysroot=/usr";
    if (row.library.empty()) return "-static";
    return "--sysroot=/usr/lib/arm-none-eabi -nostdlib -DKILN_NO_HEAP -mfloat-abi=soft "
           "$ROOT/examples/firmware/board.c -Wl,-T,$ROOT/examples/firmware/board.ld "
           "-Wl,--defsym=ram_bytes=16K -L/usr/lib/arm-none-eabi/newlib/thumb/" +
           row.library + " -L/usr/lib/gcc/arm-none-eabi/12.2.1/thumb/" + row.library +
           " -lc_nano -lgcc";
  }

  static std::string BuildAndRun(
      const Scratch &scratch, const Row &row,
      const std::string &print_module = "cat $ROOT/tests/cross/quantised.hlo",
      const std::string &flags = "") {
    scratch.Write("m.hlo", WithWeights(Output(scratch, print_module)));
    Output(
        scratch,
        "kiln compile --graph=m.hlo --cpp_class=Model --out_header=int8_model.h --target_triple=" +
            row.triple + " --target_cpu=" + row.cpu + " --target_features=" + row.features + flags);
    Output(scratch,
           "ln -s $ROOT/runtime kiln && clang-22 -w -fuse-ld=lld -I. -I$ROOT -o program "
           "$ROOT/tests/cross/run_quantised.c kiln/runtime.c out_model.o --target=" +
               row.triple + " " + LinkFlags(row));
    return Output(scratch, row.runner + " ./program 2>&1");
  }
};

// A board's program also fails if the run takes more stack than the header states.
TEST_P(QuantisedTest, GivesTheHostsBitsWithItsOwnMultiply) {
  static const std::string expected =
      BuildAndRun(Scratch(), {"host", "x86_64-pc-linux-gnu", "", "", "", ""});
  ASSERT_EQ(Split<uint32_t>(expected).size(), 4 * 6);
  const Scratch scratch;
  EXPECT_EQ(BuildAndRun(scratch, GetParam()), expected);
  EXPECT_THAT(Output(scratch, "llvm-objdump-22 -d --mcpu=" + GetParam().cpu +
                                  " out_model.o | cut -f2 | sort -u"),
              HasSubstr("\n" + GetParam().instruction));
  EXPECT_THAT(Output(scratch, "llvm-nm-22 --undefined-only out_model.o"),
              Not(ContainsRegex("__aeabi_([fd]|u?[il]2[fd])")));
}

class NarrowFloatTest : public QuantisedTest {};

TEST_P(NarrowFloatTest, GivesTheHostsBitsWithItsOwnMultiply) {
  const std::string module = "sed s/TYPE/" + GetParam().name + "/ $ROOT/tests/cross/narrow.hlo";
  const std::string expected =
      BuildAndRun(Scratch(), {"host", "x86_64-pc-linux-gnu", "x86-64", "", "", ""}, module);
  ASSERT_EQ(Split<uint32_t>(expected).size(), 4 * 3);
  const Scratch scratch;
  EXPECT_EQ(BuildAndRun(scratch, GetParam(), module), expected);
  EXPECT_THAT(Output(scratch, "llvm-objdump-22 -d out_model.o | cut -f2 | sort -u"),
              HasSubstr("\n" + GetParam().instruction));
}

INSTANTIATE_TEST_SUITE_P(
    All, NarrowFloatTest,
    testing::Values(Row{"bf16", "aarch64-linux-gnu", "", "+bf16", "bfdot", "qemu-aarch64"},
                    Row{"f16", "aarch64-linux-gnu", "", "+fp16fml", "fmlal2", "qemu-aarch64"}),
    [](const auto &info) { return info.param.name; });

class ScaledBlocksTest : public QuantisedTest {};

TEST_P(ScaledBlocksTest, GiveTheBitsOfWeightsInF32) {
  const std::string module = "cat $ROOT/tests/cross/blocks.hlo";
  static const std::string expected =
      BuildAndRun(Scratch(), {"host", "x86_64-pc-linux-gnu", "x86-64", "", "", ""}, module,
                  " --weight_type=f32");
  ASSERT_EQ(Split<uint32_t>(expected).size(), 4 * 4);
  EXPECT_EQ(BuildAndRun(Scratch(), GetParam(), module), expected);
  const Scratch scratch;
  EXPECT_EQ(BuildAndRun(scratch, GetParam(), module, " --compute_type=int8"), expected);
  EXPECT_THAT(Output(scratch, "llvm-objdump-22 -d --mcpu=" + GetParam().cpu +
                                  " out_model.o | cut -f2 | sort -u"),
              HasSubstr("\n" + GetParam().instruction));
}

INSTANTIATE_TEST_SUITE_P(
    All, ScaledBlocksTest,
    testing::Values(
        Row{"neon64", "aarch64-linux-gnu", "", "", "sadalp", "qemu-aarch64 -cpu cortex-a53"},
        Row{"dotprod", "aarch64-linux-gnu", "cortex-a76", "", "sdot", "qemu-aarch64"},
        Row{"i8mm", "aarch64-linux-gnu", "", "+dotprod,+i8mm", "usdot", "qemu-aarch64"},
        Row{"neon32", "armv7-linux-gnueabihf", "cortex-a7", "", "vpadal.s16", "qemu-arm"},
        Row{"riscv", "riscv64-linux-gnu", "", "", "fmadd.s", "qemu-riscv64"},
        Row{"wasm", "wasm32-wasi", "", "", "i32x4.dot_i16x8_s", kWasm.runner}),
    [](const auto &info) { return info.param.name; });

std::string Board(const std::string &name) {
  return "timeout 60 qemu-system-arm -display none -serial none -monitor none -semihosting -M " +
         name + " -kernel";
}

INSTANTIATE_TEST_SUITE_P(
    All, QuantisedTest,
    testing::Values(
        Row{"neon64", "aarch64-linux-gnu", "", "", "sadalp", "qemu-aarch64 -cpu cortex-a53"},
        Row{"dotprod", "aarch64-linux-gnu", "cortex-a76", "", "sdot", "qemu-aarch64"},
        Row{"i8mm", "aarch64-linux-gnu", "", "+dotprod,+i8mm", "usdot", "qemu-aarch64"},
        Row{"neon32", "armv7-linux-gnueabihf", "cortex-a7", "", "vpadal.s16", "qemu-arm"},
        Row{"riscv", "riscv64-linux-gnu", "", "", "mul", "qemu-riscv64"},
        Row{"wasm", "wasm32-wasi", "", "", "i32x4.dot_i16x8_s", kWasm.runner},
        Row{"m0", "thumbv6m-none-eabi", "", "", "muls", Board("microbit"), "v6-m/nofp"},
        Row{"m3", "thumbv7m-none-eabi", "", "", "mla", Board("mps2-an385"), "v7-m/nofp"},
        Row{"m4", "thumbv7em-none-eabi", "", "", "smlad", Board("mps2-an386"), "v7e-m/nofp"},
        Row{"m33", "thumbv8m.main-none-eabi", "cortex-m33", "-fpregs", "smlad", Board("mps3-an547"),
            "v8-m.main/nofp"},
        Row{"m55", "thumbv8.1m.main-none-eabi", "cortex-m55", "", "vmlava.s8", Board("mps3-an547"),
            "v8-m.main/nofp"}),
    [](const auto &info) { return info.param.name; });

}  // namespace
