// Statements and functions.
#include <assert.h>
#include <string.h>

#include "compiler/codegen/cpu/routine/internal.h"

static void parse_statement(Translator *t);

static void bind_local(Translator *t, const char *name, Operand operand) {
  t->locals = arena_copy(t->ir->arena, &(Local){name, operand, t->locals}, sizeof(Local));
}

// `initial` may be null.
static void declare(Translator *t, Declarator d, Value initial) {
  if (d.is_const) {
    bind_local(t, d.name, (Operand){d.type, initial, false});
    return;
  }
  Value slot = ir_stack_slot(t->ir, d.type->llvm);
  if (initial != NULL) ir_set(t->ir, slot, initial);
  bind_local(t, d.name, (Operand){d.type, slot, true});
}

static Value parse_initialiser(Translator *t, const Type *type) {
  if (!accept_token(t, "{")) return convert_operand(t, parse_expression(t), type->llvm);
  const Operand whole = {type, ir_variable(t->ir, LLVMConstNull(type->llvm)), true};
  while (accept_token(t, ".")) {
    const Operand member = member_of(t, whole, take_token(t));
    expect_token(t, "=");
    assign_operand(t, member, parse_expression(t));
    accept_token(t, ",");
  }
  expect_token(t, "}");
  return read_operand(t, whole).value;
}

static void parse_simple_statement(Translator *t) {
  if (starts_type(t, t->at)) {
    const Declarator base = parse_base_type(t);
    do {
      const Declarator d = parse_declarator(t, base);
      declare(t, d, accept_token(t, "=") ? parse_initialiser(t, d.type) : NULL);
    } while (accept_token(t, ","));
  } else if (!is_next(t, ";")) {
    parse_expression(t);
  }
  expect_token(t, ";");
}

static void parse_if(Translator *t) {
  const Ir *ir = t->ir;
  expect_token(t, "(");
  LLVMBasicBlockRef after = ir_begin_if(ir, parse_condition(t));
  expect_token(t, ")");
  parse_statement(t);
  if (accept_token(t, "else")) {
    LLVMBasicBlockRef otherwise = after;
    after = ir_new_block(ir);
    LLVMBuildBr(ir->builder, after);
    LLVMPositionBuilderAtEnd(ir->builder, otherwise);
    parse_statement(t);
  }
  ir_end_if(ir, after);
}

// The test is emitted before the loop and again at its end, which is the form that LLVM likes.
static void parse_loop(Translator *t) {
  const Ir *ir = t->ir;
  const Token test = t->at;
  LLVMBasicBlockRef after = ir_begin_if(ir, parse_condition(t));
  LLVMBasicBlockRef body = LLVMGetInsertBlock(ir->builder);
  const Token step = accept_token(t, ";") ? t->at : NULL;
  while (!accept_token(t, ")")) ++t->at;
  parse_statement(t);
  const Token end = t->at;
  t->at = step;
  if (step != NULL) parse_expression(t);
  t->at = test;
  LLVMBuildCondBr(ir->builder, parse_condition(t), body, after);
  LLVMPositionBuilderAtEnd(ir->builder, after);
  t->at = end;
}

// for (int NAME = FIRST; CONDITION; ++NAME or NAME += STEP)
static void parse_unrolled_loop(Translator *t) {
  const char *name = take_token(t);
  expect_token(t, "=");
  int64_t counter = constant_of(parse_expression(t).value);
  expect_token(t, ";");
  for (const Token test = t->at;; t->at = test) {
    bind_local(t, name, plain_operand(t, ir_index(t->ir, counter)));
    const bool goes_on = constant_of(parse_condition(t)) != 0;
    expect_token(t, ";");
    const bool adds_one = accept_token(t, "++");
    expect_token(t, name);
    if (!adds_one) expect_token(t, "+=");
    counter += adds_one ? 1 : constant_of(parse_expression(t).value);
    expect_token(t, ")");
    if (!goes_on) break;
    parse_statement(t);
  }
  skip_statement(t);
}

static void parse_return(Translator *t) {
  const Ir *ir = t->ir;
  if (is_next(t, ";")) {
    LLVMBuildRetVoid(ir->builder);
  } else {
    LLVMBuildRet(ir->builder, convert_operand(t, parse_expression(t), t->result_type));
  }
  expect_token(t, ";");
  LLVMPositionBuilderAtEnd(ir->builder, ir_new_block(ir));
}

