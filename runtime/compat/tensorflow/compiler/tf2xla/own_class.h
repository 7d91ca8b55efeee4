// Keeps apart the classes of two models that were given the same name. For generated headers only.
//
// A linker keeps one copy of each inline function, by name, so one class would run the other's
// model. An inline namespace would prevent that, but a program may declare `class Model;` by
// itself. So the class keeps its plain name, and two other things hold the hash of its objects:
//
// - The symbol of each member does, which suffices for code that calls the members itself.
// - A claim on the class's name does. The program's own templates over the class have no such
//   symbol, so two different claims in one executable or library fail to link.
#ifndef KILN_COMPAT_TENSORFLOW_COMPILER_TF2XLA_OWN_CLASS_H_
#define KILN_COMPAT_TENSORFLOW_COMPILER_TF2XLA_OWN_CLASS_H_

#define KILN_QUOTED(name) #name

#ifdef __GNUC__
#define KILN_TAG_MEMBER(own) __attribute__((abi_tag(KILN_QUOTED(own))))
#else
#define KILN_TAG_MEMBER(own)
#endif

// clang-format off
#if defined(__GNUC__) && defined(__linux__)
// Each file defines `own` in a group that has the class's name, and the linker keeps only the first
// such group. A note, which is never collected as garbage, then needs the file's own symbol.
// Link-time optimisation joins the files first, so the assembler checks too.
#define KILN_CLAIM_CLASS(name, own)                                                     \
  __attribute__((used)) static inline void own() {                                      \
    __asm__(".ifndef " KILN_QUOTED(own) "\n"                                            \
            ".ifdef .L" #name "_is_claimed\n"                                           \
            ".error \"two models have the class " #name "\"\n"                          \
            ".endif\n"                                                                  \
            ".set .L" #name "_is_claimed, 1\n"                                          \
            ".pushsection .rodata.kiln." #name ",\"aG\",%progbits,kiln." #name ",comdat\n" \
            ".globl " KILN_QUOTED(own) "\n"                                             \
            ".hidden " KILN_QUOTED(own) "\n"                                            \
            KILN_QUOTED(own) ": .byte 0\n"                                              \
            ".popsection\n"                                                             \
            ".pushsection .note.kiln,\"a\",%note\n"                                     \
            ".balign 4\n"                                                               \
            ".long 0, 4, 0, " KILN_QUOTED(own) " - .\n"                                 \
            ".popsection\n"                                                             \
            ".endif\n");                                                                \
  }
#elif defined(_MSC_VER)
#define KILN_CLAIM_CLASS(name, own) __pragma(detect_mismatch("kiln class " #name, KILN_QUOTED(own)))
#else
#define KILN_CLAIM_CLASS(name, own)
#endif
// clang-format on

#endif
