// Turns a user's schedule function into data, by running it for every setting of its knobs.
//
// So nothing calls back into the user's code while a model is tuned, and a setting that cannot be
// lowered is refused where it was written. burnish_compiler.hpp says what each directive does.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ir/own_schedule.h"

namespace burnish::api {

class Tracer {
 public:
  struct Loop {
    uint64_t tracer;  // Its identity.
    int number;
  };
  using Loops = std::vector<Loop>;

  // Where a run stands among the values of a knob.
  struct Turn {
    size_t position;
    size_t count;
  };

  // The first knobs to be asked for take the `turns`, and the others their first values.
  Tracer(Stage stage, std::vector<Turn> turns);

  int64_t knob(const std::string& name, const std::vector<int64_t>& values);
  void skip() { is_skipped_ = true; }

  Loops axes() const { return first_loops(false); }
  Loops reduction_axes() const { return first_loops(true); }

  std::pair<Loop, Loop> split(Loop loop, int64_t size);
  Loop fuse(const Loops& loops);
  void reorder(const Loops& loops);
  void unroll(Loop loop);
  Loop vectorize(Loop loop, int64_t vectors);
  Loop parallel(const Loops& loops);
  void cache(const Buffer& operand, Loop loop);

  const std::map<std::string, int64_t>& knobs() const { return setting_.knobs; }
  // Those of the run after this one. None, after the last.
  std::optional<std::vector<Turn>> next_turns() const;
  // Nothing, if the setting was skipped.
  std::optional<OwnSchedule::Setting> finish() const;

 private:
  struct Facts {
    std::string name;
    bool reduces;
    double most_iterations;
    std::set<int> axes;    // That it is a part of.
    std::set<int> within;  // Its extent depends on these loops, so they must enclose it.
  };

  Loops first_loops(bool reduce) const;
  int number_of(Loop loop) const;
  // Of distinct loops that are still in `order`.
  std::vector<int> free_numbers(const Loops& loops) const;
  Loop add(Facts loop);
  void replace(const std::vector<int>& old, const std::vector<int>& with);
  std::pair<Facts, Facts> halves(int number, int64_t size, double least_size) const;

  std::vector<const Facts*> nest() const;
  void check_order(const std::vector<const Facts*>& nest) const;
  void check_totals(const std::vector<const Facts*>& nest) const;
  void check_cache(const OwnSchedule::Cache& cache, const std::vector<const Facts*>& nest) const;

  uint64_t identity_;
  Stage stage_;
  std::vector<Var> axes_;  // The stage's, and then its reduction's.
  std::vector<Turn> turns_;
  std::vector<Facts> loops_;     // By number.
  std::optional<Facts> vector_;  // All the lanes of all the vectors.
  OwnSchedule::Setting setting_;
  bool is_skipped_ = false;
};

// The tracer is shared, since a script may keep it for longer than the call.
using ScheduleFunction = std::function<void(const std::shared_ptr<Tracer>&)>;

std::shared_ptr<const OwnSchedule> trace_settings(const Stage& stage,
                                                  const ScheduleFunction& schedule);

}  // namespace burnish::api