static void parse_statement(Translator *t) {
  const Local *outer = t->locals;
  if (accept_token(t, "{")) {
    while (!accept_token(t, "}")) parse_statement(t);
  } else if (accept_token(t, "if")) {
    parse_if(t);
  } else if (accept_token(t, "while")) {
    expect_token(t, "(");
    parse_loop(t);
  } else if (accept_token(t, "for")) {
    expect_token(t, "(");
    if (accept_token(t, "int")) {
      parse_unrolled_loop(t);
    } else {
      parse_simple_statement(t);
      parse_loop(t);
    }
  } else if (accept_token(t, "return")) {
    parse_return(t);
  } else {
    parse_simple_statement(t);
    return;
  }
  t->locals = outer;
}

typedef struct Signature {
  Declarator result;
  bool is_inline;
  Declarator parameters[MOST_ROUTINE_ARGUMENTS];
  LLVMTypeRef types[MOST_ROUTINE_ARGUMENTS];
  int count;
  Token body;
} Signature;

static Signature signature_of(Translator *t, const char *name) {
  const Token caller = t->at;
  t->at = (Token)map_get_string(&t->functions, name);
  assert(t->at != NULL);
  accept_token(t, "static");
  Signature s = {.is_inline = accept_token(t, "inline")};
  s.result = parse_declarator(t, parse_base_type(t));
  expect_token(t, "(");
  for (; !accept_token(t, ")"); ++s.count) {
    s.parameters[s.count] = parse_declarator(t, parse_base_type(t));
    s.types[s.count] = s.parameters[s.count].type->llvm;
    accept_token(t, ",");
  }
  s.body = t->at;
  t->at = caller;
  return s;
}

static void copy_target_attributes(Value to, Value from) {
  static const char *const KEYS[] = {"target-features", "tune-cpu"};
  for (int i = 0; i < COUNT_OF(KEYS); ++i) {
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(from, LLVMAttributeFunctionIndex,
                                                               KEYS[i], (unsigned)strlen(KEYS[i]));
    if (attribute != NULL) LLVMAddAttributeAtIndex(to, LLVMAttributeFunctionIndex, attribute);
  }
}

// Only an inline function looks at `arguments`.
static Value function_for(Translator *t, Signature *s, const Value *arguments) {
  const Ir *ir = t->ir;
  const char *symbol =
      arena_printf(ir->arena, "routine.%s.%sx%d", s->result.name, hlo_type_name(t->real), t->lanes);
  Value function = s->is_inline ? NULL : LLVMGetNamedFunction(ir->module, symbol);
  if (function != NULL) return function;
  const Token caller = t->at;
  const Local *callers_locals = t->locals;
  LLVMTypeRef callers_result = t->result_type;
  LLVMBasicBlockRef callers_block = LLVMGetInsertBlock(ir->builder);

  t->at = s->body;
  t->locals = NULL;
  t->result_type = s->result.type->llvm;
  function = ir_begin_function(ir, symbol, t->result_type, s->types, s->count);
  copy_target_attributes(function, t->caller);
  ir_add_attribute(ir, function, LLVMAttributeFunctionIndex,
                   s->is_inline ? "alwaysinline" : "noinline");
  for (int i = 0; i < s->count; ++i) {
    const bool is_known = s->is_inline && LLVMIsAConstantInt(arguments[i]) != NULL;
    declare(t, s->parameters[i], is_known ? arguments[i] : LLVMGetParam(function, (unsigned)i));
  }
  parse_statement(t);
  if (LLVMGetTypeKind(t->result_type) == LLVMVoidTypeKind) {
    LLVMBuildRetVoid(ir->builder);
  } else {
    LLVMBuildUnreachable(ir->builder);
  }

  t->at = caller;
  t->locals = callers_locals;
  t->result_type = callers_result;
  LLVMPositionBuilderAtEnd(ir->builder, callers_block);
  return function;
}

Operand call_function(Translator *t, const char *name, const Operand *arguments, int count) {
  Signature s = signature_of(t, name);
  Value values[MOST_ROUTINE_ARGUMENTS];
  for (int i = 0; i < count; ++i) values[i] = convert_operand(t, arguments[i], s.types[i]);
  return (Operand){s.result.type, ir_call(t->ir, function_for(t, &s, values), values, count),
                   false};
}

void translator_call(Translator *t, const char *function, Value pointer) {
  const Operand argument = plain_operand(t, pointer);
  call_function(t, function, &argument, 1);
}

Translator *translator_create(const Ir *ir, HloType real) {
  Translator *t = ARENA_NEW(ir->arena, Translator);
  const Map empty = {.arena = ir->arena};
  *t = (Translator){.ir = ir,
                    .real = real,
                    .lanes = device_lanes(ir->device, hlo_type_bytes(real)),
                    .caller = LLVMGetBasicBlockParent(LLVMGetInsertBlock(ir->builder)),
                    .functions = empty,
                    .structs = empty,
                    .enumerators = empty,
                    .types = empty};
  index_source(t);
  return t;
}
