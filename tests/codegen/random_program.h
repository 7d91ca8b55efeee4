// Random programs over every real type, whose results do not depend on the order of any sum.
#ifndef KILN_TESTS_CODEGEN_RANDOM_PROGRAM_H_
#define KILN_TESTS_CODEGEN_RANDOM_PROGRAM_H_

#include "compiler/hlo/random_graph.h"

class RandomProgram : public RandomGraph {
 public:
  using RandomGraph::RandomGraph;

  Hlo *Build();
  Hlo *BuildLoop();  // One, whose trips depend on an argument, with no control flow inside.
  // Small whole numbers, among which are sometimes a type's extremes, infinities and NaN.
  HloLiteral *Values(const HloShape &shape, double low, double high) override;

 private:
  template <class Item>
  Item OneOf(std::initializer_list<Item> items) {
    return items.begin()[Between(0, static_cast<int>(items.size()) - 1)];
  }

  HloType AnyType();
  Hlo *LeafOf(HloType type, Dims sizes);
  Hlo *Partner(Hlo *x, const std::vector<Hlo *> &values);
  Hlo *Starts(Dims sizes);
  Hlo *Summable(Hlo *x);
  Hlo *First();
  Hlo *Unary(Hlo *x);
  Hlo *Binary(Hlo *x, Hlo *y);
  Hlo *Reduction(Hlo *x);
  Hlo *ArgMax(Hlo *x, int dimension);
  Hlo *Sort(Hlo *x, int dimension);
  Hlo *Scatter(Hlo *x, int dimension);
  Hlo *Indexing(Hlo *x);
  Hlo *Rearrange(Hlo *x, Hlo *y);
  std::vector<Hlo *> Continue(HloBuilder *callee, Hlo *x, Hlo *y, int depth);
  Hlo *Patch(Hlo *x, Hlo *y);
  Hlo *Branch(Hlo *x, Hlo *y, int depth);
  Hlo *Repeat(Hlo *x, Hlo *y, int depth);
  Hlo *Next(const std::vector<Hlo *> &values, int depth);

  bool has_extremes_ = false;
};

#endif
