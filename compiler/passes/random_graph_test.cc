// Seeded random graphs keep their values through the pipeline, which also checks their form.
// They are mostly of integers, so that every rewrite must be exact.
#include "compiler/hlo/random_graph.h"

#include "compiler/passes/testing.h"

namespace {

class RandomGraphTest : public PassTest {
 protected:
  template <typename Build>
  void Check(int graphs, Build build) {
    for (int i = 0; i < graphs && !HasFailure(); ++i) {
      HloModule *module = hlo_module_create(arena_, "random");
      module->entry = hlo_computation_create(module, "main");
      HloBuilder builder = hlo_builder(module->entry);
      hlo_finish(&builder, build(RandomGraph(&builder, &random_), i % 2 == 0 ? HLO_S32 : HLO_F64));
      ASSERT_FALSE(hlo_failed(&builder)) << builder.error;
      RunAndCompare(module);
    }
  }
};

TEST_F(RandomGraphTest, MovementAndArithmetic) {
  Check(2000, [](RandomGraph graph, HloType) { return graph.Movement(); });
}

TEST_F(RandomGraphTest, Layouts) {
  Check(2000, [](RandomGraph graph, HloType) { return graph.Rearrangement(); });
}

TEST_F(RandomGraphTest, NestedControlFlow) {
  Check(500, [](RandomGraph graph, HloType) { return graph.ControlFlow(); });
}

TEST_F(RandomGraphTest, Dots) {
  Check(1000, [](RandomGraph graph, HloType type) { return graph.Normalise(graph.Dot(type)); });
}

TEST_F(RandomGraphTest, Convolutions) {
  Check(1000,
        [](RandomGraph graph, HloType type) { return graph.Normalise(graph.Convolution(type)); });
}

}  // namespace
