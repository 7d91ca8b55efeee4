// Compiles HLO text, runs it between guard pages or on a simulated GPU, and compares with the
// evaluator.
#ifndef KILN_TESTS_CODEGEN_HARNESS_H_
#define KILN_TESTS_CODEGEN_HARNESS_H_

#include <sstream>

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/passes/pipeline.h"
#include "compiler/passes/weight_policy.h"
#include "compiler/plan/plan.h"
}

// The host runs the plan for any of these, since the code uses LLVM's generic vectors.
struct Machine {
  const char *cpu_name;
  int vector_bytes, vector_registers;
  int64_t l2_bytes;
  int forced_level = -1;
};

// 16, 8, 4 and 1 lanes of f32. One has a cache so small that little products are blocked.
extern const std::vector<Machine> kMachines;
// What a user gets without --target_cpu.
constexpr Machine kDefaultMachine = {"", 0, 0, 0};
// The same object, made to run each x86 level that this CPU has in turn.
Machine DefaultMachineAt(int turn);

// The first takes vectors even of small arrays. The second treats arrays as huge: it has 64-bit
// indices, and so few multiprocessors that tiles are large. The third prefers cuBLAS and cuDNN.
enum GpuKind { kGpu, kWideGpu, kLibraryGpu };

template <class... Parts>
std::string Cat(const Parts &...parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

// f32[2,3]
std::string Shape(const std::string &type, const std::vector<int64_t> &dims);

// A module from its entry's instructions, the last of which is its root, and its other
// computations. It can also call add_T, max_T and mul_T, for T in f32 and s32.
std::string Module(const std::string &entry, const std::string &callees = "");

class CodegenTest : public HloTest {
 protected:
  // On every machine, or on the next one in turn. With the CUDA Toolkit, a GPU takes turns too.
  void Check(const std::string &text, double tolerance = 0);
  void CheckOnNextMachine(const std::string &text, double tolerance = 0);
  void CheckWith(const std::string &text, const std::vector<HloLiteral *> &arguments,
                 const Machine &machine, double tolerance = 0);
  void CheckWith(const std::string &text, const std::vector<HloLiteral *> &arguments, GpuKind gpu,
                 double tolerance = 0);

  // Returns the tuple of results. Parameters from `first_constant_` on are compiled in.
  HloLiteral *Run(const std::string &text, const std::vector<HloLiteral *> &arguments,
                  const Machine &machine);
  HloLiteral *Run(const std::string &text, const std::vector<HloLiteral *> &arguments, GpuKind gpu);
  // Compiles a module once, and returns a tuple for each list of arguments.
  std::vector<HloLiteral *> RunEach(HloModule *hlo,
                                    const std::vector<std::vector<HloLiteral *>> &runs,
                                    const Machine &machine);
  const Plan *PlanOf(const std::string &text, const std::vector<HloLiteral *> &arguments = {},
                     const Machine &machine = kMachines[0]);
  void Compare(const std::string &text, const std::vector<HloLiteral *> &arguments,
               const HloLiteral *actual, double tolerance);

  // Calls of CUDA, in the run that precedes the capture of the last model's graph.
  static long Count(const std::string &call);

  int Draw(int low, int high);
  // More with KILN_FULL_TESTS=1.
  static int Rounds(int quick);

  size_t first_constant_ = SIZE_MAX;
  HloPrecision rounding_ = HLO_DEFAULT_PRECISION;  // What a flag would allow.
  WeightPolicy weight_policy_ = {};
  int shared_kernels_ = 0;  // How often generated code has called the parallel-for.

 private:
  // A program of that one function, ready to plan.
  const HloProgram *Prepare(HloModule *module, const std::vector<HloLiteral *> &arguments,
                            const Device &device);
  HloLiteral *RunEntry(void *entry, const HloFunction &function, int64_t arena_bytes,
                       const std::vector<HloLiteral *> &arguments);
  size_t next_machine_ = 0;
};

#endif
