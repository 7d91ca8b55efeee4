// Tools read this class line by line, so each form that tfcompile wrote keeps its own line.
#include "compiler/artifacts/header_class.h"

#include <inttypes.h>
#include <string.h>

// GCC searches all of a class's members for each one that it adds. So a class with more accessors
// than this inherits them from parts of this size, and the time stays linear.
enum { MOST_ACCESSORS_IN_A_CLASS = 100 };

// How a method reaches the base. It is named because a tensor called "data" hides its methods.
static const char FROM_CLASS[] = "XlaCompiledCpuFunction::";
static const char FROM_PART[] = "kiln_base().";

// It goes before each member, on a line of its own. own_class.h in the runtime says why.
#define OWN "  KILN_OWN\n"

static void print_includes(Text *out, const Header *header) {
  text_append(out,
              "#include \"tensorflow/compiler/tf2xla/xla_compiled_cpu_function.h\"\n"
              "#include \"tensorflow/core/platform/types.h\"\n");
  if (header->has_program_shape) text_append(out, "#include \"xla/xla_data.pb.h\"\n");
  if (header->has_profile) text_append(out, "#include \"xla/service/hlo_profile_printer.h\"\n");
  text_append(out, "\n");
}

static void print_counts(Text *out, const Accessors *accessors) {
  text_printf(out,
              "  // Arguments are the feeds, then the variables.\n" OWN
              "  static constexpr size_t kNumArgs = %d;\n" OWN
              "  static constexpr size_t kNumVariables = %d;\n" OWN
              "  static constexpr size_t kNumResults = %d;\n\n",
              accessors->feed_count + accessors->variable_count, accessors->variable_count,
              accessors->result_count);
  text_append(out, "  // In bytes.\n" OWN
                   "  static constexpr int64_t ArgSize(int64_t index) {\n"
                   "    switch (index) {\n");
  for (int i = 0; i < accessors->list.count; i++) {
    const Accessor *accessor = &accessors->list.at[i];
    if (accessor->is_alias || accessor->kind == ACCESSOR_RESULT) continue;
    text_printf(out, "      case %d: return %" PRId64 ";\n", accessor->index,
                hlo_array_bytes(&accessor->shape));
  }
  text_append(out, "      default: return 0;\n    }\n  }\n\n");
}

static void print_static_data(Text *out, const Header *header) {
  const char *prefix = header->class_name.c_prefix;
  text_append(
      out, OWN "  static const tensorflow::XlaCompiledCpuFunction::StaticData& StaticData() {\n");
  if (header->has_program_shape) {
    text_printf(out, "    static const xla::ProgramShapeProto program_shape(::%s_OWN(%s));\n",
                prefix, PROGRAM_SHAPE_PART);
  }
  if (header->has_profile) {
    text_printf(out, "    static const xla::HloProfilePrinterData printer_data(::%s_OWN(%s));\n",
                prefix, PRINTER_DATA_PART);
  }
  text_printf(out,
              "    static const tensorflow::XlaCompiledCpuFunction::StaticData data = {\n"
              "        &::%s_OWN(model), %s, %s, %s};\n"
              "    return data;\n"
              "  }\n\n",
              prefix, header->has_name_indices ? "true" : "false",
              header->has_program_shape ? "&program_shape" : "nullptr",
              header->has_profile ? "&printer_data" : "nullptr");
}

static void print_constructors(Text *out, const char *name) {
  text_printf(out,
              OWN
              "  %s(AllocMode alloc_mode = AllocMode::ARGS_VARIABLES_RESULTS_PROFILES_AND_TEMPS)\n"
              "      : XlaCompiledCpuFunction(StaticData(), alloc_mode) {}\n\n"
              "  %s(const %s&) = delete;\n"
              "  %s& operator=(const %s&) = delete;\n",
              name, name, name, name, name);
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

static void print_getters(Text *out, const Accessor *accessor, const char *base, const char *type,
                          const char *method_qualifier) {
  text_printf(out,
              OWN
              "  %s* %s_data()%s {\n"
              "    return static_cast<%s*>(%s%s_data(%d));\n"
              "  }\n",
              type, accessor->stem, method_qualifier, type, base,
              accessor->kind == ACCESSOR_RESULT ? "result" : "arg", accessor->index);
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
                "    %sset_arg_data(%d, data);\n"
                "  }\n",
                accessor->stem,
                accessor->kind == ACCESSOR_FEED && !accessor->is_written ? "const void" : type,
                base, accessor->index);
  }
  print_getters(out, accessor, base, type, "");
  print_getters(out, accessor, base, const_type, " const");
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
  print_constructors(out, name->name);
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
