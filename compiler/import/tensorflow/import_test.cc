// Configs, feeds and fetches, constants, variables, and what is said when they are wrong.
#include "compiler/import/tensorflow/test_graph.h"

namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using ImportTest = GraphTest;

std::string Sum() {
  return Placeholder("x") + Int("one", "1") + Node("sum", "Add", "x one", "T=type:DT_INT32");
}

TEST_F(ImportTest, AnyTensorCanBeFedAndWhatIsBeforeItIsPruned) {
  std::string graph = Node("z", "Mystery", "missing") + Node("y", "Neg", "z:1", "T=type:DT_INT32") +
                      Node("square", "Mul", "y y");
  ASSERT_TRUE(Import(graph, Feed("y", "2") + Fetch("square y"))) << Errors();
  EXPECT_EQ(Run({{2, 3}}), (Values{{4, 9}, {2, 3}}));
  ASSERT_TRUE(Import(
      graph, "feed { id { node_name: 'z' output_index: 1 } type: DT_INT32 }" + Fetch("square")))
      << Errors();
  EXPECT_EQ(Run({{5}}), (Values{{25}}));
}

TEST_F(ImportTest, AFeedTakesTheTypeOfItsOpsResult) {
  const struct {
    const char *op, *attributes, *output;
    HloType type;
  } cases[] = {{"Less", "T=type:DT_FLOAT", "0", HLO_PRED},
               {"Cast", "SrcT=type:DT_FLOAT DstT=type:DT_HALF", "0", HLO_F16},
               {"ArgMax", "T=type:DT_FLOAT", "0", HLO_S64},
               {"TopKV2", "T=type:DT_DOUBLE", "1", HLO_S32},
               {"VariableV2", "dtype=type:DT_DOUBLE", "0", HLO_F64},
               {"IteratorGetNext", "output_types=list{type:[DT_FLOAT,DT_UINT8]}", "1", HLO_U8},
               {"Mfcc", "", "0", HLO_F32}};
  for (const auto &c : cases) {
    std::string id = std::string("{ id { node_name: 'n' output_index: ") + c.output + " } }";
    ASSERT_TRUE(Import(Node("n", c.op, "", c.attributes), "feed " + id + " fetch " + id))
        << Errors();
    EXPECT_EQ(imported_.arguments.at[0].shape.type, c.type) << c.op;
  }
}

TEST_F(ImportTest, RefusesBadConfigs) {
  const std::pair<std::string, const char *> cases[] = {
      {Feed("x"), "at least one fetch"},
      {"fetch {}", "fetch 0: it needs an id"},
      {"fetch { id { node_name: 'sum' output_index: -1 } }", "output_index -1 is out of range"},
      {Feed("x", "-1") + Fetch("sum"), "feed 0: the shape [-1] of 'x' is invalid"},
      {Feed("x", "4000000000 4000000000") + Fetch("sum"), "is invalid"},
      {"fetch { id { node_name: 'sum' } name: 'a/b' }", "'a/b' is not a C++ identifier"},
      {"fetch { id { node_name: 'sum' } name: 'a_data' } fetch { id { node_name: 'x' } name: 'a' }",
       "fetch 1: the name 'a' clashes with the earlier 'a_data'"},
      {Feed("x") + "fetch { id { node_nme: 'sum' } }", "config.pbtxt:2:14: "},
      {Feed("x") + Feed("x") + Fetch("sum"), "fed twice"},
      {Feed("x") + Fetch("sun"), "there is no node 'sun'; did you mean 'sum'?"},
      {Feed("x") + Fetch("sum:1"), "node 'sum' (Add): output 1 does not exist"},
      {Fetch("sum"), "node 'x' (Placeholder): the fetches need this placeholder"},
      {"feed { id { node_name: 'x' } type: DT_FLOAT }" + Fetch("sum"), "DT_INT32 in the graph"},
      {Feed("x") + "fetch { id { node_name: 'sum' } type: DT_FLOAT }", "s32[], not of DT_FLOAT"},
      {Feed("x") + "fetch { id { node_name: 'sum' } shape { dim { size: 2 } } }", "shape [2]"},
      {Feed("x") + Fetch("sum") + Variable("one"), "it is a Const, not a VarHandleOp"}};
  for (const auto &[config, message] : cases)
    EXPECT_THAT(Refusal(Sum(), config), HasSubstr(message));
}

TEST_F(ImportTest, RefusesBadGraphs) {
  const std::pair<std::string, const char *> cases[] = {
      {"", "the graph has no nodes"},
      {Int("y", "1") + Int("y", "2"), "an earlier node has the same name"},
      {Node("y", "Neg", "z") + Node("z", "Neg", "y"), "it depends on itself"},
      {Int("one", "1") + Node("y", "Neg", "onw"), "no node 'onw'; did you mean 'one'?"},
      {Int("one", "1") + Node("y", "Neg", "one:x"), "'one:x' is not an output"},
      {Int("one", "1") + Node("y", "Add", "one"), "too few inputs"},
      {Node("y", "Const"), "attribute 'value' is missing"},
      {Node("y", "Const", "", "value=i:3"), "must be given as 'tensor'"},
      {Node("y", "Const", "", "value=tensor{dtype:DT_FLOAT,tensor_content:'abc'}"),
       "tensor_content"},
      {Int("a", "[1,2]") + Int("b", "[1,2,3]") + Node("y", "Add", "a b"), "s32[2], s32[3])"}};
  for (const auto &[graph, message] : cases) {
    EXPECT_THAT(Refusal(graph, Fetch("y")), AllOf(HasSubstr("graph.pbtxt: "), HasSubstr(message)));
  }
}

