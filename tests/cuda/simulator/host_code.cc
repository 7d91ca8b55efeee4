#include "tests/cuda/simulator/host_code.h"

#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <sstream>

#include "runtime/cuda/program.h"

namespace simulator {
namespace {

using Value = LLVMValueRef;

constexpr unsigned kSharedSpace = 3;

void Check(LLVMErrorRef error) {
  if (error) throw Violation(LLVMGetErrorMessage(error));
}

std::string NameOf(Value value) {
  size_t length = 0;
  return LLVMGetValueName2(value, &length);
}

std::string EmbeddedIr(const char *ptx) {
  const size_t prefix = strlen(KILN_PTX_IR_PREFIX);
  std::istringstream lines(ptx);
  std::string ir;
  for (std::string line; getline(lines, line);) {
    if (line.compare(0, prefix, KILN_PTX_IR_PREFIX) == 0) ir += line.substr(prefix) + "\n";
  }
  Require(!ir.empty(), "the model must be compiled with --xla_embed_ir_in_executable");
  return ir;
}

LLVMAttributeRef AttributeOf(Value function, unsigned parameter, const char *name) {
  return LLVMGetEnumAttributeAtIndex(function, parameter + 1,
                                     LLVMGetEnumAttributeKindForName(name, strlen(name)));
}

Value OriginOf(Value pointer) {
  while (LLVMIsAGetElementPtrInst(pointer) || LLVMIsAAddrSpaceCastInst(pointer) ||
         LLVMIsAConstantExpr(pointer)) {
    pointer = LLVMGetOperand(pointer, 0);
  }
  return pointer;
}

bool IsShared(Value value) {
  return LLVMIsAGlobalVariable(value) &&
         LLVMGetPointerAddressSpace(LLVMTypeOf(value)) == kSharedSpace;
}

float FlushedExp2(float x) {
  Recorded().quick_exponentials++;
  return x < -126 ? 0 : std::exp2(x);
}

// Rewrites one kernel, and describes it.
class Translator {
 public:
  Translator(Value function, const std::map<Value, Span> &shared, HostKernel *kernel)
      : function_(function), shared_(shared), kernel_(*kernel) {}
  ~Translator() { LLVMDisposeBuilder(builder_); }

  void Run() {
    DescribeParameters();
    for (auto block = LLVMGetFirstBasicBlock(function_); block;
         block = LLVMGetNextBasicBlock(block)) {
      for (Value x = LLVMGetFirstInstruction(block), next = nullptr; x; x = next) {
        next = LLVMGetNextInstruction(x);
        LLVMPositionBuilderBefore(builder_, x);
        Rewrite(x);
      }
    }
    AddEntry();
  }

 private:
  void DescribeParameters() {
    for (unsigned i = 0; i + 1 < LLVMCountParams(function_); i++) {
      LLVMAttributeRef bytes = AttributeOf(function_, i, "dereferenceable");
      const bool is_constant =
          AttributeOf(function_, i, "readonly") || AttributeOf(function_, i, "readnone");
      const std::string input = "kiln-input";
      const bool is_written = !is_constant && !LLVMGetStringAttributeAtIndex(
                                                  function_, i + 1, input.data(), input.size());
      kernel_.buffers.push_back(
          {bytes ? LLVMGetEnumAttributeValue(bytes) : 0, is_written, is_constant});
      regions_.push_back(LLVMGetParam(function_, i));
    }
    for (const std::string name : {"nvvm.maxntid", "target-cpu", "target-features"}) {
      unsigned length = 0;
      LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
          function_, LLVMAttributeFunctionIndex, name.data(), name.size());
      if (attribute && name == "nvvm.maxntid")
        kernel_.most_threads = atoi(LLVMGetStringAttributeValue(attribute, &length));
      LLVMRemoveStringAttributeAtIndex(function_, LLVMAttributeFunctionIndex, name.data(),
                                       name.size());
    }
  }

  Value Number(uint64_t value) const { return LLVMConstInt(word_, value, false); }

