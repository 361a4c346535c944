// What the records of other kernels, and of other machines, say about a task.
//
// Kernels are neighbours if they start with the same operator and have as many axes. They are as
// far apart as the logarithms of their sizes are, summed.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tune/history.h"

namespace burnish {

// The few candidates that did best for this task or its nearest neighbours. They are only guesses,
// to be measured again.
std::vector<int> find_seeds(const Task& task, std::span<const Record> records);

// The trials of the task's nearest neighbour, as if they were of the closest candidates.
struct Lesson {
  std::string source;
  std::vector<Trial> trials;
};

std::optional<Lesson> find_lesson(const Task& task, std::span<const Record> records);

// What to compile a task with that has no record: the schedule closest to that of the nearest of
// `winners`. Nothing will measure it, so the neighbour must be near and must have gained clearly.
std::optional<int> borrow(const Task& task, std::span<const Record> winners);

}  // namespace burnish
