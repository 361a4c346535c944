#include "tune/log/page.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "support/text.h"
#include "tune/log/chart.h"
#include "tune/log/timeline.h"

namespace burnish {
namespace {

constexpr std::string_view head = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --after: #1f77b4; --before: #9aa3ab; --bad: #d6453d; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem; }
body, td { overflow-wrap: anywhere; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid #8884; }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums; }
small { display: block; opacity: .7; }
.bars { width: 30%; }
.bars div { height: .55rem; margin: 2px 0; background: var(--before); }
.bars div + div { background: var(--after); }
.curves { display: grid; grid-template-columns: repeat(auto-fill, minmax(18rem, 1fr)); gap: 1.2rem; }
figure { margin: 0; }
svg { max-width: 100%; font-size: 11px; fill: currentColor; }
polyline { fill: none; stroke-width: 2; }
.grid { stroke: #8884; stroke-width: 1; }
.roof { stroke: currentColor; }
.best { stroke: var(--after); }
.trial { fill: var(--before); }
.kernel { fill: var(--after); opacity: .7; }
.failure { fill: var(--bad); }
.load { fill: #e0a030; }
.compute { fill: var(--after); }
.store { fill: #3f9d5a; }
</style>
)";

using Tasks = std::vector<RecordedTask>;

double after_ms(const RecordedTask& task) {
  return task.winner ? static_cast<double>(task.uses) * task.winner->ms : 0;
}

// As much as after, where the default failed.
double before_ms(const RecordedTask& task) {
  if (!task.winner) return 0;
  return static_cast<double>(task.uses) * task.winner->untuned_ms().value_or(task.winner->ms);
}

std::string name_of(const RecordedTask& task) {
  const Record& record = task.any();
  return fmt::format("{}<small>{}{}</small>", to_html(record.task), to_html(record.layer),
                     record.base.empty() ? "" : ", in other layouts");
}

std::string summary_of(const Tasks& tasks, const std::vector<ModelVerdict>& models) {
  int64_t trials = 0, failed = 0;
  double before = 0, after = 0;
  for (const RecordedTask& task : tasks) {
    trials += std::ssize(task.trials);
    failed += task.failed();
    before += before_ms(task);
    after += after_ms(task);
  }
  std::string html = fmt::format("<p>{} of {}, of which {} failed.", count_of(trials, "trial"),
                                 count_of(std::ssize(tasks), "kernel"), failed);
  if (after > 0)
    html += fmt::format(" Timed one by one, the kernels take {:.4g} ms, against {:.4g} ms untuned.",
                        after, before);
  for (const ModelVerdict& model : models)
    if (model.ms && model.default_ms)
      html += fmt::format(" The whole model takes <b>{:.4g} ms</b>, against {:.4g} ms untuned.",
                          *model.ms, *model.default_ms);
  return html + "</p>\n";
}

std::string times_of(const Tasks& tasks) {
  double longest = 0;
  for (const RecordedTask& task : tasks)
    longest = std::max({longest, before_ms(task), after_ms(task)});
  std::string rows;
  for (const RecordedTask& task : tasks) {
    if (after_ms(task) == 0) continue;
    rows += fmt::format(
        R"(<tr><td>{}<td class="number">{}<td class="number">{:.4f}<td class="number">{:.4f})"
        R"(<td class="bars"><div style="width:{:.1f}%"></div><div style="width:{:.1f}%"></div>)"
        "\n",
        name_of(task), task.uses, before_ms(task), after_ms(task), 100 * before_ms(task) / longest,
        100 * after_ms(task) / longest);
  }
  if (rows.empty()) return "<p>No kernel has a result yet.</p>\n";
  return R"(<table class="times"><tr><th>Kernel<th class="number">Uses<th class="number">Before, ms)"
         R"(<th class="number">After, ms<th>)" +
         rows + "</table>\n";
}

std::string roofline_of(const Tasks& tasks) {
  Roofline roof{0, 0};
  double total_ms = 0;
  std::vector<const RecordedTask*> shown;
  std::vector<double> xs, ys;
  for (const RecordedTask& task : tasks) {
    if (after_ms(task) == 0 || task.winner->bytes <= 0 || task.winner->flops <= 0) continue;
    const Record& winner = *task.winner;
    if (winner.roofline && winner.roofline->gflops > roof.gflops) roof = *winner.roofline;
    total_ms += after_ms(task);
    shown.push_back(&task);
    xs.push_back(static_cast<double>(winner.flops) / static_cast<double>(winner.bytes));
    ys.push_back(winner.gflops());
  }
  if (roof.gflops == 0) return "<p>The log has no measure of the machine yet.</p>\n";

  const double knee = roof.gflops / roof.gigabytes_per_second;
  const double least_x = std::min(std::ranges::min(xs), knee) / 3,
               most_x = std::max(std::ranges::max(xs), knee) * 3;
  Chart chart(720, 380, {"FLOP for each byte of inputs and outputs", least_x, most_x, true},
              {"GFLOPS", std::min(std::ranges::min(ys) / 2, least_x * roof.gigabytes_per_second),
               std::max(std::ranges::max(ys), roof.gflops) * 2, true});
  chart.line({{{least_x, least_x * roof.gigabytes_per_second},
               {knee, roof.gflops},
               {most_x, roof.gflops}}},
             "roof");
  for (size_t i = 0; i < shown.size(); ++i)
    chart.dot(
        {xs[i], ys[i]}, 3 + 12 * std::sqrt(after_ms(*shown[i]) / total_ms), "kernel",
        fmt::format("{} ({}): {:.1f} GFLOPS", shown[i]->any().task, shown[i]->any().layer, ys[i]));
  if (!shown.front()->winner->timeline.empty())
    return chart.svg("Roofline") +
           fmt::format(
               "<p>The roof is the accelerator's {:.1f} GOPS and {:.1f} GB/s from DRAM. A "
               "larger dot takes more of the time.</p>\n",
               roof.gflops, roof.gigabytes_per_second);
  return chart.svg("Roofline") +
         fmt::format(
             "<p>The roof is {:.0f} GFLOPS and {:.1f} GB/s from memory, as measured. A larger "
             "dot takes more of the time. One can lie above the roof if its data stays in a "
             "cache, or if Winograd's algorithm saves multiplications.</p>\n",
             roof.gflops, roof.gigabytes_per_second);
}

// Of the kernels that were simulated.
std::string timelines_of(const Tasks& tasks) {
  std::string figures;
  for (const RecordedTask& task : tasks)
    if (task.winner && !task.winner->timeline.empty())
      figures += fmt::format("<figure><figcaption>{}</figcaption>{}</figure>\n", name_of(task),
                             draw_timeline(task.winner->timeline, task.winner->ms));
  if (figures.empty()) return "";
  return "<h2>Timelines</h2>\n<p>How busy each module is under the best schedule.</p>\n" + figures;
}

std::string curve_of(const RecordedTask& task) {
  std::vector<Chart::Point> trials, best;
  for (const Record& trial : task.trials) {
    const auto x = static_cast<double>(trials.size() + 1);
    trials.push_back({x, trial.failure ? 0 : trial.gflops()});
    if (!best.empty() && trials.back().y <= best.back().y) continue;
    if (!best.empty()) best.push_back({x, best.back().y});
    best.push_back(trials.back());
  }
  best.push_back({trials.back().x, best.back().y});
  Chart chart(340, 190, {"trial", 0, std::max(trials.back().x, 4.0)},
              {"GFLOPS", 0, best.back().y > 0 ? 1.1 * best.back().y : 1});
  for (size_t i = 0; i < trials.size(); ++i)
    chart.dot(trials[i], 2, task.trials[i].failure ? "failure" : "trial");
  chart.line(best, "best");
  return fmt::format("<figure><figcaption>{}</figcaption>{}<small>{}</small></figure>\n",
                     name_of(task), chart.svg("The trials of " + task.any().task),
                     task.winner ? to_html(to_string(task.winner->schedule)) : "No valid result");
}

std::string failures_of(const Tasks& tasks) {
  std::string rows;
  std::map<Cause, int64_t> counts;
  for (const RecordedTask& task : tasks) {
    for (const Record& trial : task.trials) {
      if (!trial.failure) continue;
      ++counts[trial.failure->cause()];
      rows += fmt::format("<tr><td>{}<td>{}<td>{}<td>{}\n", name_of(task),
                          to_html(to_string(trial.schedule)), to_string(trial.failure->cause()),
                          to_html(trial.failure->what()));
    }
  }
  if (rows.empty()) return "<p>None.</p>\n";
  return fmt::format(
      R"(<p>{}.</p><table class="failures"><tr><th>Kernel<th>Schedule<th>Cause<th>Detail{}</table>)",
      to_string(counts), rows);
}

}  // namespace

std::string to_page(const Log& log, std::string_view title) {
  std::map<std::string, Tasks> by_hardware;
  for (RecordedTask& task : summarize_records(log))
    by_hardware[task.any().hardware].push_back(std::move(task));

  std::string html =
      fmt::format("{0}<title>{1}</title>\n<h1>Tuning report: {1}</h1>\n", head, to_html(title));
  if (by_hardware.empty()) html += "<p>The log has no trials.</p>\n";
  for (auto& [hardware, tasks] : by_hardware) {
    std::ranges::stable_sort(tasks, std::greater(), before_ms);
    std::vector<ModelVerdict> models;
    for (const auto& [key, verdict] : model_verdicts(log))
      if (verdict.hardware == hardware) models.push_back(verdict);
    html += fmt::format("<section><p>Measured on <code>{}</code></p>\n",
                        to_html(tasks[0].any().target));
    html += summary_of(tasks, models);
    html += "<h2>Time by kernel</h2>\n" + times_of(tasks);
    html += "<h2>Roofline</h2>\n" + roofline_of(tasks);
    html += timelines_of(tasks);
    html += "<h2>Progress</h2>\n<div class=\"curves\">\n";
    for (const RecordedTask& task : tasks) html += curve_of(task);
    html += "</div>\n<h2>Failures</h2>\n" + failures_of(tasks) + "</section>\n";
  }
  return html + "</html>\n";
}

}  // namespace burnish
