// Usage: write_random_programs SEEDS
// Writes each kind of the tests' random programs for each seed, as KIND_SEED.hlo in this folder.
#include <fstream>
#include <iostream>

#include "tests/codegen/random_program.h"

namespace {

struct Kind {
  const char *name;
  Hlo *(*build)(HloBuilder *b, std::mt19937_64 *random);
};

constexpr Kind kKinds[] = {
    {"program", [](auto *b, auto *random) { return RandomProgram(b, random).Build(); }},
    {"movement", [](auto *b, auto *random) { return RandomGraph(b, random).Movement(); }},
    {"control_flow", [](auto *b, auto *random) { return RandomGraph(b, random).ControlFlow(); }},
    {"dot", [](auto *b, auto *random) { return RandomGraph(b, random).Dot(HLO_F32, 12); }},
    {"convolution",
     [](auto *b, auto *random) { return RandomGraph(b, random).Convolution(HLO_F32, 20); }},
};

class Writer : public HloTest {
 public:
  void TestBody() override {}

  bool Write(const Kind &kind, int seed) {
    random_.seed(seed);
    HloModule *module = hlo_module_create(arena_, "random");
    module->entry = hlo_computation_create(module, "main");
    HloBuilder builder = hlo_builder(module->entry);
    hlo_finish(&builder, kind.build(&builder, &random_));
    std::ofstream file(std::string(kind.name) + "_" + std::to_string(seed) + ".hlo");
    return !hlo_failed(&builder) && file << Print(module) << std::flush;
  }
};

}  // namespace

int main(int argc, char **argv) {
  int seeds = 0;
  if (argc != 2 || !(std::istringstream(argv[1]) >> seeds)) {
    std::cerr << "Usage: write_random_programs SEEDS\n";
    return 1;
  }
  for (const Kind &kind : kKinds) {
    for (int seed = 1; seed <= seeds; ++seed) {
      if (Writer().Write(kind, seed)) continue;
      std::cerr << "cannot write " << kind.name << " " << seed << "\n";
      return 1;
    }
  }
  return 0;
}
