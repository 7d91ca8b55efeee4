// Functions, branches and loops of both versions, and the lists that loops fill.
#include <cstring>

#include "compiler/import/tensorflow/test_graph.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;
using ControlFlowTest = GraphTest;

std::string Inputs() { return Placeholder("n") + Placeholder("x") + Int("zero", "0"); }

// Runs `body` on x, for i from 0 up to the tensor `limit`. The body sees i, x and one, and x
// becomes its tensor `result`. The loop's result is "loop:2".
std::string While(const std::string &limit, const std::string &initial, const std::string &body,
                  const std::string &result, const std::string &other_functions = "") {
  return Node("loop", "While", "zero " + limit + " " + initial,
              "cond=func{name:'test'} body=func{name:'step'}") +
         Library(Function("test", "i n x", "less:z:0", Node("less", "Less", "i n")) +
                 Function("step", "i n x", "next:z:0 n " + result,
                          Int("one", "1") + Node("next", "Add", "i one:output:0") + body) +
                 other_functions);
}

// TensorFlow 1's nodes for one loop variable. The body reads "name/body" and defines "name/new".
std::string LoopVariable(const std::string &frame, const std::string &name,
                         const std::string &initial) {
  return Node(name + "/enter", "Enter", initial, "frame_name=s:'" + frame + "'") +
         Node(name, "Merge", name + "/enter " + name + "/next") +
         Node(name + "/switch", "Switch", name + " " + frame) +
         Node(name + "/body", "Identity", name + "/switch:1") +
         Node(name + "/next", "NextIteration", name + "/new") +
         Node(name + "/exit", "Exit", name + "/switch");
}

// A loop whose variable `counter` runs down from `start` to zero.
std::string Countdown(const std::string &frame, const std::string &counter,
                      const std::string &start) {
  return LoopVariable(frame, counter, start) + Int(frame + "/zero", "0", "^" + counter) +
         Node(frame + "/test", "NotEqual", counter + " " + frame + "/zero") +
         Node(frame, "LoopCond", frame + "/test") +
         Int(frame + "/one", "1", "^" + counter + "/body") +
         Node(counter + "/new", "Sub", counter + "/body " + frame + "/one");
}

TEST_F(ControlFlowTest, CallsFunctionsByAttributeAndByName) {
  std::string graph =
      Inputs() + Node("pair", "sorted", "x", "U=type:DT_FLOAT") +
      Node("y", "PartitionedCall", "pair:1", "f=func{name:'same'}") +
      Library(Function("sorted", "v", "top:indices:0 cast:y:0",
                       Int("k", "1") + Node("top", "TopKV2", "v k:output:0") +
                           Node("cast", "Cast", "top:values:0", "DstT=placeholder:'U'")) +
              Function("same", "v", "v", ""));
  ASSERT_TRUE(Import(graph, Feed("x", "3") + Fetch("pair y"))) << Errors();
  EXPECT_EQ(imported_.results.at[1].shape.type, HLO_F32);
  EXPECT_EQ(Run({{4, 9, 2}}), (Values{{1}, {9}}));
}

TEST_F(ControlFlowTest, RefusesBadCalls) {
  std::string library = Library(Function("f", "v", "again:out0:0", Node("again", "f", "v")));
  EXPECT_THAT(Refusal(Inputs() + Node("y", "f", "zero") + library, Fetch("y")),
              HasSubstr("recursive"));
  EXPECT_THAT(Refusal(Inputs() + Node("y", "f") + library, Fetch("y")),
              HasSubstr("takes 1 arguments, not 0"));
  EXPECT_THAT(Refusal(Node("y", "PartitionedCall", "", "f=func{name:'g'}"), Fetch("y")),
              HasSubstr("no function 'g'"));
}

TEST_F(ControlFlowTest, OnlyTheBranchTakenWritesAVariable) {
  std::string graph =
      Inputs() + Node("v", "VarHandleOp", "", "dtype=type:DT_INT32") +
      Node("y", "If", "n v x", "then_branch=func{name:'add'} else_branch=func{name:'negate'}") +
      Library(Function("add", "v x", "x", Node("add", "AssignAddVariableOp", "v x")) +
              Function("negate", "v x", "minus:y:0", Node("minus", "Neg", "x")));
  ASSERT_TRUE(Import(graph, Feed("n") + Feed("x") + Fetch("y") + Variable("v"))) << Errors();
  EXPECT_EQ(Count(HLO_CONDITIONAL), 1);
  EXPECT_EQ(Run({{1}, {3}, {10}}), (Values{{3}, {13}}));
  EXPECT_EQ(Run({{0}, {3}, {10}}), (Values{{-3}, {10}}));
}

