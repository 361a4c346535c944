#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/subject.h"
#include "cli/tasks.h"
#include "driver/vta/quantize.h"
#include "runner/describe.h"
#include "runner/report.h"
#include "support/text.h"
#include "tune/log/log_file.h"

namespace burnish::cli {
namespace {

using Ports = std::vector<ModelSummary::Port>;

Json ports_json(const Ports& ports) {
  Json list = Json::array();
  for (const auto& [name, type] : ports) list.push_back({{"name", name}, {"type", type}});
  return list;
}

const char* place_of(const vta::Split::Kernel& kernel) {
  return kernel.is_offloaded ? "vta" : "host";
}

Json split_json(const vta::Split& split) {
  Json list = Json::array();
  for (const vta::Split::Kernel& kernel : split.kernels)
    list.push_back({{"name", kernel.name},
                    {"kernel", kernel.description},
                    {"runs_on", place_of(kernel)},
                    {"reason", kernel.reason.empty() ? Json() : Json(kernel.reason)}});
  return list;
}

void print_split(const vta::Split& split) {
  std::vector<Row> rows{{"runs on", "node", "kernel"}};
  for (const vta::Split::Kernel& kernel : split.kernels)
    rows.push_back({place_of(kernel), kernel.name,
                    kernel.description + (kernel.reason.empty() ? "" : ", as " + kernel.reason)});
  fmt::print("Split: {} of {} on the accelerator\n",
             std::ranges::count_if(split.kernels, &vta::Split::Kernel::is_offloaded),
             count_of(std::ssize(split.kernels), "kernel"));
  print_table("<<<", rows);
}

void inspect_model(const CompileOptions& options, Format format) {
  const Target target = Target::parse(options.target.value_or("llvm"), options.threads);
  ModelSummary model = summarize_model(options.source);
  vta::Split split;
  std::vector<Task>& tasks = split.tasks;
  try {
    if (!model.problem && target.vta)
      split = vta::split_model(options.source, target);
    else if (!model.problem)
      tasks = list_tasks(options.source, target);
  } catch (const UserError& error) {
    model.problem = error.what();
  }

  if (format == Format::json) {
    Json report{{"kind", "model"},
                {"format", model.format},
                {"inputs", ports_json(model.inputs)},
                {"outputs", ports_json(model.outputs)},
                {"operators", model.operators},
                {"unsupported", model.unsupported},
                {"problem", model.problem ? Json(*model.problem) : Json()},
                {"tasks", tasks_json(tasks)}};
    if (target.vta) report["split"] = split_json(split);
    print_json(report);
    return;
  }
  fmt::print("Model: {}\n", printable(model.format));
  print_ports("Inputs", ports_json(model.inputs));
  print_ports("Outputs", ports_json(model.outputs));
  std::vector<Row> rows;
  for (const auto& [name, count] : model.operators)
    rows.push_back({name, std::to_string(count),
                    std::ranges::count(model.unsupported, name) > 0 ? "unsupported" : ""});
  fmt::print("Operators:\n");
  print_table("<><", rows);
  if (!split.kernels.empty()) print_split(split);
  if (model.problem)
    fmt::print("It cannot be compiled: {}\n", printable_lines(*model.problem));
  else
    print_tasks(tasks);
}

void inspect_records(const Path& path, Format format) {
  const std::vector<RecordedTask> tasks = summarize_records(read_log(path));
  if (format == Format::json) {
    Json list = Json::array();
    for (const RecordedTask& task : tasks)
      list.push_back({{"name", task.any().task},
                      {"target", task.any().target},
                      {"trials", task.trials.size()},
                      {"failed", task.failed()},
                      {"best_gflops", task.winner ? Json(task.winner->gflops()) : Json()},
                      {"schedule", task.winner ? Json(to_string(task.winner->schedule)) : Json()}});
    print_json({{"kind", "records"}, {"tasks", list}});
    return;
  }

  fmt::print("Record log: {}\n", count_of(std::ssize(tasks), "task"));
  std::map<std::string, std::vector<Row>> by_target;
  for (const RecordedTask& task : tasks) {
    std::vector<Row>& rows = by_target[task.any().target];
    if (rows.empty()) rows.push_back({"trials", "failed", "GFLOPS", "kernel", "best schedule"});
    rows.push_back({std::to_string(task.trials.size()), std::to_string(task.failed()),
                    task.winner ? fmt::format("{:.1f}", task.winner->gflops()) : "-",
                    task.any().task,
                    task.winner ? to_string(task.winner->schedule) : "none is confirmed"});
  }
  for (const auto& [target, rows] : by_target) {
    fmt::print("Measured on {}:\n", printable(target));
    print_table(">>><<", rows);
  }
}

}  // namespace

void inspect_command(const Subject& subject, Format format) {
  std::optional<TempDir> folder;
  switch (kind_of(subject)) {
    case Kind::model: inspect_model(subject.compile, format); break;
    case Kind::library:
    case Kind::static_library: inspect_compiled(loadable(subject, folder), format); break;
    case Kind::records: inspect_records(subject.name(), format); break;
  }
}

}  // namespace burnish::cli
