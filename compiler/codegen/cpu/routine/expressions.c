#include <assert.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/codegen/cpu/routine/internal.h"
#include "compiler/support/integer.h"

typedef struct Operator {
  const char *token;
  int precedence;
  int on_integers, on_floats;  // LLVM's opcodes, or for a comparison its predicates.
} Operator;

enum { EITHER = 1, BOTH, BITS, EQUALITY, ORDER, SUM, PRODUCT };

static const Operator OPERATORS[] = {
    {"||", EITHER, LLVMOr, 0},
    {"&&", BOTH, LLVMAnd, 0},
    {"&", BITS, LLVMAnd, 0},
    {"==", EQUALITY, LLVMIntEQ, LLVMRealOEQ},
    {"!=", EQUALITY, LLVMIntNE, LLVMRealUNE},
    {"<", ORDER, LLVMIntSLT, LLVMRealOLT},
    {"<=", ORDER, LLVMIntSLE, LLVMRealOLE},
    {">", ORDER, LLVMIntSGT, LLVMRealOGT},
    {">=", ORDER, LLVMIntSGE, LLVMRealOGE},
    {"+", SUM, LLVMAdd, LLVMFAdd},
    {"-", SUM, LLVMSub, LLVMFSub},
    {"*", PRODUCT, LLVMMul, LLVMFMul},
    {"/", PRODUCT, LLVMSDiv, LLVMFDiv},
    {"%", PRODUCT, LLVMSRem, 0},
};

static const Operator *find_operator(const char *token, size_t length) {
  for (int i = 0; i < COUNT_OF(OPERATORS); ++i) {
    if (strlen(OPERATORS[i].token) == length && strncmp(OPERATORS[i].token, token, length) == 0)
      return &OPERATORS[i];
  }
  return NULL;
}

int64_t constant_of(Value value) {
  assert(LLVMIsAConstantInt(value) != NULL);
  return LLVMConstIntGetSExtValue(value);
}

static bool is_real(const Translator *t, Operand x) {
  return ir_element_type(x.value) == ir_register_type(t->ir, t->real);
}

static LLVMTypeRef common_type(const Translator *t, Operand a, Operand b, int lanes) {
  lanes = (int)max_int(lanes, max_int(ir_lanes(a.value), ir_lanes(b.value)));
  return ir_vector_type(
      is_real(t, a) || is_real(t, b) ? ir_register_type(t->ir, t->real) : t->ir->index_type, lanes);
}

static Operand apply(const Translator *t, const Operator *op, Operand a, Operand b) {
  const Ir *ir = t->ir;
  a = read_operand(t, a);
  b = read_operand(t, b);
  if (a.type->element != NULL) {
    Value offset = convert_operand(t, b, ir->index_type);
    if (op->on_integers == LLVMSub) offset = LLVMBuildNeg(ir->builder, offset, "");
    return (Operand){a.type, element_of(t, a, offset).value, false};
  }
  LLVMTypeRef type = common_type(t, a, b, 1);
  const bool has_reals = is_real(t, a) || is_real(t, b);
  Value x = convert_operand(t, a, type), y = convert_operand(t, b, type);
  if (op->precedence == EQUALITY || op->precedence == ORDER) {
    return plain_operand(t, has_reals ? ir_compare_float(ir, op->on_floats, x, y)
                                      : ir_compare_int(ir, op->on_integers, x, y));
  }
  Value result = ir_binary(ir, has_reals ? op->on_floats : op->on_integers, x, y);
  if (has_reals && LLVMIsAInstruction(result) != NULL)
    LLVMSetFastMathFlags(result, LLVMFastMathAllowContract);
  return plain_operand(t, result);
}

// An enumerator without a value counts from the start of its list.
static Operand enumerator_value(Translator *t, Token definition) {
  const Token user = t->at;
  t->at = definition + 1;
  Operand value;
  if (accept_token(t, "=")) {
    value = parse_expression(t);
  } else {
    int place = 0;
    while (*definition[-1 - 2 * place] != '{') ++place;
    value = plain_operand(t, ir_index(t->ir, place));
  }
  t->at = user;
  return value;
}

static Operand parse_call(Translator *t, const char *name) {
  Operand arguments[MOST_ROUTINE_ARGUMENTS];
  int count = 0;
  while (!accept_token(t, ")")) {
    arguments[count++] = read_operand(t, parse_expression(t));
    accept_token(t, ",");
  }
  const Operand *result = call_machine(t, name, arguments);
  return result != NULL ? *result : call_function(t, name, arguments, count);
}

