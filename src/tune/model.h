// A model whose layouts and schedules are still to be chosen.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "passes/arrange.h"
#include "passes/pipeline.h"
#include "tune/log/records.h"
#include "tune/task.h"

namespace burnish {

class Model {
 public:
  Model(Graph graph, const Target& target, PassObserver observer = nullptr);

  const Target& target() const { return target_; }
  const Graph& graph() const { return placed_.graph; }

  // In the default layouts, and in others.
  const Plan& plan() const { return plan_; }
  Plan plan(const Layouts& layouts) const;

  // The distinct kernels of either, each with its base.
  std::vector<Task> kernels_of(const Plan& plan) const;

  // These take a while the first time.
  const Sites& sites() const;
  const std::string& key() const;  // Hashes the keys of its kernels, and how they share sites.

  std::optional<ModelVerdict> verdict_in(const Log& log) const;
  // Those that the graph tuner has chosen, if it has.
  std::optional<Layouts> layouts_in(const Log& log) const;

 private:
  Target target_;
  PassObserver observer_;
  PlacedGraph placed_;
  Plan plan_;
  mutable std::optional<Sites> sites_;
  mutable std::string key_;
};

}  // namespace burnish
