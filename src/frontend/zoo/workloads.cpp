#include "frontend/zoo/workloads.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontend/spell/statistics.h"
#include "frontend/zoo/layers.h"
#include "support/text.h"

namespace burnish::zoo {
namespace {

constexpr int64_t largest_value = int64_t{1} << 24;

using Settings = std::map<std::string, int64_t>;

int64_t setting(const Settings& settings, const std::string& key, int64_t otherwise) {
  return settings.contains(key) ? settings.at(key) : otherwise;
}

std::vector<int64_t> image_shape(const Settings& s) {
  return {setting(s, "batch", 1), s.at("in"), s.at("size"), s.at("size")};
}

Value conv2d(Layers& layers, const Settings& s, const InputSizes& given) {
  const int64_t kernel = s.at("kernel"), dilation = setting(s, "dilation", 1);
  const auto sliding = spell::Sliding::square(
      kernel, setting(s, "stride", 1), setting(s, "pad", (kernel - 1) * dilation / 2), dilation);
  return layers.conv(layers.input(image_shape(s), given), s.at("out"), sliding, Offset::none,
                     setting(s, "groups", 1));
}

Value matmul(Layers& layers, const Settings& s, const InputSizes& given) {
  return layers.product(layers.input({s.at("m"), s.at("k")}, given), s.at("n"));
}

spell::Sliding pool_sliding(const Settings& s) {
  return spell::Sliding::square(s.at("kernel"), setting(s, "stride", s.at("kernel")),
                                setting(s, "pad", 0));
}

Value maxpool2d(Layers& layers, const Settings& s, const InputSizes& given) {
  return layers.max_pool(layers.input(image_shape(s), given), pool_sliding(s));
}

Value avgpool2d(Layers& layers, const Settings& s, const InputSizes& given) {
  return layers.average_pool(layers.input(image_shape(s), given), pool_sliding(s));
}

Value softmax(Layers& layers, const Settings& s, const InputSizes& given) {
  return spell::softmax(layers.input({s.at("m"), s.at("n")}, given), {1});
}

struct Workload {
  std::string_view kind;
  std::string_view example;  // It sets just the keys that are required.
  std::string_view optional_keys;
  Value (*build)(Layers&, const Settings&, const InputSizes&);
};

constexpr std::array<Workload, 5> workloads{
    {{"conv2d", "size=56,in=64,out=64,kernel=3", "stride,pad,dilation,groups,batch", conv2d},
     {"matmul", "m=128,n=768,k=768", "", matmul},
     {"maxpool2d", "size=112,in=64,kernel=2", "stride,pad,batch", maxpool2d},
     {"avgpool2d", "size=112,in=64,kernel=2", "stride,pad,batch", avgpool2d},
     {"softmax", "m=128,n=1000", "", softmax}}};

std::string key_of(const std::string& item) { return item.substr(0, item.find('=')); }

Settings parse_settings(const Workload& workload, std::span<const std::string> items) {
  const auto refuse = [&](std::string cause) {
    return UserError(
        {.cause = std::move(cause),
         .cure = fmt::format("write it like op:{},{}", workload.kind, workload.example)});
  };
  std::vector<std::string> required = split(workload.example, ",");
  std::ranges::transform(required, required.begin(), key_of);
  std::vector<std::string> keys = split(workload.optional_keys, ",");
  keys.insert(keys.begin(), required.begin(), required.end());

  Settings settings;
  for (const std::string& item : items) {
    const std::string key = key_of(item);
    if (std::ranges::count(keys, key) == 0)
      throw refuse(fmt::format("{} takes {}, not {}", workload.kind, quote_all(keys), quote(key)));
    const auto value = parse_integer(item.substr(std::min(key.size() + 1, item.size())));
    const int64_t least = key == "pad" ? 0 : 1;
    if (!value || *value < least || *value > largest_value)
      throw refuse(
          fmt::format("{} needs a number from {} to {}", quote(key), least, largest_value));
    if (!settings.emplace(key, *value).second)
      throw refuse(fmt::format("{} is given twice", quote(key)));
  }
  std::erase_if(required, [&](const std::string& key) { return settings.contains(key); });
  if (!required.empty()) throw refuse(fmt::format("it lacks {}", quote_all(required)));
  return settings;
}

}  // namespace

Graph build_workload(std::string_view text, const InputSizes& given) {
  const std::vector<std::string> items = split(text, ", ");
  std::vector<std::string> kinds;
  for (const Workload& workload : workloads) {
    kinds.emplace_back(workload.kind);
    if (items.empty() || items[0] != workload.kind) continue;
    const Settings settings = parse_settings(workload, std::span(items).subspan(1));
    Graph graph;
    Layers layers(graph);
    graph.add_output("output", workload.build(layers, settings, given));
    return graph;
  }
  throw UserError({.cause = "there is no such workload",
                   .cure = fmt::format("there are {}", quote_all(kinds))});
}

}  // namespace burnish::zoo