TEST_F(ImportTest, ListsEveryNeededUnsupportedOpInOneError) {
  std::string graph = Placeholder("x") + Node("a", "Zed", "x") +
                      Node("b", "PartitionedCall", "a", "f=func{name:'f'}") +
                      Node("y", "Zed", "b") + Node("c", "Pruned", "x") +
                      Library(Function("f", "v", "n:out:0", Node("n", "Alpha", "v")));
  EXPECT_THAT(Refusal(graph, Feed("x") + Fetch("y")),
              AllOf(HasSubstr("2 unsupported ops"), HasSubstr("node 'n' (Alpha) in function 'f'")));
  EXPECT_EQ(diagnostics_.errors.count, 1);
  ASSERT_EQ(unsupported_.count, 2);
  EXPECT_STREQ(unsupported_.at[0], "Alpha");
  EXPECT_STREQ(unsupported_.at[1], "Zed");
}

TEST_F(ImportTest, AnAssertionMayHoldAnything) {
  std::string graph = Placeholder("x") + Node("test", "Mystery", "x") +
                      Node("text", "Const", "", "value=tensor{dtype:DT_STRING,string_val:'no'}") +
                      Node("check", "Assert", "test text") + Node("y", "Neg", "x ^check");
  ASSERT_TRUE(Import(graph, Feed("x") + Fetch("y"))) << Errors();
  EXPECT_EQ(Run({{2}}), (Values{{-2}}));
}

TEST_F(ImportTest, SaysWhatToFeedInsteadOfStrings) {
  std::string graph = Placeholder("word", "DT_STRING") + Node("lower", "StringLower", "word") +
                      Node("id", "StringToHashBucketFast", "lower") + Node("y", "Neg", "id");
  EXPECT_THAT(Refusal(graph, Feed("word") + Fetch("y")),
              AllOf(HasSubstr("feed its result 'id:0' (DT_INT64)"), Not(HasSubstr("unsupported"))));
  EXPECT_TRUE(Import(graph, Feed("id") + Fetch("y")));
}

TEST_F(ImportTest, ShortValueListsRepeatAndSplatsStayUnexpanded) {
  std::string graph =
      Node("short", "Const", "",
           "value=tensor{dtype:DT_INT8,tensor_shape{dim{size:4}}int_val:[1,-2]}") +
      Node("huge", "Const", "",
           "value=tensor{dtype:DT_FLOAT,tensor_shape{dim{size:100000000000}}float_val:2}");
  ASSERT_TRUE(Import(graph, Fetch("short"))) << Errors();
  EXPECT_EQ(Run({}), (Values{{1, -2, -2, -2}}));
  ASSERT_TRUE(Import(graph, Fetch("huge"))) << Errors();
  EXPECT_EQ(Count(HLO_BROADCAST), 1);
}

TEST_F(ImportTest, TakesKnownSizesOutOfAPartlyKnownVector) {
  std::string graph = Placeholder("x") + Placeholder("n") + Node("size", "Size", "x") +
                      Node("both", "Pack", "n size") + Node("twice", "Add", "both both") +
                      Int("first", "[0]") + Int("second", "[1]") +
                      Node("data", "Gather", "twice first") +
                      Node("known", "Gather", "twice second") + Node("good", "Fill", "known n") +
                      Node("bad", "Fill", "data n");
  ASSERT_TRUE(Import(graph, Feed("x", "2") + Feed("n") + Fetch("good"))) << Errors();
  EXPECT_EQ(Run({{0, 0}, {7}}), (Values{{7, 7, 7, 7}}));
  EXPECT_THAT(Refusal(graph, Feed("x", "2") + Feed("n") + Fetch("bad")),
              AllOf(HasSubstr("node 'bad' (Fill)"), HasSubstr("depends on the data in 'n'")));
}

TEST_F(ImportTest, ImportsAVeryDeepGraph) {
  const int depth = 50000;
  std::string graph = Int("n0", "[1]") + Int("one", "1");
  for (int i = depth; i > 0; i--)
    graph += Node("n" + std::to_string(i), "Add", "one n" + std::to_string(i - 1));
  graph += Node("y", "Fill", "n" + std::to_string(depth) + " one");
  ASSERT_TRUE(Import(graph, Fetch("y"))) << Errors();
  EXPECT_EQ(imported_.results.at[0].shape.dims.at[0], depth + 1);
}

TEST_F(ImportTest, ListsFetchNodesSortedAndOnce) {
  TfInterface interface = Config(Fetch("b a:1 b:2"));
  EXPECT_STREQ(tf_fetch_nodes(arena_, &interface), "a,b");
}

