#include "tests/codegen/harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <map>

#include "tests/codegen/levels.h"
#include "tests/cuda/simulator/simulator.h"

extern "C" {
#include "compiler/codegen/cpu/emit.h"
#include "compiler/codegen/loader.h"
#include "compiler/codegen/weights.h"
#include "compiler/hlo/evaluator.h"
#include "compiler/hlo/precision.h"
#include "compiler/passes/passes.h"
#include "compiler/plan/schedule.h"
#include "runtime/thread_pool.h"
}

const std::vector<Machine> kMachines = {{"native", 64, 32, 1 << 20},
                                        {"native", 32, 16, 1 << 12},
                                        {"", 16, 16, 1 << 18},
                                        {"", 4, 32, 1 << 18}};

namespace {

// Dirty memory that ends, or else begins, at a page which faults.
class GuardedBuffer {
 public:
  GuardedBuffer(size_t bytes, bool guard_end) {
    const size_t page = sysconf(_SC_PAGESIZE);
    const size_t inner = (bytes + page - 1) / page * page;
    size_ = inner + 2 * page;
    pages_ =
        static_cast<char *>(mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    mprotect(pages_ + page, inner, PROT_READ | PROT_WRITE);
    memset(pages_ + page, 0xff, inner);
    data = pages_ + page + (guard_end ? inner - bytes : 0);
  }
  GuardedBuffer(const GuardedBuffer &) = delete;
  ~GuardedBuffer() { munmap(pages_, size_); }

  void *data;

 private:
  char *pages_;
  size_t size_;
};

enum Sharing { kAlone, kBackwards, kThreads };

// Tasks must not depend on their order.
void RunTasksBackwards(void *calls, KilnTask *task, void *closure, size_t count) {
  ++*static_cast<int *>(calls);
  while (count-- > 0) task(closure, count, count + 1);
}

Target TargetFor(const Machine &machine) {
  static Arena *const arena = arena_create();
  static std::map<std::string, Target *> targets;
  Target *&known = targets[machine.cpu_name];
  Diagnostics diagnostics = {arena, {}, {}};
  if (known == nullptr) known = target_create(arena, "", machine.cpu_name, "", &diagnostics);
  Target target = *known;
  if (machine.vector_bytes == 0) return target;
  target.has_levels = false;
  target.device.cpu.vector_bytes = machine.vector_bytes;
  target.device.cpu.vector_registers = machine.vector_registers;
  target.device.cpu.l2_bytes = machine.l2_bytes;
  return target;
}

}  // namespace

Machine DefaultMachineAt(int turn) {
  Machine machine = kDefaultMachine;
  machine.forced_level = HostLevels()[turn % HostLevels().size()];
  return machine;
}

std::string Shape(const std::string &type, const std::vector<int64_t> &dims) {
  std::string text = type + "[";
  for (size_t i = 0; i < dims.size(); ++i) text += Cat(i == 0 ? "" : ",", dims[i]);
  return text + "]";
}

std::string Module(const std::string &entry, const std::string &callees) {
  std::string text = "HloModule test\n";
  for (const char *type : {"f32", "s32"}) {
    for (const std::string op : {"add", "maximum", "multiply"}) {
      text += Cat(op.substr(0, 3), "_", type, " {\n x = ", type, "[] parameter(0)\n y = ", type,
                  "[] parameter(1)\n ROOT r = ", type, "[] ", op, "(x, y)\n}\n");
    }
  }
  return Cat(text, callees, "\nENTRY main {\n", entry, "\n}\n");
}

int CodegenTest::Draw(int low, int high) {
  return low + static_cast<int>(random_() % (high - low + 1));
}

int CodegenTest::Rounds(int quick) {
  const char *full = getenv("KILN_FULL_TESTS");
  return full != nullptr && *full == '1' ? 8 * quick : quick;
}

const HloProgram *CodegenTest::Prepare(HloModule *module,
                                       const std::vector<HloLiteral *> &arguments,
                                       const Device &device) {
  HloFunction &function = *ARENA_NEW(arena_, HloFunction);
  function = {module, {}, {}, "entry"};
  const HloComputation *original = function.module->entry;
  HloBuilder b = hlo_builder(hlo_computation_create(function.module, "entry"));
  std::vector<Hlo *> inputs;
  for (int i = 0; i < original->parameters.count; ++i) {
    const HloShape shape = original->parameters.at[i]->shape;
    if (inputs.size() >= first_constant_) {
      inputs.push_back(hlo_constant(&b, hlo_literal_retain(arguments[i])));
      continue;
    }
    inputs.push_back(hlo_parameter(&b, shape));
    VECTOR_PUSH(arena_, &function.arguments, HloArgument{HLO_FEED, "", "", shape, false, nullptr});
  }
  Hlo *root = hlo_inline(&b, original, inputs.data());
  if (hlo_type(root) != HLO_TUPLE) root = hlo_tuple(&b, &root, 1);
  function.module->entry = hlo_finish(&b, root);
  for (int i = 0; i < root->shape.element_count; ++i) {
    VECTOR_PUSH(arena_, &function.results, HloResult{"", "", root->shape.elements[i]});
  }
  hlo_module_allow_rounding(function.module, rounding_);
  weight_policy_attach(&weight_policy_, function.module);
  const bool passed = run_passes(function.module, &device, nullptr, nullptr, &diagnostics_);
  weight_policy_finish(&weight_policy_);
  if (!passed) throw std::runtime_error(Errors());
  schedule_module(function.module, sizeof(void *));
  HloFunction *const functions[] = {&function};
  HloProgram *program = ARENA_NEW(arena_, HloProgram);
  hlo_program_link(arena_, functions, 1, program);
  return program;
}

const Plan *CodegenTest::PlanOf(const std::string &text, const std::vector<HloLiteral *> &arguments,
                                const Machine &machine) {
  const Target target = TargetFor(machine);
  const HloProgram *program = Prepare(Parse(text), arguments, target.device);
  const KernelOptions kernels = {&target.device};
  return plan_program(program, &kernels, arena_);
}

HloLiteral *CodegenTest::Run(const std::string &text, const std::vector<HloLiteral *> &arguments,
                             const Machine &machine) {
  return RunEach(Parse(text), {arguments}, machine)[0];
}

std::vector<HloLiteral *> CodegenTest::RunEach(HloModule *hlo,
                                               const std::vector<std::vector<HloLiteral *>> &runs,
                                               const Machine &machine) {
  const Target target = TargetFor(machine);
  const HloProgram *program = Prepare(hlo, runs[0], target.device);
  const HloFunction &function = *program->functions.at[0];
  const KernelOptions kernels = {&target.device};
  Plan *plan = plan_program(program, &kernels, arena_);
  LLVMModuleRef module = target_create_module(&target, "test");
  const CpuEmitOptions options = {};
  int64_t weight_bytes = 0;
  ObjectFile file = {};
  const bool compiled = cpu_emit(&target, plan, &options, module, &weight_bytes, &diagnostics_) &&
                        weights_emit_object(&target, plan, module, 0, arena_, &file, &diagnostics_);
  LLVMDisposeModule(module);
  Bytes object = object_bytes(file);
  if (compiled && machine.forced_level >= 0)
    object = WithLevel(arena_, object, machine.forced_level);
  Loader *loader = compiled ? loader_create(arena_, &object, 1, &diagnostics_) : nullptr;
  void *entry = loader ? loader_find(loader, "entry", &diagnostics_) : nullptr;
  if (entry == nullptr) throw std::runtime_error(Errors());
  std::vector<HloLiteral *> results;
  results.reserve(runs.size());
  for (const auto &arguments : runs)
    results.push_back(RunEntry(entry, function, plan->arena_bytes, arguments));
  return results;
}

HloLiteral *CodegenTest::RunEntry(void *entry, const HloFunction &function, int64_t arena_bytes,
                                  const std::vector<HloLiteral *> &arguments) {
  std::vector<HloLiteral *> results(function.results.count);
  const int shared_before = shared_kernels_;
  for (const Sharing sharing : {kAlone, kBackwards, kThreads}) {
    if (sharing == kThreads && shared_kernels_ == shared_before) break;
    const bool guard_end = sharing != kAlone;
    std::deque<GuardedBuffer> buffers;
    const auto allocate = [&](int64_t bytes) {
      return buffers.emplace_back(bytes, guard_end).data;
    };
    std::vector<void *> inputs, outputs;
    for (int i = 0; i < function.arguments.count; ++i) {
      const int64_t bytes = hlo_array_bytes(&arguments[i]->shape);
      inputs.push_back(memcpy(allocate(bytes), arguments[i]->data, bytes));
    }
    for (size_t i = 0; i < results.size(); ++i) {
      outputs.push_back(allocate(hlo_array_bytes(&function.results.at[i].shape)));
    }
    KilnThreadPool *pool =
        sharing == kThreads ? kiln_thread_pool_create(2 + shared_kernels_ % 4) : nullptr;
    KilnInstance instance = {};
    instance.call = {inputs.data(), outputs.data(), allocate(arena_bytes)};
    kiln_set_thread_pool(&instance, pool);
    if (sharing == kBackwards)
      kiln_set_parallel_for(&instance, RunTasksBackwards, &shared_kernels_);
    EXPECT_EQ(reinterpret_cast<KilnEntry *>(entry)(&instance.call), 0);
    kiln_thread_pool_destroy(pool);
    for (size_t i = 0; i < inputs.size(); ++i) {
      EXPECT_EQ(memcmp(inputs[i], arguments[i]->data, hlo_array_bytes(&arguments[i]->shape)), 0)
          << "argument " << i << " was overwritten";
    }
    for (size_t i = 0; i < results.size(); ++i) {
      const HloShape &shape = function.results.at[i].shape;
      if (results[i] == nullptr) results[i] = hlo_literal_from(shape.type, shape.dims, outputs[i]);
      EXPECT_EQ(memcmp(outputs[i], results[i]->data, hlo_array_bytes(&shape)), 0)
          << "result " << i << " differs between two runs";
    }
  }
  return hlo_literal_release_with(arena_,
                                  hlo_literal_tuple(results.data(), function.results.count));
}

void CodegenTest::Compare(const std::string &text, const std::vector<HloLiteral *> &arguments,
                          const HloLiteral *actual, double tolerance) {
  HloModule *module = Parse(text);
  // These loops share nothing with the routines, and the evaluator can run all of them.
  expand_linear_algebra(module, &TYPICAL_MICROCONTROLLER, &diagnostics_);
  const HloLiteral *expected =
      hlo_literal_release_with(arena_, hlo_evaluate(module->entry, arguments.data()));
  for (int i = 0; i < actual->shape.element_count; ++i) {
    EXPECT_TRUE(LiteralsNear(actual->elements[i],
                             expected->shape.type == HLO_TUPLE ? expected->elements[i] : expected,
                             tolerance, tolerance))
        << "result " << i;
  }
}

void CodegenTest::CheckWith(const std::string &text, const std::vector<HloLiteral *> &arguments,
                            const Machine &machine, double tolerance) {
  SCOPED_TRACE(Cat("vectors of ", machine.vector_bytes, " bytes, level ", machine.forced_level,
                   ":\n", text.substr(text.find("ENTRY"))));
  Compare(text, arguments, Run(text, arguments, machine), tolerance);
}

void CodegenTest::CheckWith(const std::string &text, const std::vector<HloLiteral *> &arguments,
                            GpuKind gpu, double tolerance) {
  SCOPED_TRACE(Cat("GPU of kind ", gpu, ":\n", text.substr(text.find("ENTRY"))));
  Compare(text, arguments, Run(text, arguments, gpu), tolerance);
}

void CodegenTest::CheckOnNextMachine(const std::string &text, double tolerance) {
  const std::vector<HloLiteral *> arguments = RandomArguments(Parse(text)->entry, -2, 2);
  const size_t turn = next_machine_++, round = turn / kMachines.size();
  CheckWith(text, arguments, kMachines[turn % kMachines.size()], tolerance);
  // Once in each round, at a place that moves, since some tests cycle through cases too.
  if (simulator::HasToolkit() && (turn + round) % kMachines.size() == 0)
    CheckWith(text, arguments, static_cast<GpuKind>(round % 3), tolerance);
}

void CodegenTest::Check(const std::string &text, double tolerance) {
  for (size_t i = 0; i < kMachines.size(); ++i) CheckOnNextMachine(text, tolerance);
}
