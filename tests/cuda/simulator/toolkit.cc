#include "tests/cuda/simulator/toolkit.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>

namespace simulator {
namespace {

std::string Ptxas() {
  const char *home = getenv("CUDA_HOME");
  return std::string(home ? home : "/usr/local/cuda") + "/bin/ptxas";
}

std::string ArchitectureOf(const char *ptx) {
  char name[16] = "";
  const char *directive = strstr(ptx, "\n.target ");
  Require(directive && sscanf(directive, " .target %15[a-z0-9_]", name) == 1, "PTX has a target");
  return name;
}

const KilnCudaApi *LoadCudnn() {
  static KilnCudaApi api;
  void *library = dlopen("libcudnn.so.9", RTLD_NOW | RTLD_LOCAL);
  if (!library) return nullptr;
#define LOAD(result, name, suffix, parameters) \
  api.name = reinterpret_cast<result(*) parameters>(dlsym(library, #name #suffix));
  KILN_CUDNN_DESCRIPTOR_FUNCTIONS(LOAD)
#undef LOAD
  return &api;
}

}  // namespace

bool HasToolkit() { return access(Ptxas().c_str(), X_OK) == 0; }

bool HasCudnn() { return RealCudnn() != nullptr; }

void Assemble(const char *ptx) {
  static std::string last_accepted;  // A test may load one module hundreds of times.
  if (!HasToolkit()) return;
  Recorded().assembled_modules++;
  if (last_accepted == ptx) return;
  const std::string path =
      std::filesystem::temp_directory_path() / ("kiln-" + std::to_string(getpid()) + ".ptx");
  const std::string command = "'" + Ptxas() + "' --warning-as-error --output-file=/dev/null " +
                              "--gpu-name=" + ArchitectureOf(ptx) + " '" + path + "'";
  std::ofstream(path) << ptx;
  const int status = system(command.c_str());
  std::filesystem::remove(path);
  Require(status == 0, "ptxas must accept the PTX");
  last_accepted = ptx;
}

const KilnCudaApi *RealCudnn() {
  static const KilnCudaApi *const api = LoadCudnn();
  return api;
}

}  // namespace simulator
