// The base of generated classes: tfcompile's interface over kiln's C runtime.
#ifndef KILN_COMPAT_TENSORFLOW_COMPILER_TF2XLA_XLA_COMPILED_CPU_FUNCTION_H_
#define KILN_COMPAT_TENSORFLOW_COMPILER_TF2XLA_XLA_COMPILED_CPU_FUNCTION_H_

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <string>

#include "kiln/runtime.h"
#include "tensorflow/compiler/tf2xla/own_class.h"
#include "tensorflow/core/platform/types.h"

#ifndef XLA_ALIGN
#define XLA_ALIGN alignas(KILN_ALIGNMENT)
#endif

namespace Eigen {
struct ThreadPoolDevice;
}

// The inline namespaces let a program link TensorFlow's classes of the same names too.
namespace xla {
inline namespace kiln_v1 {
class HloProfilePrinterData;
class ProgramShapeProto;
}  // namespace kiln_v1
}  // namespace xla

namespace tensorflow {
inline namespace kiln_v1 {

class XlaCompiledCpuFunction {
 public:
  // Filled in by the generated class.
  struct StaticData {
    const KilnModel *model = nullptr;
    bool has_name_indices = false;
    const xla::ProgramShapeProto *program_shape = nullptr;
    const xla::HloProfilePrinterData *hlo_profile_printer_data = nullptr;
    const StaticData *functions = nullptr;  // Each one's protos, if the model has several.
  };

  enum class AllocMode {
    ARGS_VARIABLES_RESULTS_PROFILES_AND_TEMPS,
    // The caller gives every argument and variable a buffer.
    RESULTS_PROFILES_AND_TEMPS_ONLY,
    // Their names in older releases of TensorFlow.
    ARGS_RESULTS_PROFILES_AND_TEMPS = ARGS_VARIABLES_RESULTS_PROFILES_AND_TEMPS,
    ARGS_RESULTS_AND_TEMPS = ARGS_VARIABLES_RESULTS_PROFILES_AND_TEMPS,
    RESULTS_AND_TEMPS_ONLY = RESULTS_PROFILES_AND_TEMPS_ONLY,
  };

  // If memory runs out or a device fails, error_msg() says so and Run() fails.
  explicit XlaCompiledCpuFunction(
      const StaticData &static_data,
      AllocMode alloc_mode = AllocMode::ARGS_VARIABLES_RESULTS_PROFILES_AND_TEMPS)
      : XlaCompiledCpuFunction(static_data, KilnBytes{nullptr, 0}, alloc_mode) {}
  // For a model whose weights are in a file.
  XlaCompiledCpuFunction(const StaticData &static_data, KilnBytes weights, AllocMode alloc_mode)
      : static_data_(static_data) {
    KilnOptions options = {};
    options.external_args = alloc_mode == AllocMode::RESULTS_PROFILES_AND_TEMPS_ONLY;
    error_msg_ = kiln_error_message(
        &instance_, kiln_init_with_weights(&instance_, static_data.model, weights, &options));
  }
  virtual ~XlaCompiledCpuFunction() { kiln_destroy(&instance_); }

  XlaCompiledCpuFunction(const XlaCompiledCpuFunction &) = delete;
  XlaCompiledCpuFunction &operator=(const XlaCompiledCpuFunction &) = delete;

  virtual bool Run() { return Succeeded(kiln_run(&instance_)); }

  // Of a model with several functions, Run() and the methods that take an index are about the one
  // that was last selected or run.
  bool SelectFunction(const std::string &name) {
    return kiln_select_function(&instance_, kiln_find_function(&instance_, name.c_str())) ==
           KILN_OK;
  }

  std::string error_msg() const { return error_msg_; }
  template <class String>
  void set_error_msg(const String &message) {
    error_msg_ = std::string(message);
  }

  // Takes an Eigen::ThreadPoolDevice. It is a template so that nothing here needs Eigen.
  template <class Device>
  void set_thread_pool(const Device *device) {
    kiln_set_parallel_for(&instance_, device ? &ParallelFor<Device> : nullptr,
                          const_cast<Device *>(device));
  }
  void set_thread_pool(std::nullptr_t) { kiln_set_parallel_for(&instance_, nullptr, nullptr); }

  // Arguments are the feeds, then the variables.
  int num_args() const { return kiln_num_args(&instance_); }
  int num_variables() const { return kiln_num_variables(&instance_); }
  int num_results() const { return kiln_num_results(&instance_); }

  void *arg_data(size_t index) { return kiln_arg_data(&instance_, static_cast<int>(index)); }
  const void *arg_data(size_t index) const {
    return kiln_arg_data(&instance_, static_cast<int>(index));
  }
  // A buffer that is null, or not aligned to its elements, makes Run() fail.
  void set_arg_data(size_t index, const void *data) {
    kiln_set_arg_data(&instance_, static_cast<int>(index), data);
  }

  void *result_data(size_t index) { return kiln_result_data(&instance_, static_cast<int>(index)); }
  const void *result_data(size_t index) const {
    return kiln_result_data(&instance_, static_cast<int>(index));
  }

  void **args() { return const_cast<void **>(instance_.call.arguments); }
  const void *const *args() const { return instance_.call.arguments; }
  void **results() { return const_cast<void **>(instance_.call.results); }
  const void *const *results() const { return instance_.call.results; }

  // In bytes, or -1 for 2 GiB or more.
  int arg_size(int index) const { return SizeOf(kiln_arg(&instance_, index)); }
  int result_size(int index) const { return SizeOf(kiln_result(&instance_, index)); }

  // For models whose sizes vary. A size past its bound also makes Run() fail.
  bool SetSize(const std::string &name, size_t size) {
    return kiln_set_size(&instance_, name.c_str(), size) == KILN_OK;
  }
  bool SetArgDim(int index, int dimension, size_t size) {
    return kiln_set_arg_dim(&instance_, index, dimension, size) == KILN_OK;
  }
  size_t ArgDim(int index, int dimension) const {
    return kiln_arg_dim(&instance_, index, dimension);
  }
  size_t ResultDim(int index, int dimension) const {
    return kiln_result_dim(&instance_, index, dimension);
  }

  // Reports --gen_name_to_index. The look-ups work without it too.
  bool HasNameIndices() const { return static_data_.has_name_indices; }

  // These match the config's names, and return -1 for others. A variable's is an argument index.
  int LookupArgIndex(const std::string &name) const {
    return kiln_find_feed(&instance_, name.c_str());
  }
  template <class String>
  int LookupVariableIndex(const String &name) const {
    return kiln_find_variable(&instance_, std::string(name).c_str());
  }
  int LookupResultIndex(const std::string &name) const {
    return kiln_find_result(&instance_, name.c_str());
  }

  // Null when out of range. A variable's index counts variables alone.
  const char *GetArgName(int index) const {
    return index < num_feeds() ? NameOf(kiln_arg(&instance_, index)) : nullptr;
  }
  const char *GetVariableName(int index) const {
    if (index < 0 || index >= num_variables()) return nullptr;
    return NameOf(kiln_arg(&instance_, num_feeds() + index));
  }
  const char *GetResultName(int index) const { return NameOf(kiln_result(&instance_, index)); }

  // Null without --gen_program_shape.
  const xla::ProgramShapeProto *ProgramShape() const { return selected().program_shape; }

  bool hlo_profiling_enabled() const { return profile_counters() != nullptr; }
  const int64_t *profile_counters() const { return kiln_profile_counters(&instance_); }
  void reset_profile_counters() { kiln_reset_profile_counters(&instance_); }
  const xla::HloProfilePrinterData &hlo_profile_printer_data() const {
    assert(hlo_profiling_enabled());
    return *selected().hlo_profile_printer_data;
  }

  // The way to what only the C API has, such as kiln_reset.
  KilnInstance *kiln_instance() { return &instance_; }
  const KilnInstance *kiln_instance() const { return &instance_; }

 protected:
  bool Succeeded(KilnStatus status) {
    if (status == KILN_OK) {
      error_msg_.clear();
    } else if (status != KILN_NOT_INITIALIZED) {
      error_msg_ = kiln_error_message(&instance_, status);
    }
    return status == KILN_OK;
  }

 private:
  const StaticData &selected() const {
    return static_data_.functions ? static_data_.functions[kiln_selected_function(&instance_)]
                                  : static_data_;
  }

  template <class Device>
  static void ParallelFor(void *pool, KilnTask *task, void *closure, size_t count) {
    // The compiler has already decided that threads pay, so tell Eigen that every tile is dear.
    const double cycles_per_tile = 1e6;
    static_cast<const Device *>(pool)->parallelFor(
        static_cast<std::ptrdiff_t>(count), {0.0, 0.0, cycles_per_tile},
        [=](std::ptrdiff_t begin, std::ptrdiff_t end) {
          task(closure, static_cast<size_t>(begin), static_cast<size_t>(end));
        });
  }

  static int SizeOf(const KilnTensor *tensor) {
    if (!tensor) return 0;
    return tensor->bytes <= INT32_MAX ? static_cast<int>(tensor->bytes) : -1;
  }
  static const char *NameOf(const KilnTensor *tensor) { return tensor ? tensor->name : nullptr; }
  int num_feeds() const { return num_args() - num_variables(); }

  StaticData static_data_;
  KilnInstance instance_;
  std::string error_msg_;
};

}  // namespace kiln_v1
}  // namespace tensorflow

#endif