// Its nodes are in an order that only the control edges put right.
std::string Counter() {
  return Node("after", "ReadVariableOp", "v ^add") +
         Node("add", "AssignAddVariableOp", "v x ^before") + Node("before", "ReadVariableOp", "v") +
         Node("v", "VarHandleOp", "", "dtype=type:DT_INT32") + Placeholder("x");
}

TEST_F(ImportTest, ControlEdgesOrderReadsAndWrites) {
  ASSERT_TRUE(Import(Counter(), Feed("x") + Fetch("before after") + Variable("v"))) << Errors();
  EXPECT_TRUE(imported_.arguments.at[1].is_written);
  EXPECT_EQ(Run({{3}, {10}}), (Values{{10}, {13}, {13}}));
}

TEST_F(ImportTest, ChecksWhetherVariablesAreAssigned) {
  EXPECT_THAT(Refusal(Counter(), Feed("x") + Fetch("after") + Variable("v", "readonly: true")),
              HasSubstr("it is readonly, but the graph assigns it"));
  EXPECT_THAT(Refusal(Counter(), Fetch("before") + Variable("v")), HasSubstr("`readonly: true`"));
  EXPECT_THAT(Refusal(Counter(), Fetch("before")), HasSubstr("the variable has no value"));
  EXPECT_THAT(Refusal(Counter(), Feed("x", "2") + Fetch("after") + Variable("v")),
              HasSubstr("the update must have its shape"));
}

TEST_F(ImportTest, AnUnsupportedOpOnAVariableIsNeverDropped) {
  std::string graph = Counter() + Node("update", "Mystery", "v") + Node("y", "Neg", "x ^update");
  EXPECT_THAT(Refusal(graph, Feed("x") + Fetch("y") + Variable("v", "readonly: true")),
              HasSubstr("Mystery"));
}

TEST_F(ImportTest, AnAutomaticVariableIsStateOnlyIfAssigned) {
  TfVariable variable = {};
  variable.node = "v";
  variable.mode = TF_AUTOMATIC;
  variable.value = hlo_literal_release_with(arena_, hlo_literal_new(HLO_S32, {}));
  hlo_literal_set_int(variable.value, 0, 40);
  TfInterface reads = Config(Fetch("before")), writes = Config(Feed("x") + Fetch("after"));
  reads.variables = writes.variables = {&variable, 1, 1};

  ASSERT_TRUE(Import(Counter(), reads)) << Errors();
  EXPECT_EQ(imported_.arguments.count, 0);
  EXPECT_EQ(Run({}), (Values{{40}}));

  ASSERT_TRUE(Import(Counter(), writes)) << Errors();
  EXPECT_EQ(imported_.arguments.at[1].kind, HLO_STATE);
  EXPECT_EQ(imported_.arguments.at[1].initial, variable.value);
  EXPECT_EQ(Run({{2}, {5}}), (Values{{7}, {7}}));

  variable.mode = TF_FROZEN;
  EXPECT_FALSE(Import(Counter(), writes));
  EXPECT_THAT(Errors(), HasSubstr("it is frozen, but the graph assigns it"));
}

TEST_F(ImportTest, AReferenceIsReadWhenItIsUsed) {
  std::string graph = Node("v", "VariableV2", "", "dtype=type:DT_INT32") +
                      Node("read", "Identity", "v") + Node("before", "Neg", "read") +
                      Int("five", "5") + Node("sub", "AssignSub", "v five ^before") +
                      Node("after", "Neg", "read ^sub");
  ASSERT_TRUE(Import(graph, Fetch("before after") + Variable("v"))) << Errors();
  EXPECT_EQ(Run({{7}}), (Values{{-7}, {-2}, {2}}));
}

TEST_F(ImportTest, ARandomOpKeepsACounter) {
  std::string graph =
      Int("shape", "[4]") + Node("y", "RandomUniform", "shape", "dtype=type:DT_FLOAT");
  ASSERT_TRUE(Import(graph, Fetch("y"))) << Errors();
  EXPECT_EQ(imported_.arguments.at[0].kind, HLO_STATE);
  EXPECT_EQ(Run({{0}})[1][0], 1);
  EXPECT_NE(Run({{0}})[0], Run({{1}})[0]);
}

TEST_F(ImportTest, LooksUpInDenseAndSparseTables) {
  for (int far : {9, 2000000000}) {
    std::string graph =
        Node("table", "HashTableV2") + Int("keys", "[" + std::to_string(far) + ",-3,4]") +
        Int("values", "[10,20,30]") + Node("fill", "LookupTableImportV2", "table keys values") +
        Placeholder("x") + Int("none", "-1") + Node("y", "LookupTableFindV2", "table x none");
    ASSERT_TRUE(Import(graph, Feed("x", "6") + Fetch("y"))) << Errors();
    EXPECT_EQ(Run({{4, far + 1.0, -3, far + 0.0, -4, 0}}), (Values{{30, -1, 20, 10, -1, -1}}));
  }
}

}  // namespace
