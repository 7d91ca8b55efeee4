#include <elf.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <llvm-c/IRReader.h>

#include <string>
#include <tuple>

extern "C" {
#include "compiler/codegen/loader.h"
#include "compiler/codegen/target.h"
#include "compiler/codegen/triple.h"
#include "compiler/codegen/weight_blob.h"
}

namespace {

using testing::HasSubstr;

class TargetTest : public testing::Test {
 protected:
  ~TargetTest() override { arena_destroy(arena_); }

  // Pointer bytes, vector bytes, registers, FMA and rounding.
  std::tuple<int, int, int, bool, bool> Describe(const char *triple, const char *cpu_name = "",
                                                 const char *features = "") {
    const Target *target = target_create(arena_, triple, cpu_name, features, &diagnostics_);
    if (!target) {
      ADD_FAILURE() << LastError();
      return {};
    }
    const Cpu &cpu = target->device.cpu;
    return {target->device.pointer_bytes, cpu.vector_bytes, cpu.vector_registers, cpu.has_fma,
            cpu.has_vector_rounding};
  }

  std::string Refusal(const char *triple, const char *cpu_name = "", const char *features = "") {
    EXPECT_EQ(target_create(arena_, triple, cpu_name, features, &diagnostics_), nullptr);
    return LastError();
  }

  Loader *Load(const std::string &ir) {
    const Target *target = target_create(arena_, nullptr, "native", nullptr, &diagnostics_);
    LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.data(), ir.size(), "");
    LLVMModuleRef module = nullptr;
    EXPECT_FALSE(LLVMParseIRInContext2(target->context, text, &module, nullptr));
    ObjectFile object;
    EXPECT_TRUE(target_emit_object(target, module, arena_, &object, &diagnostics_));
    LLVMDisposeModule(module);
    LLVMDisposeMemoryBuffer(text);
    const Bytes bytes = object_bytes(object);
    return loader_create(arena_, &bytes, 1, &diagnostics_);
  }

  std::string LastError() const {
    const StringVector &errors = diagnostics_.errors;
    return errors.count > 0 ? errors.at[errors.count - 1] : "";
  }

  Arena *arena_ = arena_create();
  Diagnostics diagnostics_ = {arena_, {}, {}};
};

TEST_F(TargetTest, KnowsTheLevelsOfX86) {
  const char *triple = "x86_64-pc-linux";
  EXPECT_EQ(Describe(triple), std::tuple(8, 16, 16, false, false));
  EXPECT_EQ(Describe(triple, "x86-64-v2"), std::tuple(8, 16, 16, false, true));
  EXPECT_EQ(Describe(triple, "sandybridge"), std::tuple(8, 32, 16, false, true));
  EXPECT_EQ(Describe(triple, "x86-64-v3"), std::tuple(8, 32, 16, true, true));
  EXPECT_EQ(Describe(triple, "", "+avx2,+fma"), std::tuple(8, 32, 16, true, true));
  EXPECT_EQ(Describe(triple, "skylake-avx512"), std::tuple(8, 64, 32, true, true));
  EXPECT_EQ(Describe(triple, "znver4", "-avx512f"), std::tuple(8, 32, 16, true, true));
  EXPECT_EQ(Describe("i686-none-android"), std::tuple(4, 16, 8, false, false));
}

TEST_F(TargetTest, KnowsOtherArchitectures) {
  EXPECT_EQ(Describe("aarch64-linux-gnu"), std::tuple(8, 16, 32, true, true));
  EXPECT_EQ(Describe("arm64-none-ios"), std::tuple(8, 16, 32, true, true));
  EXPECT_EQ(Describe("thumbv6m-none-eabi"), std::tuple(4, 4, 32, false, false));
  EXPECT_EQ(Describe("riscv64-linux-gnu"), std::tuple(8, 4, 32, true, true));
  EXPECT_EQ(Describe("riscv64-linux-gnu", "", "+v"), std::tuple(8, 16, 31, true, true));
}

TEST_F(TargetTest, KnowsWhichCpusConvertF16) {
  const auto converts = [&](const char *triple, const char *cpu_name, const char *features = "") {
    return target_create(arena_, triple, cpu_name, features, &diagnostics_)
        ->device.cpu.converts_f16;
  };
  EXPECT_TRUE(converts("x86_64-pc-linux", "x86-64-v3"));
  EXPECT_TRUE(converts("aarch64-linux-gnu", ""));
  EXPECT_TRUE(converts("arm64-apple-macos", ""));
  EXPECT_FALSE(converts("x86_64-pc-linux", ""));
  EXPECT_FALSE(converts("x86_64-pc-linux", "", "+avx2,+fma"));
  EXPECT_FALSE(converts("thumbv7em-none-eabihf", ""));
  EXPECT_FALSE(converts("wasm32-wasi", ""));
}

