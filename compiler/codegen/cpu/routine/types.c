// Types, and the places and values that have them.
#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "compiler/codegen/cpu/routine/internal.h"

static Type *new_type(const Translator *t, LLVMTypeRef llvm, const Type *element) {
  return arena_copy(t->ir->arena, &(Type){.llvm = llvm, .element = element}, sizeof(Type));
}

const Type *plain_type(const Translator *t, LLVMTypeRef llvm) { return new_type(t, llvm, NULL); }

const Type *pointer_type_of(const Translator *t, const Type *element) {
  return new_type(t, t->ir->pointer_type, element);
}

static LLVMTypeRef basic_type(const Translator *t, const char *name) {
  const Ir *ir = t->ir;
  LLVMTypeRef real = ir_register_type(ir, t->real), bit = ir_int_type(ir, 1);
  const struct {
    const char *name;
    LLVMTypeRef type;
  } types[] = {{"void", LLVMVoidTypeInContext(ir->context)},
               {"bool", bit},
               {"int", ir->index_type},
               {"int32_t", ir_int_type(ir, 32)},
               {"Index", ir->index_type},
               {"Real", real},
               {"Vector", ir_vector_type(real, t->lanes)},
               {"Mask", ir_vector_type(bit, t->lanes)}};
  for (int i = 0; i < COUNT_OF(types); ++i) {
    if (strcmp(types[i].name, name) == 0) return types[i].type;
  }
  return NULL;
}

static Type *parse_struct(Translator *t, Token definition) {
  const Token user = t->at;
  Type *type = new_type(t, NULL, NULL);
  VECTOR(LLVMTypeRef) members = {0};
  t->at = definition;
  expect_token(t, "{");
  while (!accept_token(t, "}")) {
    const Declarator base = parse_base_type(t);
    do {
      const Declarator member = parse_declarator(t, base);
      VECTOR_PUSH(t->ir->arena, &type->members, member);
      VECTOR_PUSH(t->ir->arena, &members, member.type->llvm);
    } while (accept_token(t, ","));
    expect_token(t, ";");
  }
  type->llvm = LLVMStructTypeInContext(t->ir->context, members.at, (unsigned)members.count, false);
  t->at = user;
  return type;
}

const Type *named_type(Translator *t, const char *name) {
  Type *type = map_get_string(&t->types, name);
  if (type != NULL) return type;
  const Token definition = (Token)map_get_string(&t->structs, name);
  LLVMTypeRef basic = basic_type(t, name);
  if (definition == NULL && basic == NULL) return NULL;
  type = definition != NULL ? parse_struct(t, definition) : new_type(t, basic, NULL);
  map_put_string(&t->types, name, type);
  return type;
}

bool starts_type(Translator *t, Token at) {
  return strcmp(*at, "const") == 0 || named_type(t, *at) != NULL;
}

Declarator parse_base_type(Translator *t) {
  const bool is_const = accept_token(t, "const");
  return (Declarator){.type = named_type(t, take_token(t)), .is_const = is_const};
}

Declarator parse_declarator(Translator *t, Declarator base) {
  while (accept_token(t, "*")) {
    base.type = pointer_type_of(t, base.type);
    base.is_const = accept_token(t, "const");
  }
  if (isalpha(**t->at)) base.name = take_token(t);
  if (accept_token(t, "[")) {
    const int64_t count = constant_of(parse_expression(t).value);
    base.type = new_type(t, LLVMArrayType2(base.type->llvm, (uint64_t)count), base.type);
    expect_token(t, "]");
  }
  return base;
}

Operand member_of(const Translator *t, Operand whole, const char *name) {
  unsigned i = 0;
  while (strcmp(whole.type->members.at[i].name, name) != 0) ++i;
  LLVMBuilderRef builder = t->ir->builder;
  return (Operand){whole.type->members.at[i].type,
                   whole.is_place
                       ? LLVMBuildStructGEP2(builder, whole.type->llvm, whole.value, i, "")
                       : LLVMBuildExtractValue(builder, whole.value, i, ""),
                   whole.is_place};
}

Operand element_of(const Translator *t, Operand array, Value index) {
  const Type *element = array.type->element;
  Value first = read_operand(t, array).value;
  return (Operand){element, LLVMBuildGEP2(t->ir->builder, element->llvm, first, &index, 1, ""),
                   true};
}

Operand plain_operand(const Translator *t, Value value) {
  return (Operand){plain_type(t, LLVMTypeOf(value)), value, false};
}

Operand read_operand(const Translator *t, Operand x) {
  if (!x.is_place) return x;
  if (LLVMGetTypeKind(x.type->llvm) == LLVMArrayTypeKind)
    return (Operand){pointer_type_of(t, x.type->element), x.value, false};
  return (Operand){x.type, LLVMBuildLoad2(t->ir->builder, x.type->llvm, x.value, ""), false};
}

Value convert_operand(const Translator *t, Operand x, LLVMTypeRef type) {
  const Ir *ir = t->ir;
  Value value = read_operand(t, x).value;
  if (LLVMTypeOf(value) == type) return value;
  Value like = LLVMGetPoison(type);
  LLVMTypeRef from = ir_element_type(value), to = ir_element_type(like), bit = ir_int_type(ir, 1);
  if (from != to) {
    assert(LLVMGetTypeKind(from) == LLVMIntegerTypeKind && to != bit);
    value = LLVMGetTypeKind(to) == LLVMIntegerTypeKind
                ? LLVMBuildIntCast2(ir->builder, value, ir_type_like(to, value), from != bit, "")
                : ir_cast(ir, from == bit ? LLVMUIToFP : LLVMSIToFP, value, to);
  }
  return ir_splat(ir, value, ir_lanes(like));
}

void assign_operand(const Translator *t, Operand place, Operand x) {
  LLVMBuildStore(t->ir->builder, convert_operand(t, x, place.type->llvm), place.value);
}

Value translator_new_struct(Translator *t, const char *type) {
  return ir_variable(t->ir, LLVMConstNull(named_type(t, type)->llvm));
}

void translator_set_member(Translator *t, Value address, const char *type, const char *member,
                           int element, Value value) {
  Operand place = member_of(t, (Operand){named_type(t, type), address, true}, member);
  if (LLVMGetTypeKind(place.type->llvm) == LLVMArrayTypeKind)
    place = element_of(t, place, ir_index(t->ir, element));
  assign_operand(t, place, plain_operand(t, value));
}