  template <class Function>
  Value CallHost(Function *host, LLVMTypeRef result, std::vector<Value> arguments) const {
    std::vector<LLVMTypeRef> types(arguments.size());
    std::transform(arguments.begin(), arguments.end(), types.begin(), LLVMTypeOf);
    Value address = LLVMConstIntToPtr(Number(reinterpret_cast<uintptr_t>(host)), pointer_);
    return LLVMBuildCall2(builder_, LLVMFunctionType(result, types.data(), types.size(), false),
                          address, arguments.data(), arguments.size(), "");
  }

  int64_t RegionOf(Value origin) {
    if (!LLVMIsAArgument(origin) && !IsShared(origin)) return kAnyBuffer;
    const size_t region = std::find(regions_.begin(), regions_.end(), origin) - regions_.begin();
    if (region == regions_.size()) {
      regions_.push_back(origin);
      kernel_.shared_arrays.push_back(shared_.at(origin));
    }
    return region;
  }

  void Guard(Value x, unsigned operand, Value bytes, unsigned alignment, Access access) {
    Value pointer = LLVMGetOperand(x, operand), origin = OriginOf(pointer);
    if (LLVMIsAAllocaInst(origin) || (LLVMIsAGlobalVariable(origin) && !IsShared(origin))) return;
    Value safe = CallHost(
        CheckAccess, word_,
        {LLVMBuildPtrToInt(builder_, pointer, word_, ""), Number(RegionOf(origin)),
         LLVMBuildZExtOrBitCast(builder_, bytes, word_, ""), Number(alignment), Number(access)});
    LLVMSetOperand(x, operand, LLVMBuildIntToPtr(builder_, safe, LLVMTypeOf(pointer), ""));
  }

  void Guard(Value x, unsigned operand, Value moved, Access access) {
    const auto bytes = LLVMStoreSizeOfType(LLVMGetModuleDataLayout(module_), LLVMTypeOf(moved));
    Guard(x, operand, Number(bytes), LLVMGetAlignment(x), access);
  }

  template <class Function>
  void Replace(Value call, Function *host) const {
    std::vector<Value> arguments(LLVMGetNumArgOperands(call));
    for (size_t i = 0; i < arguments.size(); i++) arguments[i] = LLVMGetOperand(call, i);
    LLVMReplaceAllUsesWith(call, CallHost(host, LLVMTypeOf(call), arguments));
    LLVMInstructionEraseFromParent(call);
  }

  // Kernels run one after another here, so letting the next one start does nothing.
  void RewriteAssembly(Value call) const {
    size_t length = 0;
    const std::string text = LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    if (text.find("griddepcontrol.") == std::string::npos)
      throw Violation(text + " is not simulated");
    if (text.find("griddepcontrol.wait") != std::string::npos)
      CallHost(WaitForEarlierKernels, LLVMTypeOf(call), {});
    LLVMInstructionEraseFromParent(call);
  }

