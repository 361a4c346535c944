// The four token queues, for whatever follows a program through them.
#pragma once

#include <array>
#include <deque>
#include <optional>

#include "runtime/vta/isa.h"

namespace burnish::vta {

// A token carries a `Payload` from the instruction that pushed it to the one that pops it.
template <class Payload>
class TokenQueues {
 public:
  // A module whose token the instruction lacks, if there is one.
  std::optional<Module> lacking(const Instruction& instruction) const {
    const int module = static_cast<int>(instruction.module());
    if (instruction.tokens.pop_prev && from_prev_[module].empty()) return all_modules[module - 1];
    if (instruction.tokens.pop_next && from_next_[module].empty()) return all_modules[module + 1];
    return std::nullopt;
  }

  void pop(const Instruction& instruction, const auto& receive) {
    const auto take = [&](std::deque<Payload>& queue) {
      receive(queue.front());
      queue.pop_front();
    };
    const int module = static_cast<int>(instruction.module());
    if (instruction.tokens.pop_prev) take(from_prev_[module]);
    if (instruction.tokens.pop_next) take(from_next_[module]);
  }

  void push(const Instruction& instruction, const Payload& payload) {
    const int module = static_cast<int>(instruction.module());
    if (instruction.tokens.push_prev) from_next_[module - 1].push_back(payload);
    if (instruction.tokens.push_next) from_prev_[module + 1].push_back(payload);
  }

 private:
  // By the module that pops.
  std::array<std::deque<Payload>, all_modules.size()> from_prev_;
  std::array<std::deque<Payload>, all_modules.size()> from_next_;
};

}  // namespace burnish::vta
