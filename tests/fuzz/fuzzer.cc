// libFuzzer's entry, for the target that KILN_FUZZ_TARGET names. `run` in this folder drives it.
#include <cstring>
#include <fstream>

#include "tests/fuzz/targets.h"

namespace {

const FuzzTarget *target = nullptr;

}  // namespace

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);

extern "C" int LLVMFuzzerInitialize(int * /*argc*/, char *** /*argv*/) {
  const char *name = getenv("KILN_FUZZ_TARGET");
  for (const FuzzTarget &known : FuzzTargets()) {
    if (name != nullptr && strcmp(name, known.name) == 0) target = &known;
  }
  if (target == nullptr) {
    fputs("The targets are:\n", stderr);
    for (const FuzzTarget &known : FuzzTargets()) fprintf(stderr, "  %s\n", known.name);
    exit(1);
  }
  const char *corpus = getenv("KILN_FUZZ_SEEDS_TO");
  if (corpus == nullptr) return 0;
  int count = 0;
  for (const std::string &seed : target->seeds()) {
    std::ofstream(corpus + ("/seed" + std::to_string(count++)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const std::string input(data, data + size);
  // A message that quoted these words would be taken for a fault.
  if (input.find("internal error") != std::string::npos) return -1;
  target->run(input);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
  std::mt19937 random(seed);
  if (target->mutate == nullptr || random() % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  return target->mutate(std::string(data, data + size), &random)
      .copy(reinterpret_cast<char *>(data), most);
}
