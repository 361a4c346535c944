// Where earlier records suggest that a search should start.
#pragma once

#include <span>
#include <vector>

#include "tune/records.h"
#include "tune/task.h"

namespace burnish {

// The few candidates that did best for this task, or for one of its description: on other hardware,
// say, or under an older version of their family. They are only guesses, to be measured again.
std::vector<int> find_seeds(const Task& task, std::span<const Record> earlier);

}  // namespace burnish
