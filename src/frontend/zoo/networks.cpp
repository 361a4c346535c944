// MobileNet is the first version, at full width. The others are laid out as in torchvision.
#include "frontend/zoo/networks.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/spell/arithmetic.h"
#include "frontend/spell/axes.h"
#include "frontend/spell/resize.h"
#include "frontend/zoo/layers.h"
#include "ops/concat.h"
#include "ops/elementwise.h"
#include "support/text.h"

namespace burnish::zoo {
namespace {

using ops::relu;
using spell::Sliding;

constexpr int64_t classes = 1000;

Sliding same(int64_t size, int64_t stride = 1) { return Sliding::square(size, stride, size / 2); }
Sliding valid(int64_t size, int64_t stride = 1) { return Sliding::square(size, stride, 0); }

Sliding oblong(int64_t rows, int64_t columns) {
  return {{rows, columns}, {{1, 1}, {1, 1}}, {rows / 2, columns / 2}, {rows / 2, columns / 2}};
}

struct Step {
  int64_t channels;
  Sliding sliding;
};

// Convolutions, each with a batch norm and a ReLU.
Value chain(Layers& layers, Value x, const std::vector<Step>& steps) {
  for (const auto& [channels, sliding] : steps)
    x = relu(layers.conv(x, channels, sliding, Offset::batch_norm));
  return x;
}

Value classify(Layers& layers, Value x) { return layers.dense(layers.global_pool(x), classes); }

Value residual(Layers& layers, Value x, const std::vector<Step>& steps, const Step& last,
               int64_t stride) {
  // Every branch adds to the variance of the trunk, so each is kept small.
  constexpr double branch_gain = 0.25, projection_gain = 0.75;
  const Value branch = layers.conv(chain(layers, x, steps), last.channels, last.sliding,
                                   Offset::batch_norm, 1, branch_gain);
  if (stride != 1 || x.dim(1) != last.channels)
    x = layers.conv(x, last.channels, same(1, stride), Offset::batch_norm, 1, projection_gain);
  return relu(branch + x);
}

Value basic_block(Layers& layers, Value x, int64_t width, int64_t stride) {
  return residual(layers, x, {{width, same(3, stride)}}, {width, same(3)}, stride);
}

Value bottleneck(Layers& layers, Value x, int64_t width, int64_t stride) {
  return residual(layers, x, {{width, same(1)}, {width, same(3, stride)}}, {4 * width, same(1)},
                  stride);
}

Value resnet(Layers& layers, Value x, decltype(basic_block) block, std::array<int, 4> depths) {
  x = layers.max_pool(chain(layers, x, {{64, same(7, 2)}}), same(3, 2));
  for (size_t stage = 0; stage < depths.size(); ++stage)
    for (int i = 0; i < depths.at(stage); ++i)
      x = block(layers, x, int64_t{64} << stage, stage > 0 && i == 0 ? 2 : 1);
  return classify(layers, x);
}

Value resnet18(Layers& layers, Value x) { return resnet(layers, x, basic_block, {2, 2, 2, 2}); }
Value resnet50(Layers& layers, Value x) { return resnet(layers, x, bottleneck, {3, 4, 6, 3}); }

Value vgg16(Layers& layers, Value x) {
  for (const auto& [channels, depth] : {std::pair{64, 2}, {128, 2}, {256, 3}, {512, 3}, {512, 3}}) {
    for (int i = 0; i < depth; ++i) x = relu(layers.conv(x, channels, same(3), Offset::bias));
    x = layers.max_pool(x, valid(2, 2));
  }
  // The classifier takes 7 by 7 places, whatever the size of the image.
  for (const int axis : {2, 3}) x = spell::resize(x, {.axis = axis, .size = 7}, {});
  x = relu(layers.dense(spell::flatten(x, 1), 4096));
  return layers.dense(relu(layers.dense(x, 4096)), classes);
}

Value mobilenet(Layers& layers, Value x) {
  x = chain(layers, x, {{32, same(3, 2)}});
  for (const int64_t channels :
       {64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024}) {
    const int64_t depth = x.dim(1).constant(), stride = channels > depth && channels > 64 ? 2 : 1;
    x = relu(layers.conv(x, depth, same(3, stride), Offset::batch_norm, depth));
    x = chain(layers, x, {{channels, same(1)}});
  }
  return classify(layers, x);
}

Value squeezenet(Layers& layers, Value x) {
  const auto conv = [&](Value from, int64_t channels, const Sliding& sliding) {
    return relu(layers.conv(from, channels, sliding, Offset::bias));
  };
  x = conv(x, 64, valid(3, 2));
  for (const std::vector<int64_t>& stage :
       {std::vector<int64_t>{16, 16}, {32, 32}, {48, 48, 64, 64}}) {
    x = layers.max_pool(x, valid(3, 2), spell::Overhang::keep);
    for (const int64_t width : stage) {
      x = conv(x, width, same(1));
      x = ops::concat({conv(x, 4 * width, same(1)), conv(x, 4 * width, same(3))}, 1);
    }
  }
  return layers.global_pool(conv(x, classes, same(1)));
}

Value inception_v3(Layers& layers, Value x) {
  const auto branch = [&](const std::vector<Step>& steps) { return chain(layers, x, steps); };
  const auto averaged = [&](int64_t channels) {
    return chain(layers, layers.average_pool(x, same(3)), {{channels, same(1)}});
  };
  const auto halved = [&] { return layers.max_pool(x, valid(3, 2)); };
  const auto join = [&](const Values& branches) { x = ops::concat(branches, 1); };
  const Sliding one = same(1), three = same(3), row = oblong(1, 7), column = oblong(7, 1);

  x = branch({{32, valid(3, 2)}, {32, valid(3)}, {64, three}});
  x = chain(layers, halved(), {{80, one}, {192, valid(3)}});
  x = halved();
  for (const int64_t pooled : {32, 64, 64})
    join({branch({{64, one}}), branch({{48, one}, {64, same(5)}}),
          branch({{64, one}, {96, three}, {96, three}}), averaged(pooled)});
  join({branch({{384, valid(3, 2)}}), branch({{64, one}, {96, three}, {96, valid(3, 2)}}),
        halved()});
  for (const int64_t c : {128, 160, 160, 192})
    join({branch({{192, one}}), branch({{c, one}, {c, row}, {192, column}}),
          branch({{c, one}, {c, column}, {c, row}, {c, column}, {192, row}}), averaged(192)});
  join({branch({{192, one}, {320, valid(3, 2)}}),
        branch({{192, one}, {192, row}, {192, column}, {192, valid(3, 2)}}), halved()});
  for (int i = 0; i < 2; ++i) {
    Values branches{branch({{320, one}})};
    for (const Value stem : {branch({{384, one}}), branch({{448, one}, {384, three}})})
      for (const Sliding& sliding : {oblong(1, 3), oblong(3, 1)})
        branches.push_back(chain(layers, stem, {{384, sliding}}));
    branches.push_back(averaged(192));
    join(branches);
  }
  return classify(layers, x);
}

struct Network {
  std::string_view name;
  int64_t image_size;
  Value (*build)(Layers&, Value);
};

constexpr std::array<Network, 6> networks{{{"resnet18", 224, resnet18},
                                           {"resnet50", 224, resnet50},
                                           {"vgg16", 224, vgg16},
                                           {"mobilenet", 224, mobilenet},
                                           {"squeezenet1.1", 224, squeezenet},
                                           {"inception_v3", 299, inception_v3}}};

}  // namespace

Graph build_network(std::string_view name, const InputSizes& given) {
  std::vector<std::string> names;
  for (const auto& [candidate, size, build] : networks) {
    names.emplace_back(candidate);
    if (candidate != name) continue;
    Graph graph;
    Layers layers(graph);
    graph.add_output("output", build(layers, layers.input({1, 3, size, size}, given)));
    return graph;
  }
  throw UserError(
      {.cause = "the zoo has no such network", .cure = fmt::format("it has {}", quote_all(names))});
}

}  // namespace burnish::zoo