TEST_F(ControlFlowTest, CaseTakesTheLastBranchForABadIndex) {
  std::string branches = "branches=list{func:[{name:'same'},{name:'negate'}]}";
  std::string graph = Inputs() + Node("y", "Case", "n x", branches) +
                      Node("fixed", "Case", "zero x", branches) +
                      Library(Function("same", "x", "x", "") +
                              Function("negate", "x", "minus:y:0", Node("minus", "Neg", "x")));
  ASSERT_TRUE(Import(graph, Feed("n") + Feed("x") + Fetch("y fixed"))) << Errors();
  EXPECT_EQ(Count(HLO_CONDITIONAL), 1);
  EXPECT_EQ(Run({{0}, {3}}), (Values{{3}, {3}}));
  for (double index : {1, 2, -1}) EXPECT_EQ(Run({{index}, {3}}), (Values{{-3}, {3}}));
}

TEST_F(ControlFlowTest, WhileCarriesOnlyWhatChanges) {
  std::string graph = Inputs() + Int("three", "3") +
                      While("three", "x", Node("more", "Add", "x i"), "more:z:0") +
                      Node("size", "Pack", "loop:1") + Node("y", "Fill", "size loop:2");
  ASSERT_TRUE(Import(graph, Feed("x") + Fetch("y"))) << Errors();
  EXPECT_EQ(Count(HLO_WHILE), 1);
  EXPECT_EQ(Run({{10}}), (Values{{13, 13, 13}}));
}

TEST_F(ControlFlowTest, AFirstValueIsNotMistakenForAConstant) {
  std::string body =
      Node("chosen", "If", "i x", "then_branch=func{name:'twice'} else_branch=func{name:'same'}");
  std::string branches =
      Function("same", "x", "x", "") + Function("twice", "x", "sum:z:0", Node("sum", "Add", "x x"));
  ASSERT_TRUE(Import(Inputs() + While("n", "x", body, "chosen:output:0", branches),
                     Feed("n") + Feed("x") + Fetch("loop:2")))
      << Errors();
  EXPECT_EQ(Run({{4}, {1}}), (Values{{8}}));
  EXPECT_EQ(Run({{0}, {1}}), (Values{{1}}));
}

TEST_F(ControlFlowTest, AConditionWritesOnceMoreThanTheBody) {
  std::string graph =
      Inputs() + Node("v", "VarHandleOp", "", "dtype=type:DT_INT32") +
      Node("loop", "While", "n v", "cond=func{name:'test'} body=func{name:'step'}") +
      Library(Function("test", "n v", "n",
                       Int("one", "1") + Node("add", "AssignAddVariableOp", "v one:output:0")) +
              Function("step", "n v", "less:z:0 v",
                       Int("one", "1") + Node("less", "Sub", "n one:output:0")));
  ASSERT_TRUE(Import(graph, Feed("n") + Fetch("loop") + Variable("v"))) << Errors();
  EXPECT_EQ(Run({{3}, {0}}), (Values{{0}, {4}}));
}

TEST_F(ControlFlowTest, ALoopThatChangesShapesIsUnrolledIfItsTripCountIsConstant) {
  std::string body = Int("axis", "0") + Node("longer", "ConcatV2", "x x axis:output:0");
  ASSERT_TRUE(Import(Inputs() + Int("two", "2") + While("two", "x", body, "longer:output:0"),
                     Feed("x", "1") + Fetch("loop:2")))
      << Errors();
  EXPECT_EQ(Run({{5}}), (Values{{5, 5, 5, 5}}));
  EXPECT_THAT(Refusal(Inputs() + While("n", "x", body, "longer:output:0"),
                      Feed("n") + Feed("x", "1") + Fetch("loop:2")),
              AllOf(HasSubstr("node 'loop'"), HasSubstr("--bound=loop:N")));
}

TEST_F(ControlFlowTest, ALoopThatComputesAShapeIsUnrolled) {
  std::string graph = Inputs() + Int("two", "2") + While("two", "x", "", "x") +
                      Node("size", "Pack", "loop") + Node("y", "Fill", "size x");
  ASSERT_TRUE(Import(graph, Feed("x") + Fetch("y"))) << Errors();
  EXPECT_EQ(Run({{5}}), (Values{{5, 5}}));
}

