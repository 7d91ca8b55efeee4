// Builds seeded random graphs, for the tests of passes and of generated code.
#ifndef KILN_COMPILER_HLO_RANDOM_GRAPH_H_
#define KILN_COMPILER_HLO_RANDOM_GRAPH_H_

#include "compiler/hlo/testing.h"

class RandomGraph {
 public:
  RandomGraph(HloBuilder *builder, std::mt19937_64 *random) : b_(builder), random_(random) {}
  virtual ~RandomGraph() = default;

  // Each returns a graph's root.
  Hlo *Movement();
  Hlo *Rearrangement();  // The same, between transposes that often cancel.
  Hlo *ControlFlow();
  Hlo *Dot(HloType type, int largest = 3);
  Hlo *Convolution(HloType type, int most_channels = 2);

  // Scales and shifts the last dimension by constants.
  Hlo *Normalise(Hlo *x);

 protected:
  int Between(int low, int high) { return low + static_cast<int>((*random_)() % (high - low + 1)); }
  virtual HloLiteral *Values(const HloShape &shape, double low, double high);
  Dims List(int count, int low, int high);
  Dims Permutation(int rank);
  Dims Subset(int rank);
  Hlo *Leaf(Dims sizes);
  HloWindow Window(int rank, int most_padding);
  Hlo *Reshape(Hlo *x);
  Hlo *Slice(Hlo *x);
  Hlo *Pad(Hlo *x);
  Hlo *Broadcast(Hlo *x, int new_dimension, int largest);
  Hlo *Step(Hlo *x, Hlo *earlier);
  void Extend(HloBuilder *b, std::vector<Hlo *> *values, int depth);
  Hlo *Any(const std::vector<Hlo *> &values);
  Hlo *AnyState(HloBuilder *b, const std::vector<Hlo *> &values, Hlo *last = nullptr);
  HloComputation *Callee(HloBuilder *parent, const HloShape &shape, int depth);
  Hlo *SmallScalar(HloBuilder *b, const std::vector<Hlo *> &values);
  Hlo *Loop(HloBuilder *b, const std::vector<Hlo *> &values, int depth);
  Hlo *Conditional(HloBuilder *b, const std::vector<Hlo *> &values, int depth);

  static constexpr int kState = 3;
  HloBuilder *b_;
  std::mt19937_64 *random_;
  HloType type_ = HLO_S32;  // Of leaves.
  bool may_add_parameters_ = true;
};

#endif
