// Runs passes over HLO text, and checks with the evaluator that they keep its values.
#ifndef KILN_COMPILER_PASSES_TESTING_H_
#define KILN_COMPILER_PASSES_TESTING_H_

#include "compiler/hlo/testing.h"

extern "C" {
#include "compiler/hlo/evaluator.h"
#include "compiler/passes/passes.h"
}

class PassTest : public HloTest {
 protected:
  // `entry` is the entry's instructions. They may call `sum`, `max`, `at_least` and `callees`.
  HloModule *Module(const std::string &entry, const std::string &callees = "") {
    const std::string scalars = " {\n a = f32[] parameter(0)\n b = f32[] parameter(1)\n ROOT c = ";
    return Parse("HloModule test\nsum" + scalars + "f32[] add(a, b)\n}\nmax" + scalars +
                 "f32[] maximum(a, b)\n}\nat_least" + scalars +
                 "pred[] compare(a, b), direction=GE\n}\n" + callees + "\nENTRY main {\n" + entry +
                 "\n}\n");
  }

  // Runs `pass`, or else the whole pipeline, and returns the root as an expression.
  std::string Run(HloModule *module, HloPass *pass = nullptr) {
    RunAndCompare(module, pass);
    return Expression(module->entry->root);
  }
  std::string Run(const std::string &entry, HloPass *pass = nullptr) {
    return Run(Module(entry), pass);
  }

  void RunAndCompare(HloModule *module, HloPass *pass = nullptr) {
    const std::string before = Print(module);
    const auto arguments = RandomArguments(module->entry, lowest_argument_);
    HloLiteral *expected = Evaluate(module, arguments);
    if (pass != nullptr) {
      pass(module, &diagnostics_);
    } else {
      run_passes(module, &TYPICAL_CPU, nullptr, nullptr, &diagnostics_);
    }
    ASSERT_TRUE(diagnostics_.errors.count == 0 && hlo_verify(module, &diagnostics_))
        << Errors() << "\n"
        << before;
    EXPECT_TRUE(LiteralsNear(Evaluate(module, arguments), expected, 1e-4, 1e-4))
        << before << Print(module);
  }

  HloLiteral *Evaluate(const HloModule *module, const std::vector<HloLiteral *> &arguments) {
    return hlo_literal_release_with(arena_, hlo_evaluate(module->entry, arguments.data()));
  }

  // Like add(p0, broadcast(2)). It sees through fusions; a constant array is `c`.
  static std::string Expression(const Hlo *x, const std::vector<std::string> &arguments = {}) {
    if (x->opcode == HLO_PARAMETER) {
      const int64_t number = x->attributes.number;
      return arguments.empty() ? "p" + std::to_string(number) : arguments[number];
    }
    if (x->opcode == HLO_CONSTANT) {
      if (hlo_rank(x) > 0) return "c";
      return testing::PrintToString(hlo_literal_get_double(x->attributes.literal, 0));
    }
    std::vector<std::string> operands;
    std::string list;
    for (int k = 0; k < x->operand_count; ++k) {
      operands.push_back(Expression(x->operands[k], arguments));
      list += (k > 0 ? ", " : "") + operands.back();
    }
    if (x->opcode == HLO_FUSION) return Expression(x->callees[0]->root, operands);
    if (x->opcode == HLO_GET_TUPLE_ELEMENT)
      return list + "." + std::to_string(x->attributes.number);
    return hlo_opcode_name(x->opcode) + ("(" + list + ")");
  }

  // The instructions of that opcode anywhere in the module, callees first.
  std::vector<Hlo *> Find(const HloModule *module, HloOpcode opcode) {
    std::vector<Hlo *> found;
    const HloComputationVector order = hlo_module_post_order(module, arena_);
    for (int i = 0; i < order.count; ++i) {
      for (int k = 0; k < order.at[i]->instructions.count; ++k) {
        Hlo *x = order.at[i]->instructions.at[k];
        if (x->opcode == opcode) found.push_back(x);
      }
    }
    return found;
  }

  double lowest_argument_ = -4;
};

#endif