TEST_F(ControlFlowTest, AListGetsItsElementShapeFromTheLoop) {
  std::string graph =
      Inputs() + Int("unknown", "-1") + Int("four", "4") +
      Node("list", "TensorListReserve", "unknown four", "element_dtype=type:DT_INT32") +
      While("n", "list",
            Node("pair", "Pack", "i n") + Node("set", "TensorListSetItem", "x i pair:output:0"),
            "set:output_handle:0") +
      Node("y", "TensorListStack", "loop:2 unknown");
  ASSERT_TRUE(Import(graph, Feed("n") + Fetch("y"))) << Errors();
  EXPECT_EQ(Run({{3}}), (Values{{0, 3, 1, 3, 2, 3, 0, 0}}));
}

TEST_F(ControlFlowTest, PushesNeverOverwriteAFullList) {
  std::string start = Inputs() + Int("two", "2") + Int("unknown", "-1") +
                      Node("list", "TensorListFromTensor", "x unknown") +
                      Node("y", "TensorListStack", "loop:2 unknown") +
                      Node("last", "TensorListPopBack", "loop:2 unknown");
  std::string body = Node("push", "TensorListPushBack", "x i");
  ASSERT_TRUE(Import(start + While("two", "list", body, "push:output_handle:0"),
                     Feed("x", "1") + Fetch("y last:1")))
      << Errors();
  EXPECT_EQ(Run({{7}}), (Values{{7, 0, 1}, {1}}));
  EXPECT_THAT(Refusal(start + While("n", "list", body, "push:output_handle:0"),
                      Feed("n") + Feed("x", "1") + Fetch("last:1")),
              HasSubstr("no fixed size"));
}

TEST_F(ControlFlowTest, AShapePushedInEveryIterationIsKnownWhenPopped) {
  std::string start =
      Inputs() + Int("nine", "9") + Int("unknown", "-1") +
      Node("list", "EmptyTensorList", "unknown nine", "element_dtype=type:DT_INT32") +
      Node("pop", "TensorListPopBack", "loop:2 unknown") + Node("y", "Fill", "pop:1 n");
  std::string push = Node("push", "TensorListPushBack", "x shape:output:0");
  ASSERT_TRUE(Import(start + While("n", "list", Int("shape", "[2]") + push, "push:output_handle:0"),
                     Feed("n") + Fetch("y")))
      << Errors();
  EXPECT_EQ(Run({{3}}), (Values{{3, 3}}));
  ASSERT_TRUE(
      Import(start + While("n", "list", Node("shape", "Pack", "i") + push, "push:output_handle:0"),
             Feed("n") + Fetch("pop:1")))
      << Errors();
  EXPECT_EQ(Run({{3}}), (Values{{2}}));
}

TEST_F(ControlFlowTest, SwitchAndMergeChooseValuesAndWrites) {
  std::string graph = Inputs() + Node("v", "VarHandleOp", "", "dtype=type:DT_INT32") +
                      Node("p", "Greater", "n zero") + Node("s", "Switch", "x p") +
                      Node("add", "AssignAddVariableOp", "v s:1") + Int("seven", "7", "^add") +
                      Node("minus", "Neg", "s") + Node("y", "Merge", "minus seven");
  ASSERT_TRUE(Import(graph, Feed("n") + Feed("x") + Fetch("y y:1") + Variable("v"))) << Errors();
  EXPECT_EQ(Run({{1}, {3}, {10}}), (Values{{7}, {1}, {13}}));
  EXPECT_EQ(Run({{0}, {3}, {10}}), (Values{{-3}, {0}, {10}}));
}

TEST_F(ControlFlowTest, AConstantSwitchPrunesTheOtherSide) {
  std::string graph = Inputs() + Node("p", "Greater", "zero zero") + Node("s", "Switch", "x p") +
                      Node("training", "Mystery", "s:1") + Node("y", "Merge", "s training");
  ASSERT_TRUE(Import(graph, Feed("x") + Fetch("y"))) << Errors();
  EXPECT_EQ(Run({{3}}), (Values{{3}}));
  EXPECT_THAT(Refusal(graph, Feed("x") + Fetch("training")), HasSubstr("never taken"));
}

