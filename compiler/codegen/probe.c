#include "compiler/codegen/probe.h"

#include <errno.h>
#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/IRReader.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const char PROBE[] =
    "define void @probe(ptr %sum, ptr %fused, ptr %whole, ptr %in) {\n"
    "  %x = load <16 x float>, ptr %in\n"
    "  %a = load <16 x float>, ptr %sum\n"
    "  %b = load <16 x float>, ptr %fused\n"
    "  %s = fadd <16 x float> %x, %a\n"
    "  %f = call <16 x float> @llvm.fmuladd(<16 x float> %x, <16 x float> %a, <16 x float> %b)\n"
    "  %w = call <16 x float> @llvm.floor(<16 x float> %x)\n"
    "  store <16 x float> %s, ptr %sum\n"
    "  store <16 x float> %f, ptr %fused\n"
    "  store <16 x float> %w, ptr %whole\n"
    "  ret void\n"
    "}\n";

static const char NARROW_PROBE[] =
    "define void @integers(ptr %a, ptr %b, ptr %mixed, ptr %signed, ptr %halves, ptr %word) {\n"
    "  %x = load <64 x i8>, ptr %a\n"
    "  %y = load <64 x i8>, ptr %b\n"
    "  %ux = zext <64 x i8> %x to <64 x i32>\n"
    "  %sy = sext <64 x i8> %y to <64 x i32>\n"
    "  %m = mul <64 x i32> %ux, %sy\n"
    "  %ms = call i32 @llvm.vector.reduce.add(<64 x i32> %m)\n"
    "  store i32 %ms, ptr %mixed\n"
    "  %z = load <16 x i8>, ptr %signed\n"
    "  %sz = sext <16 x i8> %z to <16 x i32>\n"
    "  %s = mul <16 x i32> %sz, %sz\n"
    "  %ss = call i32 @llvm.vector.reduce.add(<16 x i32> %s)\n"
    "  store i32 %ss, ptr %signed\n"
    "  %h = load <32 x i16>, ptr %halves\n"
    "  %hh = mul <32 x i16> %h, %h\n"
    "  store <32 x i16> %hh, ptr %halves\n"
    "  %w = load i32, ptr %word\n"
    "  %even = and i32 %w, 16711935\n"
    "  store i32 %even, ptr %word\n"
    "  ret void\n"
    "}\n"
    "define void @halves(ptr %narrow, ptr %wide) {\n"
    "  %h = load <4 x half>, ptr %narrow\n"
    "  %w = fpext <4 x half> %h to <4 x float>\n"
    "  store <4 x float> %w, ptr %wide\n"
    "  ret void\n"
    "}\n";

// The assembly follows this line. Whatever precedes it is a complaint.
static const char ASSEMBLY_MARK[] = "-- assembly --\n";

static _Noreturn void fail_in_child(const char *reason) {
  fputs(reason, stderr);
  _exit(1);
}

static LLVMMemoryBufferRef compile_probe(LLVMTargetMachineRef machine, const char *probe,
                                         LLVMCodeGenFileType type) {
  LLVMMemoryBufferRef text = LLVMCreateMemoryBufferWithMemoryRangeCopy(probe, strlen(probe), "");
  LLVMModuleRef module = NULL;
  LLVMMemoryBufferRef output = NULL;
  char *error = NULL;
  if (LLVMParseIRInContext2(LLVMContextCreate(), text, &module, &error)) fail_in_child(error);
  LLVMSetTarget(module, LLVMGetTargetMachineTriple(machine));
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &error, &output)) {
    fail_in_child(error);
  }
  return output;
}

static void print_assembly(LLVMMemoryBufferRef assembly) {
  fwrite(LLVMGetBufferStart(assembly), 1, LLVMGetBufferSize(assembly), stderr);
}

// `second` may be null.
static _Noreturn void run_child(MachineFactory *create_machine, const void *context,
                                const char *first, const char *second, int output) {
  dup2(output, STDERR_FILENO);
  LLVMResetFatalErrorHandler();
  LLVMInstallFatalErrorHandler(fail_in_child);
  LLVMTargetMachineRef machine = create_machine(context);
  if (!machine) fail_in_child("LLVM cannot generate code for it");
  compile_probe(machine, first, LLVMObjectFile);
  LLVMMemoryBufferRef assembly = compile_probe(machine, first, LLVMAssemblyFile);
  fputs(ASSEMBLY_MARK, stderr);
  print_assembly(assembly);
  if (second) print_assembly(compile_probe(machine, second, LLVMAssemblyFile));
  _exit(0);
}

static void read_to_end(int input, Text *text) {
  char block[4096];
  for (;;) {
    ssize_t count = read(input, block, sizeof(block));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return;
    text_append_bytes(text, block, (size_t)count);
  }
}

static bool compile_in_child(MachineFactory *create_machine, const void *context, const char *first,
                             const char *second, Text *output) {
  int ends[2];
  if (pipe(ends) != 0) {
    text_printf(output, "cannot create a pipe: %s", strerror(errno));
    return false;
  }
  pid_t child = fork();
  if (child == 0) run_child(create_machine, context, first, second, ends[1]);
  if (child < 0) text_printf(output, "cannot start a process: %s", strerror(errno));
  close(ends[1]);
  read_to_end(ends[0], output);
  close(ends[0]);
  if (child > 0) waitpid(child, NULL, 0);
  if (output->length == 0) text_append(output, "LLVM crashes on it");
  return strncmp(text_string(output), ASSEMBLY_MARK, strlen(ASSEMBLY_MARK)) == 0;
}

bool probe_machine(MachineFactory *create_machine, const void *context, bool with_narrow,
                   Text *output) {
  return compile_in_child(create_machine, context, PROBE, with_narrow ? NARROW_PROBE : NULL,
                          output);
}

bool probe_multiply(MachineFactory *create_machine, const void *context, const char *intrinsic,
                    const char *element, int floats, Arena *arena) {
  const char *sum = arena_printf(arena, "<%d x float>", floats);
  const char *factor = arena_printf(arena, "<%d x %s>", 2 * floats, element);
  const char *probe = arena_printf(arena,
                                   "define %s @multiply(%s %%sum, %s %%x) {\n"
                                   "  %%more = call %s @%s(%s %%sum, %s %%x, %s %%x)\n"
                                   "  ret %s %%more\n"
                                   "}\n",
                                   sum, sum, factor, sum, intrinsic, sum, factor, factor, sum);
  return compile_in_child(create_machine, context, probe, NULL, &(Text){.arena = arena});
}
