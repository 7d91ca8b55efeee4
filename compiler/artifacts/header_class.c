// Tools read this class line by line, so each form that tfcompile wrote keeps its own line.
#include "compiler/artifacts/header_class.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/artifacts/header_calls.h"

// GCC searches all of a class's members for each one that it adds. So a class with more accessors
// than this inherits them from parts of this size, and the time stays linear.
enum { MOST_ACCESSORS_IN_A_CLASS = 100 };

// How a method reaches the base. It is named because a tensor called "data" hides its methods.
static const char FROM_CLASS[] = "XlaCompiledCpuFunction::";
static const char FROM_PART[] = "kiln_base().";

static void print_includes(Text *out, const Header *header) {
  text_append(out,
              "#include \"tensorflow/compiler/tf2xla/xla_compiled_cpu_function.h\"\n"
              "#include \"tensorflow/core/platform/types.h\"\n");
  if (header->has_program_shape) text_append(out, "#include \"xla/xla_data.pb.h\"\n");
  if (header->has_profile) text_append(out, "#include \"xla/service/hlo_profile_printer.h\"\n");
  text_append(out, "\n");
}

// They are the first function's.
static void print_counts(Text *out, const Accessors *accessors) {
  const HloFunction *function = accessors->program->functions.at[0];
  text_printf(out,
              "  // Arguments are the feeds, then the variables.\n" OWN
              "  static constexpr size_t kNumArgs = %d;\n" OWN
              "  static constexpr size_t kNumVariables = %d;\n" OWN
              "  static constexpr size_t kNumResults = %d;\n\n",
              hlo_feed_count(function) + accessors->variable_count, accessors->variable_count,
              function->results.count);
  text_append(out, "  // In bytes.\n" OWN
                   "  static constexpr int64_t ArgSize(int64_t index) {\n"
                   "    switch (index) {\n");
  for (int i = 0; i < accessors->list.count; i++) {
    const Accessor *accessor = &accessors->list.at[i];
    if (accessor->kind == ACCESSOR_RESULT || accessor->function > 0) break;
    if (accessor->is_alias) continue;
    text_printf(out, "      case %d: return %" PRId64 ";\n", accessor->index,
                hlo_array_bytes(&accessor->shape));
  }
  text_append(out, "      default: return 0;\n    }\n  }\n\n");
}

// Defines a function's protos, and returns the fields of its StaticData.
static const char *print_protos(Text *out, const Header *header, const HloFunction *function) {
  Arena *arena = out->arena;
  const char *prefix = header->class_name.c_prefix;
  const char *shape = function_word(arena, function, "program_shape");
  const char *printer_data = function_word(arena, function, "printer_data");
  if (header->has_program_shape) {
    text_printf(out, "    static const xla::ProgramShapeProto %s(::%s_OWN(%s));\n", shape, prefix,
                function_word(arena, function, PROGRAM_SHAPE_PART));
  }
  if (header->has_profile) {
    text_printf(out, "    static const xla::HloProfilePrinterData %s(::%s_OWN(%s));\n",
                printer_data, prefix, function_word(arena, function, PRINTER_DATA_PART));
  }
  return arena_printf(arena, "&::%s_OWN(model), %s, %s, %s", prefix,
                      header->has_name_indices ? "true" : "false",
                      header->has_program_shape ? arena_printf(arena, "&%s", shape) : "nullptr",
                      header->has_profile ? arena_printf(arena, "&%s", printer_data) : "nullptr");
}

static void print_static_data(Text *out, const Header *header) {
  static const char TYPE[] = "static const tensorflow::XlaCompiledCpuFunction::StaticData";
  const HloProgram *program = header->accessors.program;
  text_printf(out, OWN "  %s& StaticData() {\n", TYPE);
  if (program->functions.count == 1) {
    const char *fields = print_protos(out, header, program->functions.at[0]);
    text_printf(out, "    %s data = {\n        %s};\n    return data;\n  }\n\n", TYPE, fields);
    return;
  }
  Text rows = {.arena = out->arena};
  for (int i = 0; i < program->functions.count; i++)
    text_printf(&rows, "        {%s, data},\n",
                print_protos(out, header, program->functions.at[i]));
  text_printf(out, "    %s data[%d] = {\n%s    };\n    return data[0];\n  }\n\n", TYPE,
              program->functions.count, text_string(&rows));
}

