#include "tune/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/hash.h"

namespace burnish {

Model::Model(Graph graph, const Target& target, PassObserver observer)
    : target_(target),
      observer_(std::move(observer)),
      placed_(place_model(std::move(graph), target, observer_)),
      plan_(plan_model(placed_, target, observer_)) {}

Plan Model::plan(const Layouts& layouts) const {
  if (layouts == uniform_layouts(sites())) return plan_;
  return plan_model(arrange(placed_, sites(), layouts, target_), target_, observer_);
}

std::vector<Task> Model::kernels_of(const Plan& plan) const {
  std::vector<Task> tasks = distinct_kernels(plan, target_);
  if (&plan == &plan_ || sites().sites.empty()) return tasks;
  for (Task& task : tasks) {
    if (task.planned.is_conversion) continue;
    const auto original =
        std::ranges::find(plan_.kernels, task.planned.group, &PlannedKernel::group);
    if (std::string base = key_of(original->kernel, target_); base != task.key)
      task.base = std::move(base);
  }
  return tasks;
}

const Sites& Model::sites() const {
  if (!sites_) sites_ = find_sites(placed_, target_);
  return *sites_;
}

const std::string& Model::key() const {
  if (!key_.empty()) return key_;
  std::string text;
  for (const PlannedKernel& planned : plan_.kernels) text += key_of(planned.kernel, target_);
  for (const Sites::Contact& contact : sites().contacts)
    text += fmt::format(" {}>{}", contact.source.value_or(-1), contact.result.value_or(-1));
  return key_ = hash_hex(text);
}

std::optional<ModelVerdict> Model::verdict_in(const Log& log) const {
  if (log.models.empty()) return std::nullopt;
  const std::map<std::string, ModelVerdict> verdicts = model_verdicts(log);
  const auto found = verdicts.find(key());
  return found == verdicts.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Layouts> Model::layouts_in(const Log& log) const {
  const std::optional<ModelVerdict> verdict = verdict_in(log);
  return verdict ? parse_layouts(verdict->layouts, sites()) : std::nullopt;
}

}  // namespace burnish