  // The registers go to the host and back through memory.
  void ReplaceMma(Value call, bool is_f16) {
    const unsigned count = LLVMGetNumArgOperands(call);
    LLVMTypeRef bits = LLVMInt32TypeInContext(context_), real = LLVMFloatTypeInContext(context_);
    LLVMPositionBuilderBefore(builder_, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function_)));
    Value registers = LLVMBuildArrayAlloca(builder_, bits, Number(count), "");
    LLVMPositionBuilderBefore(builder_, call);
    const auto slot = [&](unsigned i) {
      Value index = Number(i);
      return LLVMBuildGEP2(builder_, bits, registers, &index, 1, "");
    };
    for (unsigned i = 0; i < count; i++)
      LLVMBuildStore(builder_, LLVMBuildBitCast(builder_, LLVMGetOperand(call, i), bits, ""),
                     slot(i));
    CallHost(MultiplyMatrices, LLVMVoidTypeInContext(context_),
             {registers, Number((count - 4) / 3), Number(is_f16)});
    Value sums = LLVMGetPoison(LLVMTypeOf(call));
    for (unsigned i = 0; i < 4; i++) {
      sums = LLVMBuildInsertValue(builder_, sums,
                                  LLVMBuildLoad2(builder_, real, slot(count - 4 + i), ""), i, "");
    }
    LLVMReplaceAllUsesWith(call, sums);
    LLVMInstructionEraseFromParent(call);
  }

  void RewriteCall(Value call) {
    const std::string name = NameOf(LLVMGetCalledValue(call));
    if (LLVMIsAInlineAsm(LLVMGetCalledValue(call))) {
      RewriteAssembly(call);
    } else if (LLVMIsAMemIntrinsic(call)) {
      if (!LLVMIsAMemSetInst(call)) Guard(call, 1, LLVMGetOperand(call, 2), 1, kRead);
      Guard(call, 0, LLVMGetOperand(call, 2), 1, kWrite);
    } else if (name == "llvm.nvvm.read.ptx.sreg.tid.x") {
      Replace(call, ThreadInBlock);
    } else if (name == "llvm.nvvm.read.ptx.sreg.ctaid.x") {
      Replace(call, BlockInGrid);
    } else if (name == "llvm.nvvm.barrier.cta.sync.aligned.all") {
      kernel_.cooperates = true;
      Replace(call, WaitAtBarrier);
    } else if (name == "llvm.nvvm.shfl.sync.down.i32") {
      kernel_.cooperates = true;
      Replace(call, ShuffleDown);
    } else if (name.rfind("llvm.nvvm.mma.m16n8k", 0) == 0) {
      kernel_.cooperates = true;
      ReplaceMma(call, name.find("bf16") == std::string::npos);
    } else if (name == "llvm.nvvm.ex2.approx.ftz.f32") {
      Replace(call, FlushedExp2);
    } else if (name == "llvm.nvvm.shfl.sync.bfly.i32") {
      kernel_.cooperates = true;
      Replace(call, ShuffleXor);
    } else if (name == "llvm.nvvm.rcp.approx.ftz.f") {
      Replace(call, +[](float x) { return 1 / x; });
    } else if (name.rfind("llvm.nvvm.", 0) == 0) {
      throw Violation(name + " is not simulated");
    }
  }

  void Rewrite(Value x) {
    if (LLVMIsALoadInst(x)) {
      Guard(x, 0, x, kRead);
    } else if (LLVMIsAStoreInst(x)) {
      Guard(x, 1, LLVMGetOperand(x, 0), kWrite);
    } else if (LLVMIsAAtomicRMWInst(x) || LLVMIsAAtomicCmpXchgInst(x)) {
      Guard(x, 0, LLVMGetOperand(x, 1), kAtomic);
    } else if (LLVMIsACallInst(x)) {
      RewriteCall(x);
    }
  }

  // It takes over the kernel's name, and reads the parameters from an array.
  void AddEntry() {
    const std::string name = NameOf(function_);
    LLVMSetValueName2(function_, "", 0);
    LLVMSetLinkage(function_, LLVMInternalLinkage);
    LLVMSetFunctionCallConv(function_, LLVMCCallConv);
    Value entry =
        LLVMAddFunction(module_, name.c_str(),
                        LLVMFunctionType(LLVMVoidTypeInContext(context_), &pointer_, 1, false));
    LLVMPositionBuilderAtEnd(builder_, LLVMAppendBasicBlockInContext(context_, entry, ""));
    std::vector<Value> arguments(LLVMCountParams(function_));
    for (size_t i = 0; i < arguments.size(); i++) {
      Value index = Number(i);
      arguments[i] =
          LLVMBuildLoad2(builder_, LLVMTypeOf(LLVMGetParam(function_, i)),
                         LLVMBuildGEP2(builder_, word_, LLVMGetParam(entry, 0), &index, 1, ""), "");
    }
    LLVMBuildCall2(builder_, LLVMGlobalGetValueType(function_), function_, arguments.data(),
                   arguments.size(), "");
    LLVMBuildRetVoid(builder_);
  }

  Value function_;
  const std::map<Value, Span> &shared_;
  HostKernel &kernel_;
  std::vector<Value> regions_;
  LLVMModuleRef module_ = LLVMGetGlobalParent(function_);
  LLVMContextRef context_ = LLVMGetModuleContext(module_);
  LLVMBuilderRef builder_ = LLVMCreateBuilderInContext(context_);
  LLVMTypeRef word_ = LLVMInt64TypeInContext(context_);
  LLVMTypeRef pointer_ = LLVMPointerTypeInContext(context_, 0);
};