static void print_constructors(Text *out, const Header *header) {
  const char *name = header->class_name.name;
  const bool has_file = header->has_weights_file;
  text_printf(
      out,
      OWN
      "  %s(%sAllocMode alloc_mode = AllocMode::ARGS_VARIABLES_RESULTS_PROFILES_AND_TEMPS)\n"
      "      : XlaCompiledCpuFunction(StaticData(), %salloc_mode) {}\n\n"
      "  %s(const %s&) = delete;\n"
      "  %s& operator=(const %s&) = delete;\n",
      name, has_file ? "KilnBytes weights, " : "", has_file ? "weights, " : "", name, name, name,
      name);
}

// Scalars and the shape [1] take no index.
static int index_count(Dims dims) { return dims.count == 1 && dims.at[0] == 1 ? 0 : dims.count; }

static void print_element_method(Text *out, const Accessor *accessor, const char *type,
                                 const char *method_qualifier) {
  Dims dims = accessor->shape.dims;
  Dims strides = dims_strides(dims);
  int count = index_count(dims);
  text_printf(out, OWN "  %s& %s(", type, accessor->stem);
  for (int i = 0; i < count; i++) text_printf(out, "%ssize_t dim%d", i > 0 ? ", " : "", i);
  text_printf(out, ")%s {\n    return %s_data()[", method_qualifier, accessor->stem);
  for (int i = 0; i + 1 < count; i++) text_printf(out, "dim%d * %" PRId64 " + ", i, strides.at[i]);
  if (count > 0) {
    text_printf(out, "dim%d];\n  }\n", count - 1);
  } else {
    text_append(out, "0];\n  }\n");
  }
}

// The start of a call that gets or sets the tensor's buffer, up to its index.
static const char *buffer_call(const Accessors *accessors, const Accessor *accessor,
                               const char *base, const char *method) {
  Arena *arena = accessors->stems.arena;
  if (!has_named_functions(accessors))
    return arena_printf(arena, "%s%s(%d", base, method, accessor->index);
  return arena_printf(arena, "::kiln_function_%s(%skiln_instance(), %d, %d", method, base,
                      accessor->function, accessor->index);
}

static void print_getters(Text *out, const Accessor *accessor, const char *call, const char *type,
                          const char *method_qualifier) {
  text_printf(out,
              OWN
              "  %s* %s_data()%s {\n"
              "    return static_cast<%s*>(%s));\n"
              "  }\n",
              type, accessor->stem, method_qualifier, type, call);
  print_element_method(out, accessor, type, method_qualifier);
}

static void print_number_method(Text *out, const Accessors *accessors, const Accessor *accessor,
                                const char *suffix, int64_t value) {
  if (accessor_name_is_taken(accessors, accessor, suffix)) return;
  text_printf(out, OWN "  %s %s_%s() const {\n    return %" PRId64 ";\n  }\n",
              value <= INT32_MAX ? "int" : "int64_t", accessor->stem, suffix, value);
}

// The value is a macro's, so that the class stays the same when the model is trained again.
static void print_quantisation_method(Text *out, const Header *header, const Accessor *accessor,
                                      const char *type, const char *suffix) {
  if (accessor->quantisation.scale == 0 ||
      accessor_name_is_taken(&header->accessors, accessor, suffix))
    return;
  text_printf(out, OWN "  static constexpr %s %s_%s() {\n    return %s_%s_%s;\n  }\n", type,
              accessor->stem, suffix, header->class_name.c_prefix, accessor->stem, suffix);
}

static void print_methods(Text *out, const Header *header, const Accessor *accessor,
                          const char *base) {
  const Accessors *accessors = &header->accessors;
  const char *plain_type = cpp_element_type(accessor->shape.type);
  const char *const_type = arena_printf(out->arena, "const %s", plain_type);
  const char *type = accessor->is_read_only ? const_type : plain_type;
  text_append(out, "\n");
  if (accessor->kind != ACCESSOR_RESULT) {
    text_printf(out,
                OWN
                "  void set_%s_data(%s* data) {\n"
                "    %s, data);\n"
                "  }\n",
                accessor->stem,
                accessor->kind == ACCESSOR_FEED && !accessor->is_written ? "const void" : type,
                buffer_call(accessors, accessor, base, "set_arg_data"));
  }
  const char *getter = buffer_call(accessors, accessor, base,
                                   accessor->kind == ACCESSOR_RESULT ? "result_data" : "arg_data");
  print_getters(out, accessor, getter, type, "");
  print_getters(out, accessor, getter, const_type, " const");
  print_number_method(out, accessors, accessor, "size", hlo_array_bytes(&accessor->shape));
  print_number_method(out, accessors, accessor, "count", dims_product(accessor->shape.dims));
  print_quantisation_method(out, header, accessor, "float", "scale");
  print_quantisation_method(out, header, accessor, "int", "zero_point");
}

