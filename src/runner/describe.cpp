#include "runner/describe.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "runtime/library.h"
#include "runtime/package.h"
#include "support/dtype.h"

namespace burnish::cli {
namespace {

Json describe(const abi::Module& module) {
  const auto port = [](const abi::Tensor& tensor, const std::string& shape) {
    return Json{{"name", tensor.name},
                {"type", std::string(to_string(static_cast<DType>(tensor.dtype))) + shape}};
  };
  Json inputs = Json::array(), outputs = Json::array(), steps = Json::array();
  for (const abi::Tensor& input : inputs_of(module))
    inputs.push_back(port(input, format_input_shape(module, input)));
  for (const abi::Tensor& output : outputs_of(module))
    outputs.push_back(port(output, format_output_shape(output)));
  for (const abi::Step& step : steps_of(module)) steps.push_back(step_json(step));
  return {{"kind", "library"},
          {"abi_version", module.version},
          {"target", module.target},
          {"features", split(module.features, ",")},
          {"weights_bytes", module.weights_bytes},
          {"inputs", inputs},
          {"outputs", outputs},
          {"steps", steps}};
}

// Another machine's library cannot be loaded here, but its graph says the same.
Json describe(const Package& package, const Path& path) {
  const Json graph = Json::parse(package.graph());
  if (platform_of(graph.at("triple").get<std::string>()) == this_platform) {
    const Library library(package.library(), name_of(path) + ": " + package.library_name());
    return describe(library.description());
  }
  Json description{{"kind", "library"}};
  for (const char* key :
       {"abi_version", "target", "features", "weights_bytes", "inputs", "outputs", "steps"})
    description[key] = graph.at(key);
  return description;
}

void print_description(const Json& description) {
  fmt::print("Library: ABI version {}\n", description.at("abi_version").get<int64_t>());
  const auto features = description.at("features").get<std::vector<std::string>>();
  print_table("<<", {{"target", description.at("target").get<std::string>()},
                     {"needs", fmt::format("{}", fmt::join(features, ","))},
                     {"weights", format_bytes(description.at("weights_bytes"))}});
  print_ports("Inputs", description.at("inputs"));
  print_ports("Outputs", description.at("outputs"));
  std::vector<Row> rows{{"node", "kernel", "schedule"}};
  for (const Json& step : description.at("steps"))
    rows.push_back({step.at("name"), step.at("kernel"), step.at("schedule")});
  fmt::print("Steps:\n");
  print_table("<<<", rows);
}

}  // namespace

void print_ports(std::string_view title, const Json& ports) {
  std::vector<Row> rows;
  for (const Json& port : ports)
    rows.push_back({port.at("name").get<std::string>(), port.at("type").get<std::string>()});
  fmt::print("{}:{}\n", title, rows.empty() ? " none" : "");
  print_table("<<", rows);
}

void inspect_compiled(const Path& path, Format format) {
  try {
    const Json description =
        is_package(path) ? describe(Package(path), path) : describe(Library(path).description());
    format == Format::json ? print_json(description) : print_description(description);
  } catch (const Json::exception&) {
    throw UserError({.where = name_of(path),
                     .cause = fmt::format("its {} is damaged", package_graph_name),
                     .cure = "copy or compile it again"});
  }
}

}  // namespace burnish::cli
