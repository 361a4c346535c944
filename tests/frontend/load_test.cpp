// The ONNX front end is tested against ONNX Runtime, in tests/python.
#include "frontend/load.h"

#include <gmock/gmock.h>

#include "ir/print.h"
#include "ops/conv.h"
#include "ops/matmul.h"
#include "support/errors.h"

namespace burnish {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Pair;

std::string output_type(const Graph& graph) {
  return to_string(graph.type(graph.outputs().at(0).value));
}

// Of the convolutions and dense layers.
int64_t multiplications(const Graph& graph) {
  int64_t total = 0;
  for (const Node& node : graph.nodes()) {
    if (!node.as<ops::Conv>() && !node.as<ops::MatMul>()) continue;
    const TensorType &weights = graph.type(node.inputs[1]), &result = graph.type(node.output());
    total += result.size().constant() / result.dim(1).constant() * weights.size().constant();
  }
  return total;
}

TEST(InputShapes, ReadsNamesOfEveryKind) {
  EXPECT_THAT(parse_input_shapes(" a:0:[1, 3,-1] b/c.d : [] , in put[0]:[7]"),
              ElementsAre(Pair("a:0", ElementsAre(1, 3, -1)), Pair("b/c.d", ElementsAre()),
                          Pair("in put[0]", ElementsAre(7))));
}

TEST(InputShapes, RefusesWhatIsMalformed) {
  for (const auto& [text, cause] :
       std::map<std::string, std::string>{{"", "not a name and a shape"},
                                          {"data", "not a name and a shape"},
                                          {"data:[1,3", "not a name and a shape"},
                                          {"[1,3]", "not a name and a shape"},
                                          {"data:[1] more", "'more'"},
                                          {":[1]", "no name"},
                                          {"data:[1,,3]", "'' is not a size"},
                                          {"data:[1,n]", "'n' is not a size"},
                                          {"data:[99999999999999999999]", "is not a size"},
                                          {"a:[1] a:[2]", "two shapes"}}) {
    const std::string flag = text;
    EXPECT_THAT([&] { parse_input_shapes(flag); }, Refuses("--input-shapes", cause)) << text;
  }
}

// The figures are torchvision's and, for MobileNet, its paper's.
TEST(Zoo, NetworksDoThePublishedAmountOfWork) {
  for (const auto& [name, billions] : std::map<std::string, double>{{"resnet18", 1.814},
                                                                    {"resnet50", 4.089},
                                                                    {"vgg16", 15.470},
                                                                    {"mobilenet", 0.569},
                                                                    {"squeezenet1.1", 0.349},
                                                                    {"inception_v3", 5.713}}) {
    const Graph graph = load_model({"zoo:" + name});
    verify(graph);
    EXPECT_EQ(output_type(graph), "float32" + to_string(Shape{1, 1000})) << name;
    EXPECT_NEAR(static_cast<double>(multiplications(graph)) / 1e9, billions, 0.0005) << name;
  }
}

TEST(Zoo, ASizeOfZeroOrLessIsDynamic) {
  const Graph graph =
      load_model({.model = "zoo:squeezenet1.1", .input_shapes = {{"data", {0, 3, -1, 96}}}});
  ASSERT_EQ(graph.symbols().size(), 2);
  EXPECT_EQ(Index(graph.symbols()[0]).typical(), 1);
  EXPECT_EQ(Index(graph.symbols()[1]).typical(), 224);
  EXPECT_EQ(output_type(graph), "float32" + to_string(Shape{graph.symbols()[0], 1000}));
}

TEST(Zoo, RefusesShapesThatCannotWork) {
  const auto loading = [](const std::vector<int64_t>& shape) {
    return [=] { load_model({.model = "zoo:squeezenet1.1", .input_shapes = {{"data", shape}}}); };
  };
  EXPECT_THAT(loading({3, 224, 224}), Refuses("zoo:squeezenet1.1", "4 dimensions"));
  EXPECT_THAT(loading({1, -1, 224, 224}), Refuses("channels", "--input-shapes"));
  EXPECT_THAT(loading({1, 3, 2, 2}), Refuses("does not fit"));
}

TEST(Workloads, AConvolutionKeepsItsSizeUnlessToldOtherwise) {
  EXPECT_EQ(output_type(load_model({"op:conv2d,size=56,in=64,out=32,kernel=3,dilation=2"})),
            "float32" + to_string(Shape{1, 32, 56, 56}));
  EXPECT_EQ(
      output_type(load_model({"op:conv2d,size=9,in=3,out=8,kernel=3,stride=2,pad=0,batch=2"})),
      "float32" + to_string(Shape{2, 8, 4, 4}));
}

TEST(Workloads, RefusesBadSettings) {
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"op:", "'conv2d', 'matmul'"},
           {"op:conv", "no such workload"},
           {"op:matmul,m=1", "lacks 'n' and 'k'"},
           {"op:matmul,m=1,n=1,k=1,q=1", "not 'q'"},
           {"op:matmul,m=1,n=1,k", "'k' needs a number"},
           {"op:matmul,m=0,n=1,k=1", "'m' needs a number from 1"},
           {"op:matmul,m=1,m=1", "twice"},
           {"op:matmul,m=1,n=9999999,k=9999999", "too many"},
           {"op:conv2d,size=8,in=6,out=4,kernel=1,groups=4", "6 channels"},
           {"op:conv2d,size=8,in=4,out=6,kernel=1,groups=4", "4 groups"}}) {
    const std::string model = text;
    EXPECT_THAT([&] { load_model({model}); }, Refuses(model, cause));
  }
}

TEST(Summary, CountsTheOperatorsOfABuiltInModel) {
  const ModelSummary summary = summarize_model({"zoo:resnet18"});
  EXPECT_EQ(summary.format, "zoo");
  EXPECT_EQ(summary.inputs.at(0).name, "data");
  EXPECT_THAT(summary.operators, Contains(Pair("conv", 20)));
}

}  // namespace
}  // namespace burnish