static Operand parse_primary(Translator *t) {
  if (accept_token(t, "(")) {
    const Operand inner = parse_expression(t);
    expect_token(t, ")");
    return inner;
  }
  const char *token = take_token(t);
  if (isdigit(*token)) return plain_operand(t, ir_index(t->ir, strtoll(token, NULL, 10)));
  if (accept_token(t, "(")) return parse_call(t, token);
  for (const Local *local = t->locals; local != NULL; local = local->outer) {
    if (strcmp(local->name, token) == 0) return local->operand;
  }
  const Token definition = (Token)map_get_string(&t->enumerators, token);
  return definition != NULL ? enumerator_value(t, definition)
                            : plain_operand(t, machine_constant(t, token));
}

static Operand parse_postfix(Translator *t) {
  Operand x = parse_primary(t);
  while (true) {
    if (accept_token(t, "[")) {
      x = element_of(t, x, convert_operand(t, parse_expression(t), t->ir->index_type));
      expect_token(t, "]");
    } else if (accept_token(t, ".")) {
      x = member_of(t, x, take_token(t));
    } else if (accept_token(t, "->")) {
      x = member_of(t, element_of(t, x, ir_index(t->ir, 0)), take_token(t));
    } else {
      return x;
    }
  }
}

static Operand parse_unary(Translator *t) {
  LLVMBuilderRef builder = t->ir->builder;
  if (accept_token(t, "-")) {
    const Operand x = read_operand(t, parse_unary(t));
    return plain_operand(t, (is_real(t, x) ? LLVMBuildFNeg : LLVMBuildNeg)(builder, x.value, ""));
  }
  if (accept_token(t, "!"))
    return plain_operand(t, LLVMBuildNot(builder, read_operand(t, parse_unary(t)).value, ""));
  if (accept_token(t, "*")) return element_of(t, parse_unary(t), ir_index(t->ir, 0));
  if (accept_token(t, "&")) {
    const Operand place = parse_unary(t);
    assert(place.is_place);
    return (Operand){pointer_type_of(t, place.type), place.value, false};
  }
  if (is_next(t, "++") || is_next(t, "--")) {
    const Operator *op = find_operator(take_token(t), 1);
    const Operand place = parse_unary(t);
    assign_operand(t, place, apply(t, op, place, plain_operand(t, ir_index(t->ir, 1))));
    return place;
  }
  if (is_next(t, "(") && starts_type(t, t->at + 1)) {
    ++t->at;
    const Type *type = parse_declarator(t, parse_base_type(t)).type;
    expect_token(t, ")");
    return (Operand){type, convert_operand(t, parse_unary(t), type->llvm), false};
  }
  return parse_postfix(t);
}

static Operand parse_binary(Translator *t, int least_precedence);

static Operand parse_logical(Translator *t, const Operator *op, Value left) {
  const Ir *ir = t->ir;
  if (ir_lanes(left) > 1) {
    Value right = convert_operand(t, parse_binary(t, op->precedence + 1), LLVMTypeOf(left));
    return plain_operand(t, ir_binary(ir, op->on_integers, left, right));
  }
  Value result = ir_variable(ir, left);
  LLVMBasicBlockRef after =
      ir_begin_if(ir, op->precedence == BOTH ? left : LLVMBuildNot(ir->builder, left, ""));
  ir_set(ir, result, convert_operand(t, parse_binary(t, op->precedence + 1), LLVMTypeOf(left)));
  ir_end_if(ir, after);
  return plain_operand(t, ir_get(ir, result));
}

static Operand parse_binary(Translator *t, int least_precedence) {
  Operand left = parse_unary(t);
  while (true) {
    const Operator *op = find_operator(*t->at, strlen(*t->at));
    if (op == NULL || op->precedence < least_precedence) return left;
    ++t->at;
    left = read_operand(t, left);
    left = op->precedence <= BOTH ? parse_logical(t, op, left.value)
                                  : apply(t, op, left, parse_binary(t, op->precedence + 1));
  }
}

static Operand parse_arms(Translator *t, Value condition) {
  const Operand a = read_operand(t, parse_expression(t));
  expect_token(t, ":");
  const Operand b = read_operand(t, parse_expression(t));
  LLVMTypeRef type = common_type(t, a, b, ir_lanes(condition));
  Value x = convert_operand(t, a, type);
  return plain_operand(t, ir_select(t->ir, condition, x, convert_operand(t, b, type)));
}

Operand parse_expression(Translator *t) {
  const Operand left = parse_binary(t, EITHER);
  if (accept_token(t, "?")) return parse_arms(t, read_operand(t, left).value);
  if (accept_token(t, "=")) {
    assign_operand(t, left, parse_expression(t));
  } else if (strlen(*t->at) == 2 && (*t->at)[1] == '=') {
    const Operator *op = find_operator(take_token(t), 1);
    assign_operand(t, left, apply(t, op, left, parse_expression(t)));
  }
  return left;
}

Value parse_condition(Translator *t) {
  return convert_operand(t, parse_expression(t), ir_int_type(t->ir, 1));
}
