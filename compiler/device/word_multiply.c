#include "compiler/device/word_multiply.h"

#include <stddef.h>

// All of x86 asks for unsigned inputs, so that the levels of one object share a graph.
static const WordMultiply ROWS[WORD_MULTIPLY_COUNT] = {
    [BYTES_SSE2] = {"SSE2", 4, UNSIGNED_INPUTS, SUMS_HALVES, "llvm.x86.sse2.pmadd.wd", NULL},
    [BYTES_AVX2] = {"AVX2", 8, UNSIGNED_INPUTS, SUMS_HALVES, "llvm.x86.avx2.pmadd.wd",
                    "llvm.x86.avx2.pmadd.ub.sw"},
    [BYTES_AVX512] = {"AVX-512", 16, UNSIGNED_INPUTS, SUMS_HALVES, "llvm.x86.avx512.pmaddw.d.512",
                      "llvm.x86.avx512.pmaddubs.w.512"},
    [BYTES_AVX_VNNI] = {"AVX-VNNI", 8, UNSIGNED_INPUTS, ADDS_FOUR_PRODUCTS,
                        "llvm.x86.avx512.vpdpbusd.256", NULL},
    [BYTES_AVX512_VNNI] = {"AVX-512 VNNI", 16, UNSIGNED_INPUTS, ADDS_FOUR_PRODUCTS,
                           "llvm.x86.avx512.vpdpbusd.512", NULL},
    [BYTES_NEON32] = {"NEON", 4, EITHER_SIGN, ADDS_WIDENED_PAIRS,
                      "llvm.arm.neon.vpadals.v4i32.v8i16", NULL},
    [BYTES_NEON64] = {"NEON", 4, EITHER_SIGN, WIDENS_PAIRS, "llvm.aarch64.neon.saddlp.v4i32.v8i16",
                      NULL},
    [BYTES_DOTPROD] = {"dotprod", 4, SIGNED_INPUTS, ADDS_FOUR_PRODUCTS,
                       "llvm.aarch64.neon.sdot.v4i32.v16i8", NULL},
    [BYTES_I8MM] = {"i8mm", 4, UNSIGNED_INPUTS, ADDS_FOUR_PRODUCTS,
                    "llvm.aarch64.neon.usdot.v4i32.v16i8", NULL},
    [BYTES_ARM_DSP] = {"DSP", 1, EITHER_SIGN, ADDS_HALVES, "llvm.arm.smlad", NULL},
    [BYTES_HELIUM] = {"Helium", 1, SIGNED_INPUTS, ADDS_ACROSS_WORDS, "llvm.vector.reduce.add",
                      NULL},
    [BYTES_WASM] = {"SIMD128", 4, EITHER_SIGN, SUMS_HALVES, "llvm.wasm.dot", NULL},
    [BF16_EXPANDED] = {"expansion", 0, EITHER_SIGN, ADDS_WIDE_HALVES, NULL, NULL},
    [BF16_AVX512] = {"AVX-512 BF16", 16, EITHER_SIGN, ADDS_TWO_PRODUCTS,
                     "llvm.x86.avx512bf16.dpbf16ps.512", NULL},
    [BF16_NEON] = {"BF16", 4, EITHER_SIGN, ADDS_TWO_PRODUCTS,
                   "llvm.aarch64.neon.bfdot.v4f32.v8bf16", NULL},
    [F16_NEON] = {"FHM", 4, EITHER_SIGN, ADDS_LOW_AND_HIGH, "llvm.aarch64.neon.fmlal.v4f32.v8f16",
                  "llvm.aarch64.neon.fmlal2.v4f32.v8f16"},
};

const WordMultiply *word_multiply(WordMultiplyName name) {
  return name == NO_WORD_MULTIPLY ? NULL : &ROWS[name];
}
