#include "frontend/onnx/guesses.h"

#include <algorithm>

#include "frontend/onnx/call.h"

namespace burnish::onnx {
namespace {

constexpr int most_attempts = 16;

}  // namespace

bool Guesses::takes(const ModelGraph& arm) {
  if (std::ranges::count(asked_, &arm) == 0) asked_.push_back(&arm);
  return !avoided_.contains(&arm);
}

void Guesses::search(const std::function<void()>& work) {
  const size_t start = asked_.size();
  const std::set<const ModelGraph*> avoided_at_start = avoided_;
  std::exception_ptr first;
  for (int attempt = 0; attempt < most_attempts; ++attempt) {
    try {
      work();
      return;
    } catch (const UserError& error) {
      if (!first) first = std::current_exception();
      const bool goes_on = is_invalid(error) && change_last_since(start);
      asked_.resize(start);
      if (!goes_on) break;
    }
  }
  avoided_ = avoided_at_start;
  std::rethrow_exception(first);
}

// Counts in binary, with the latest guess as the lowest digit.
bool Guesses::change_last_since(size_t start) {
  for (size_t i = asked_.size(); i > start; --i) {
    if (avoided_.insert(asked_[i - 1]).second) return true;
    avoided_.erase(asked_[i - 1]);
  }
  return false;
}

}  // namespace burnish::onnx