// The IR is already optimised, and the checks take most of the time.
LLVMOrcLLJITRef CreateQuickJit() {
  LLVMInitializeNativeTarget();
  LLVMInitializeNativeAsmPrinter();
  const auto own = [](char *text) { return std::shared_ptr<char>(text, LLVMDisposeMessage); };
  const auto triple = own(LLVMGetDefaultTargetTriple()), features = own(LLVMGetHostCPUFeatures());
  LLVMTargetRef target = nullptr;
  LLVMGetTargetFromTriple(triple.get(), &target, nullptr);
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
      builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(LLVMCreateTargetMachine(
                   target, triple.get(), "", features.get(), LLVMCodeGenLevelNone, LLVMRelocPIC,
                   LLVMCodeModelSmall)));
  LLVMOrcLLJITRef jit = nullptr;
  Check(LLVMOrcCreateLLJIT(&jit, builder));
  return jit;
}

}  // namespace

HostCode::HostCode(const char *ptx) : jit_(CreateQuickJit(), LLVMOrcDisposeLLJIT) {
  const std::string ir = EmbeddedIr(ptx);
  LLVMContextRef context = LLVMContextCreate();
  const std::shared_ptr<LLVMOrcOpaqueThreadSafeContext> owner(
      LLVMOrcCreateNewThreadSafeContextFromLLVMContext(context), LLVMOrcDisposeThreadSafeContext);
  LLVMModuleRef module = nullptr;
  char *message = nullptr;
  if (LLVMParseIRInContext(context,
                           LLVMCreateMemoryBufferWithMemoryRangeCopy(ir.data(), ir.size(), "ir"),
                           &module, &message)) {
    throw Violation(message);
  }
  LLVMSetTarget(module, LLVMOrcLLJITGetTripleString(jit_.get()));
  LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(jit_.get()));
  Translate(module);
  Check(LLVMOrcLLJITAddLLVMIRModule(jit_.get(), LLVMOrcLLJITGetMainJITDylib(jit_.get()),
                                    LLVMOrcCreateNewThreadSafeModule(module, owner.get())));
  for (auto &[name, kernel] : kernels_) {
    Require(strstr(ptx, (".entry " + name + "(").c_str()),
            "the PTX must have each kernel of the IR");
    LLVMOrcExecutorAddress address = 0;
    Check(LLVMOrcLLJITLookup(jit_.get(), &address, name.c_str()));
    kernel.entry = reinterpret_cast<HostKernel::Entry *>(address);
  }
}

void HostCode::Translate(LLVMModuleRef module) {
  std::map<Value, Span> shared;
  for (Value global = LLVMGetFirstGlobal(module); global; global = LLVMGetNextGlobal(global)) {
    if (!IsShared(global)) continue;
    Span &span = shared[global];
    span.bytes = LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(global));
    span.data = reinterpret_cast<char *>(
        shared_arrays_.emplace_back(span.bytes / sizeof(std::max_align_t) + 1).data());
  }
  for (Value f = LLVMGetFirstFunction(module); f; f = LLVMGetNextFunction(f)) {
    if (LLVMGetFunctionCallConv(f) != LLVMPTXKernelCallConv) continue;
    HostKernel &kernel = kernels_[NameOf(f)];
    kernel.name = NameOf(f);
    Translator(f, shared, &kernel).Run();
  }
  LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
  for (const auto &[global, span] : shared) {
    Value address = LLVMConstInt(word, reinterpret_cast<uintptr_t>(span.data), false);
    LLVMReplaceAllUsesWith(global, LLVMConstIntToPtr(address, LLVMTypeOf(global)));
    LLVMDeleteGlobal(global);
  }
}

const HostKernel &HostCode::Kernel(const std::string &name) const {
  Require(kernels_.count(name), "the module must have the kernel");
  return kernels_.at(name);
}

}  // namespace simulator