TEST_F(TargetTest, ApplicationProcessorsHaveNeonUnlessToldOtherwise) {
  for (const char *triple : {"armv7-linux-gnueabihf", "armv7l-linux-musleabihf",
                             "armv7-none-android", "thumbv7-linux-androideabi21"}) {
    EXPECT_EQ(Describe(triple), std::tuple(4, 16, 16, false, false)) << triple;
    EXPECT_EQ(Describe(triple, "", "-neon"), std::tuple(4, 4, 32, false, false)) << triple;
  }
  EXPECT_EQ(std::get<1>(Describe("armv7-linux-gnueabihf", "cortex-a9")), 16);
  EXPECT_EQ(std::get<1>(Describe("arm-linux-gnueabihf")), 4);
  EXPECT_EQ(std::get<1>(Describe("thumbv7em-none-eabihf")), 4);
}

TEST_F(TargetTest, WebAssemblyHasSimdUnlessToldOtherwise) {
  EXPECT_EQ(Describe("wasm32-wasi"), std::tuple(4, 16, 16, false, true));
  EXPECT_EQ(Describe("wasm32", "", "-simd128"), std::tuple(4, 4, 16, false, true));
  EXPECT_EQ(Describe("wasm32-unknown-unknown", "mvp"), std::tuple(4, 4, 16, false, true));
}

TEST_F(TargetTest, AppleSystemsGetAVersion) {
  EXPECT_STREQ(triple_normalise(arena_, "arm64-apple-macos"), "arm64-apple-macos10.13");
  EXPECT_STREQ(triple_normalise(arena_, "arm64-apple-ios-simulator"),
               "arm64-apple-ios12.0-simulator");
  EXPECT_STREQ(triple_normalise(arena_, "arm64-apple-ios17.2"), "arm64-apple-ios17.2");
}

TEST_F(TargetTest, AcceptsAnyVendorAndBareMetal) {
  for (const char *triple : {"aarch64-poky-linux", "x86_64-w64-mingw32", "x86_64-none-darwin",
                             "aarch64-none-android", "riscv32-unknown-elf", "aarch64-none-elf",
                             "thumbv8m.main-none-eabihf", "armv7r-acme-none-eabihf"}) {
    EXPECT_NE(target_create(arena_, triple, "", "", &diagnostics_), nullptr) << LastError();
  }
}

TEST_F(TargetTest, RefusesAMisspeltSystem) {
  for (const std::string triple : {"aarch64-lunix-gnu", "x86_64-lunix", "arm64-apple-mac",
                                   "arm64-apple", "x86_64-pc-widows-msvc"}) {
    EXPECT_THAT(Refusal(triple.c_str()), HasSubstr("unknown target triple \"" + triple));
  }
}

TEST_F(TargetTest, RefusesHardFloatWithoutAFloatingPointUnit) {
  EXPECT_THAT(Refusal("thumbv7m-none-eabihf"), HasSubstr("floating-point unit"));
  EXPECT_THAT(Refusal("thumbv7em-none-eabihf", "cortex-m3"), HasSubstr("floating-point unit"));
}

TEST_F(TargetTest, RefusesWhatLlvmDoesNotKnow) {
  EXPECT_THAT(Refusal("z80-pc-linux"), HasSubstr("unknown target triple"));
  EXPECT_THAT(Refusal("x86_64-pc-linux", "hasswell"), HasSubstr("'hasswell' is not a recognized"));
  EXPECT_THAT(Refusal("aarch64-linux-gnu", "", "+avx2"), HasSubstr("'+avx2' is not a recognized"));
  for (const char *triple : {"systemz-none-linux-gnu", "aarch64_be-linux-gnu", "mips-linux-gnu"})
    EXPECT_THAT(Refusal(triple), HasSubstr("big-endian"));
  EXPECT_THAT(Refusal("amdgcn-amd-amdhsa"), HasSubstr("not a CPU"));
  EXPECT_THAT(Refusal("wasm32-wasi", "native"), HasSubstr("native"));
}

TEST_F(TargetTest, LoadedCodeCallsLibm) {
  Loader *loader = Load(R"(
    declare float @cbrtf(float)
    define float @root(float %x) {
      %y = call float @cbrtf(float %x)
      ret float %y
    })");
  auto root = reinterpret_cast<float (*)(float)>(loader_find(loader, "root", &diagnostics_));
  ASSERT_NE(root, nullptr) << LastError();
  EXPECT_FLOAT_EQ(root(27), 3);
}

