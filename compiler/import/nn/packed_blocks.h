// Weights whose codes are packed several to a byte, and GGUF's formats of blocks.
#ifndef KILN_COMPILER_IMPORT_NN_PACKED_BLOCKS_H_
#define KILN_COMPILER_IMPORT_NN_PACKED_BLOCKS_H_

#include "compiler/hlo/builder.h"

// Cuts each row of a u8 matrix into s32 codes of 1, 2, 4 or 8 bits. Each `run` of bytes gives the
// lowest code of every byte, then the next of every byte, and so on.
Hlo *nn_unpack_codes(HloBuilder *b, Hlo *bytes, int bits, int64_t run);

// From a vector of u8 to f32 of those dimensions. The format is GGUF's name, such as "q4_0". Those
// that look their values up in a lattice, iq1 to iq3, are refused.
Hlo *nn_decode_gguf_blocks(HloBuilder *b, const char *format, Hlo *bytes, Dims dims);

#endif