// In a part, a stem that is also a method of the base would be ambiguous, and not hide it.
static bool is_in_a_part(const Accessors *accessors, const Accessor *accessor) {
  const char *name = accessor->stem + strcspn(accessor->stem, "_");
  return accessors->list.count > MOST_ACCESSORS_IN_A_CLASS && strcmp(name, "_data") != 0 &&
         strcmp(name, "_size") != 0;
}

static void print_part(Text *out, const Header *header, const char *name, int begin) {
  const Accessors *accessors = &header->accessors;
  text_printf(out,
              "template <class KilnModelClass>\n"
              "struct %s {\n",
              name);
  for (int i = begin; i < accessors->list.count && i < begin + MOST_ACCESSORS_IN_A_CLASS; i++) {
    const Accessor *accessor = &accessors->list.at[i];
    if (is_in_a_part(accessors, accessor)) print_methods(out, header, accessor, FROM_PART);
  }
  text_append(out,
              "\n private:\n"
              "  tensorflow::XlaCompiledCpuFunction& kiln_base() "
              "{ return static_cast<KilnModelClass&>(*this); }\n"
              "  const tensorflow::XlaCompiledCpuFunction& kiln_base() const "
              "{ return static_cast<const KilnModelClass&>(*this); }\n"
              "};\n\n");
}

// Returns them as the rest of a list of bases.
static const char *print_parts(Text *out, const Header *header, const char *class_name) {
  Text bases = {.arena = out->arena};
  for (int begin = 0; begin < header->accessors.list.count; begin += MOST_ACCESSORS_IN_A_CLASS) {
    const char *name =
        arena_printf(out->arena, "%s_Accessors%d", class_name, begin / MOST_ACCESSORS_IN_A_CLASS);
    print_part(out, header, name, begin);
    text_printf(&bases, ", \\\n    public %s<%s>", name, class_name);
  }
  return text_string(&bases);
}

static void print_class_head(Text *out, const Header *header, const char *name) {
  const bool has_parts = header->accessors.list.count > MOST_ACCESSORS_IN_A_CLASS;
  if (has_parts) {
    const char *bases = print_parts(out, header, name);
    text_printf(out,
                "// The macro adds those parts as bases, and leaves the line as tools expect it.\n"
                "#define XlaCompiledCpuFunction XlaCompiledCpuFunction%s\n",
                bases);
  }
  text_printf(out, "class %s final : public tensorflow::XlaCompiledCpuFunction {\n%s public:\n",
              name, has_parts ? "#undef XlaCompiledCpuFunction\n" : "");
}

void header_print_class(Text *out, const Header *header) {
  const ClassName *name = &header->class_name;
  const Accessors *accessors = &header->accessors;
  print_includes(out, header);
  text_printf(out,
              "// These keep the class apart from another model's class of the same name.\n"
              "KILN_CLAIM_CLASS(%s, %s_OWN(has_the_class_name_of_another_model_%s))\n"
              "#define KILN_OWN KILN_TAG_MEMBER(%s_OWN(class))\n\n",
              name->c_prefix, name->c_prefix, name->c_prefix, name->c_prefix);
  for (int i = 0; i < name->namespaces.count; i++) {
    text_printf(out, "namespace %s {\n", name->namespaces.at[i]);
  }
  print_class_head(out, header, name->name);
  print_counts(out, accessors);
  print_static_data(out, header);
  print_constructors(out, header);
  header_print_class_calls(out, header);
  for (int i = 0; i < accessors->list.count; i++) {
    const Accessor *accessor = &accessors->list.at[i];
    if (!is_in_a_part(accessors, accessor)) print_methods(out, header, accessor, FROM_CLASS);
  }
  text_append(out, "};\n");
  text_append(out, "#undef KILN_OWN\n");
  for (int i = name->namespaces.count - 1; i >= 0; i--) {
    text_printf(out, "}  // end namespace %s\n", name->namespaces.at[i]);
  }
}