TEST_F(ControlFlowTest, FramesNest) {
  std::string graph = Inputs() + Countdown("outer", "i", "n") + LoopVariable("outer", "a", "x") +
                      Countdown("inner", "j", "i/body") + LoopVariable("inner", "b", "a/body") +
                      Node("b/new", "Add", "b/body j/body") + Node("a/new", "Identity", "b/exit");
  ASSERT_TRUE(Import(graph, Feed("n") + Feed("x") + Fetch("a/exit"))) << Errors();
  EXPECT_EQ(Count(HLO_WHILE), 2);
  EXPECT_EQ(Run({{3}, {100}}), (Values{{110}}));
  EXPECT_THAT(Refusal(graph, Feed("n") + Feed("x") + Fetch("b/new")),
              HasSubstr("cannot be fetched"));
}

TEST_F(ControlFlowTest, ALoopOnTheSideNotTakenDoesNotRun) {
  std::string graph = Inputs() + Node("p", "Greater", "n zero") + Node("s", "Switch", "n p") +
                      Countdown("loop", "i", "s:1") + Node("y", "Merge", "i/exit s");
  ASSERT_TRUE(Import(graph, Feed("n") + Fetch("y"))) << Errors();
  EXPECT_EQ(Run({{4}}), (Values{{0}}));
  EXPECT_EQ(Run({{-4}}), (Values{{-4}}));  // It would count through all the integers.
}

TEST_F(ControlFlowTest, ALoopFillsATensorArray) {
  std::string graph =
      Inputs() + Int("four", "4") + Node("array", "TensorArrayV3", "four", "dtype=type:DT_INT32") +
      Countdown("loop", "i", "n") + LoopVariable("loop", "flow", "array:1") +
      Node("handle", "Enter", "array", "frame_name=s:'loop' is_constant=b:true") +
      Node("flow/new", "TensorArrayWriteV3", "handle i/new i/body flow/body") +
      Int("order", "[3,0,1]") + Node("y", "TensorArrayGatherV3", "array order flow/exit");
  ASSERT_TRUE(Import(graph, Feed("n") + Fetch("y"))) << Errors();
  EXPECT_EQ(Run({{2}}), (Values{{0, 1, 2}}));
}

TEST_F(ControlFlowTest, GradientArraysAddAndStacksReverse) {
  std::string graph =
      Inputs() + Int("two", "2") + Node("array", "TensorArrayV3", "two", "dtype=type:DT_INT32") +
      Node("grad", "TensorArrayGradV3", "array array:1") +
      Node("w1", "TensorArrayWriteV3", "grad zero n grad:1") +
      Node("w2", "TensorArrayWriteV3", "grad zero x w1") +
      Node("sum", "TensorArrayReadV3", "grad zero w2") +
      Node("stack", "StackV2", "two", "elem_type=type:DT_INT32") +
      Node("p1", "StackPushV2", "stack n") + Node("p2", "StackPushV2", "stack x ^p1") +
      Node("top", "StackPopV2", "stack ^p2") + Node("bottom", "StackPopV2", "stack ^top");
  ASSERT_TRUE(Import(graph, Feed("n") + Feed("x") + Fetch("sum top bottom"))) << Errors();
  EXPECT_EQ(Run({{3}, {4}}), (Values{{7}, {4}, {3}}));
}

// However a graph is miswired, it compiles to valid HLO or is refused with a message.
TEST_F(ControlFlowTest, MiswiredGraphsNeverCrash) {
  const std::string graph = Inputs() + Node("p", "Greater", "n zero") + Node("s", "Switch", "n p") +
                            Countdown("outer", "i", "s:1") + LoopVariable("outer", "a", "x") +
                            Countdown("inner", "j", "i/body") +
                            Node("a/new", "Add", "a/body j/exit") + Node("y", "Merge", "a/exit s");
  std::vector<size_t> inputs;
  for (size_t at = 0; (at = graph.find(" input:", at + 1)) != std::string::npos;)
    inputs.push_back(at);
  auto field = [&](size_t at) {
    return graph.substr(at, graph.find('\'', at + strlen(" input: '")) + 1 - at);
  };
  TfInterface interface = Config(Feed("n") + Feed("x") + Fetch("y"));
  for (int trial = 0; trial < 1000; trial++) {
    size_t at = inputs[random_() % inputs.size()];
    std::string other = trial % 8 == 0 ? "" : field(inputs[random_() % inputs.size()]);
    diagnostics_.errors.count = 0;
    bool succeeded = Import(
        std::string(graph).replace(at, trial % 8 == 1 ? 0 : field(at).size(), other), interface);
    EXPECT_EQ(succeeded, diagnostics_.errors.count == 0) << Errors();
  }
}

}  // namespace