// Only its last byte is written, so a blob of any size takes no memory.
class BlobTest : public TargetTest {
 protected:
  // The function `last` reads that byte.
  bool Emit(const char *triple, int64_t bytes) {
    const Target *target = target_create(arena_, triple, "", "", &diagnostics_);
    LLVMModuleRef module = target_create_module(target, "test");
    LLVMValueRef blob = weight_blob_declare(module, WEIGHTS_BLOB, bytes);
    LLVMTypeRef byte = LLVMInt8TypeInContext(target->context);
    LLVMValueRef last = LLVMAddFunction(module, "last", LLVMFunctionType(byte, nullptr, 0, 0));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(target->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(target->context, last, ""));
    LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(target->context), bytes - 1, 0);
    LLVMValueRef address =
        LLVMBuildGEP2(builder, byte, weight_blob_address(builder, blob), &offset, 1, "");
    LLVMBuildRet(builder, LLVMBuildLoad2(builder, byte, address, ""));
    LLVMDisposeBuilder(builder);
    const BlobWriter writer = {
        WEIGHTS_BLOB,
        [](char *to, void *size) { to[*static_cast<const int64_t *>(size) - 1] = 42; }, &bytes};
    const bool ok =
        emit_object_with_blobs(target, module, &writer, 1, arena_, &object_, &diagnostics_);
    LLVMDisposeModule(module);
    return ok;
  }

  // Of the blob's section.
  std::tuple<std::string, uint32_t, uint64_t> NameTypeAndFlags(const char *triple, int64_t bytes) {
    EXPECT_TRUE(Emit(triple, bytes)) << LastError();
    const auto *header = reinterpret_cast<const Elf64_Ehdr *>(object_.data);
    const auto *section = reinterpret_cast<const Elf64_Shdr *>(object_.data + header->e_shoff);
    const char *names = object_.data + section[header->e_shstrndx].sh_offset;
    while (section->sh_size != static_cast<uint64_t>(bytes)) section++;
    return {names + section->sh_name, section->sh_type, section->sh_flags};
  }

  static constexpr int64_t kGiB = int64_t{1} << 30;
  ObjectFile object_ = {};
};

TEST_F(BlobTest, LargeOnesLieOutsideTheProgramsOwnData) {
  constexpr uint64_t kLarge = 0x10000000;  // SHF_X86_64_LARGE
  const auto section = [](const std::string &prefix, uint32_t type, uint64_t flags) {
    return std::tuple(prefix + ".kiln.weights", type, SHF_ALLOC | flags);
  };
  const char *x86 = "x86_64-pc-linux", *arm = "aarch64-linux-gnu";
  EXPECT_EQ(NameTypeAndFlags(x86, 1 << 20), section(".rodata", SHT_PROGBITS, 0));
  EXPECT_EQ(NameTypeAndFlags(x86, kGiB / 4), section(".lrodata", SHT_PROGBITS, kLarge));
  EXPECT_EQ(NameTypeAndFlags(x86, 2 * kGiB), section(".ldata", SHT_PROGBITS, SHF_WRITE | kLarge));
  EXPECT_EQ(NameTypeAndFlags(arm, 2 * kGiB), section(".ldata", SHT_PROGBITS, SHF_WRITE));
  EXPECT_EQ(NameTypeAndFlags(arm, 4 * kGiB), section(".note", SHT_NOTE, 0));
}

TEST_F(BlobTest, LoadedCodeReachesTheEndOfOneOfAnySize) {
  for (const int64_t bytes : {int64_t{100}, kGiB / 4, 4 * kGiB + 100}) {
    ASSERT_TRUE(Emit("", bytes)) << LastError();
    const Bytes object = object_bytes(object_);
    Loader *loader = loader_create(arena_, &object, 1, &diagnostics_);
    ASSERT_NE(loader, nullptr) << LastError();
    auto last = reinterpret_cast<char (*)()>(loader_find(loader, "last", &diagnostics_));
    ASSERT_NE(last, nullptr) << LastError();
    EXPECT_EQ(last(), 42);
  }
}

TEST_F(BlobTest, FormatsThatCannotHoldOneRefuseIt) {
  for (const char *triple :
       {"x86_64-pc-windows-msvc", "arm64-apple-macos", "armv7-linux-gnueabihf"}) {
    EXPECT_FALSE(Emit(triple, 2 * kGiB));
    EXPECT_THAT(LastError(), HasSubstr("can hold only 2 GiB"));
  }
}

TEST_F(TargetTest, LoaderNamesAnUndefinedSymbol) {
  Loader *loader = Load(R"(
    declare void @defined_nowhere()
    define void @f() {
      call void @defined_nowhere()
      ret void
    })");
  EXPECT_EQ(loader_find(loader, "f", &diagnostics_), nullptr);
  EXPECT_THAT(LastError(), HasSubstr("defined_nowhere"));
}

}  // namespace
