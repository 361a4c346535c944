// The schedules that a user wrote for a kernel of one stage, as data. They hold for any sizes and
// any width of vector.
//
// Loops go by number: first the stage's axes, then its reduction's, and then those that steps make.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "ir/kernel.h"

namespace burnish {

struct OwnSchedule {
  struct Step {
    enum class Kind : uint8_t {
      split,      // Makes an outer loop, and an inner one of `size` iterations.
      fuse,       // Makes one loop.
      vectorize,  // Makes an outer loop. The `size` vectors cut from it go inside all other loops.
    };

    Kind kind;
    std::vector<int> loops;
    int64_t size = 0;
  };

  struct Cache {
    size_t operand;  // Among operands_of().
    int loop;
  };

  // What one value of each knob comes to.
  struct Setting {
    std::map<std::string, int64_t> knobs;
    std::vector<Step> steps;
    std::vector<int> shared;  // Outermost, and divided among the threads.
    std::vector<int> order;   // Of the others.
    std::vector<int> unrolled;
    std::vector<Cache> caches;
  };

  std::vector<Setting> settings;  // The default first.
  std::string digest;             // Of them all. It is part of the key of a kernel's records.
};

// Of the loads of a reduction, those that fusion cannot turn into numbers.
inline std::vector<Load> operands_of(std::vector<Load> loads) {
  std::erase_if(loads, [](const Load& read) { return read.indices.empty(); });
  return loads;
}

// Whether each index is a constant or one of the stage's axes, so that what some loops read is a
// box.
inline bool is_box(const Load& read, const Stage& stage) {
  std::vector<Var> axes = reduction_of(stage.writes)->axes;
  axes.insert(axes.end(), stage.axes.begin(), stage.axes.end());
  return std::ranges::all_of(read.indices, [&](const Index& index) {
    return index.is_constant() || std::ranges::count(axes, index.as_var()) > 0;
  });
}

}  // namespace burnish
