// What the translator's files share.
#ifndef KILN_COMPILER_CODEGEN_CPU_ROUTINE_INTERNAL_H_
#define KILN_COMPILER_CODEGEN_CPU_ROUTINE_INTERNAL_H_

#include "compiler/codegen/cpu/routine/translator.h"
#include "compiler/support/map.h"
#include "compiler/support/vector.h"

typedef const char *const *Token;  // A place in the list of them.

typedef struct Type {
  LLVMTypeRef llvm;
  const struct Type *element;  // Of a pointer or an array.
  VECTOR(struct Declarator) members;
} Type;

typedef struct Declarator {
  const char *name;
  const Type *type;
  bool is_const;
} Declarator;

typedef struct Operand {
  const Type *type;
  Value value;
  bool is_place;  // Then `value` is its address.
} Operand;

typedef struct Local {
  const char *name;
  Operand operand;
  const struct Local *outer;
} Local;

struct Translator {
  const Ir *ir;
  HloType real;
  int lanes;
  Value caller;
  // From names to the tokens at which they are defined.
  Map functions, structs, enumerators;
  Map types;
  Token at;
  const Local *locals;
  LLVMTypeRef result_type;  // Of the function that is being emitted.
};

enum { MOST_ROUTINE_ARGUMENTS = 12 };

// source.c
void index_source(Translator *t);
bool is_next(const Translator *t, const char *token);
bool accept_token(Translator *t, const char *token);
void expect_token(Translator *t, const char *token);
const char *take_token(Translator *t);
void skip_statement(Translator *t);

// types.c
const Type *plain_type(const Translator *t, LLVMTypeRef llvm);
const Type *pointer_type_of(const Translator *t, const Type *element);
const Type *named_type(Translator *t, const char *name);  // Null if it is no type.
bool starts_type(Translator *t, Token at);
Declarator parse_base_type(Translator *t);
Declarator parse_declarator(Translator *t, Declarator base);  // A cast's has no name.
Operand member_of(const Translator *t, Operand whole, const char *name);
Operand element_of(const Translator *t, Operand array, Value index);
Operand plain_operand(const Translator *t, Value value);
Operand read_operand(const Translator *t, Operand x);
Value convert_operand(const Translator *t, Operand x, LLVMTypeRef type);
void assign_operand(const Translator *t, Operand place, Operand x);

// expressions.c
Operand parse_expression(Translator *t);
Value parse_condition(Translator *t);
int64_t constant_of(Value value);

// statements.c
Operand call_function(Translator *t, const char *name, const Operand *arguments, int count);

// machine.c. Both return null for a name that machine.h does not have.
Value machine_constant(const Translator *t, const char *name);
const Operand *call_machine(Translator *t, const char *name, const Operand *arguments);

#endif
