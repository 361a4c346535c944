#include "api/tracer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "api/element.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace burnish::api {
namespace {

using Kind = OwnSchedule::Step::Kind;

// Of float32, on the CPUs that we know.
constexpr int64_t fewest_lanes = 4, most_lanes = 16;

UserError refusal(std::string cause, std::string cure) {
  return UserError({.cause = std::move(cause), .cure = std::move(cure)});
}

std::string spell_out(const OwnSchedule::Setting& setting) {
  std::string text =
      fmt::format("{} {} {} {}", setting.knobs, setting.shared, setting.order, setting.unrolled);
  for (const auto& [kind, loops, size] : setting.steps)
    text += fmt::format(" step {} {} {}", static_cast<int>(kind), loops, size);
  for (const auto& [operand, loop] : setting.caches)
    text += fmt::format(" cache {} {}", operand, loop);
  return text + "\n";
}

}  // namespace

Tracer::Tracer(Stage stage, std::vector<Turn> turns)
    : stage_(std::move(stage)), axes_(stage_.axes), turns_(std::move(turns)) {
  static std::atomic<uint64_t> tracers = 0;
  identity_ = ++tracers;
  if (const auto reduction = reduction_of(stage_.writes))
    axes_.insert(axes_.end(), reduction->axes.begin(), reduction->axes.end());
  for (int number = 0; number < std::ssize(axes_); ++number) {
    const Var& axis = axes_[number];
    loops_.push_back({axis.name(),
                      number >= std::ssize(stage_.axes),
                      static_cast<double>(axis.extent().bounds().high),
                      {number}});
    setting_.order.push_back(number);
  }
}

int64_t Tracer::knob(const std::string& name, const std::vector<int64_t>& values) {
  require_identifier(name);
  if (values.empty() || std::set(values.begin(), values.end()).size() < values.size())
    throw refusal(fmt::format("the knob {} has no values, or one of them twice", quote(name)),
                  "list each value once");
  if (setting_.knobs.contains(name))
    throw refusal(fmt::format("there are two knobs {}", quote(name)),
                  "keep the value of the first");
  const size_t number = setting_.knobs.size();
  if (number == turns_.size()) turns_.push_back({0, values.size()});
  if (turns_[number].count != values.size())
    throw refusal(fmt::format("the values of the knob {} changed between two calls", quote(name)),
                  "let them depend on nothing but the earlier knobs");
  return setting_.knobs[name] = values[turns_[number].position];
}

std::optional<std::vector<Tracer::Turn>> Tracer::next_turns() const {
  std::vector<Turn> turns = turns_;
  turns.resize(setting_.knobs.size());
  while (!turns.empty() && ++turns.back().position == turns.back().count) turns.pop_back();
  return turns.empty() ? std::nullopt : std::optional(turns);
}

Tracer::Loops Tracer::first_loops(bool reduce) const {
  Loops loops;
  for (int number = 0; number < std::ssize(axes_); ++number)
    if (loops_[number].reduces == reduce) loops.push_back({identity_, number});
  return loops;
}

int Tracer::number_of(Loop loop) const {
  if (loop.tracer != identity_)
    throw refusal("a loop is from another call of a schedule",
                  "take the loops from this call's axes");
  return loop.number;
}

std::vector<int> Tracer::free_numbers(const Loops& loops) const {
  if (loops.empty()) throw refusal("a directive names no loop", "give it one or more");
  std::vector<int> numbers;
  for (const Loop loop : loops) {
    const int number = number_of(loop);
    const std::string& name = loops_[number].name;
    if (std::ranges::count(numbers, number) > 0)
      throw refusal(fmt::format("a directive names the loop {} twice", name), "name it once");
    if (std::ranges::count(setting_.order, number) == 0)
      throw refusal(
          fmt::format("the loop {} is already split, fused, vectorised or parallel", name),
          "use the loops that were made of it, and leave a parallel one where it is");
    numbers.push_back(number);
  }
  return numbers;
}

Tracer::Loop Tracer::add(Facts loop) {
  constexpr size_t most_loops = 64;
  if (loops_.size() == most_loops)
    throw refusal(fmt::format("it makes over {} loops", most_loops), "split and fuse less");
  loops_.push_back(std::move(loop));
  return {identity_, static_cast<int>(loops_.size()) - 1};
}

// The new loops take the place of the outermost old one.
void Tracer::replace(const std::vector<int>& old, const std::vector<int>& with) {
  const auto is_old = [&](int number) { return std::ranges::count(old, number) > 0; };
  if (const auto found = std::ranges::find_if(setting_.unrolled, is_old);
      found != setting_.unrolled.end())
    throw refusal(fmt::format("the loop {} is already unrolled", loops_[*found].name),
                  "unroll last");
  std::vector<int>& order = setting_.order;
  order.insert(std::ranges::find_if(order, is_old), with.begin(), with.end());
  std::erase_if(order, is_old);
  const auto update = [&](Facts& loop) {
    if (std::erase_if(loop.within, is_old) > 0) loop.within.insert(with.begin(), with.end());
  };
  std::ranges::for_each(loops_, update);
  if (vector_) update(*vector_);
}

// The outer half is to be the next loop. A piece has from `least_size` to `size` iterations.
std::pair<Tracer::Facts, Tracer::Facts> Tracer::halves(int number, int64_t size,
                                                       double least_size) const {
  Facts outer = loops_[number], inner = outer;
  outer.name += ".outer";
  outer.most_iterations = std::ceil(outer.most_iterations / least_size);
  inner.name += ".inner";
  inner.most_iterations = static_cast<double>(size);
  inner.within.insert(static_cast<int>(loops_.size()));
  return {outer, inner};
}

std::pair<Tracer::Loop, Tracer::Loop> Tracer::split(Loop loop, int64_t size) {
  const int number = free_numbers({loop})[0];
  if (size < 1) throw refusal(fmt::format("a loop is split by {}", size), "give a positive size");
  auto [outer, inner] = halves(number, size, static_cast<double>(size));
  inner.most_iterations = std::min(inner.most_iterations, loops_[number].most_iterations);
  const Loop first = add(outer), second = add(inner);
  replace({number}, {first.number, second.number});
  setting_.steps.push_back({Kind::split, {number}, size});
  return {first, second};
}

Tracer::Loop Tracer::fuse(const Loops& loops) {
  const std::vector<int> numbers = free_numbers(loops);
  Facts fused{.reduces = loops_[numbers[0]].reduces, .most_iterations = 1};
  for (const int number : numbers) {
    const Facts& part = loops_[number];
    if (part.reduces != fused.reduces)
      throw refusal("it fuses a loop of the reduction with one that is not",
                    "fuse each kind apart");
    fused.name += (fused.name.empty() ? "" : "*") + part.name;
    fused.most_iterations *= part.most_iterations;
    fused.axes.insert(part.axes.begin(), part.axes.end());
    fused.within.insert(part.within.begin(), part.within.end());
  }
  if (std::ranges::any_of(numbers, [&](int number) { return fused.within.contains(number); }))
    throw refusal("it fuses both halves of a split", "leave the split out");
  const Loop result = add(fused);
  replace(numbers, {result.number});
  setting_.steps.push_back({Kind::fuse, numbers});
  return result;
}

void Tracer::reorder(const Loops& loops) {
  const std::vector<int> numbers = free_numbers(loops);
  auto next = numbers.begin();
  for (int& number : setting_.order)
    if (std::ranges::count(numbers, number) > 0) number = *next++;
}

void Tracer::unroll(Loop loop) {
  const int number = free_numbers({loop})[0];
  if (std::ranges::count(setting_.unrolled, number) == 0) setting_.unrolled.push_back(number);
}

Tracer::Loop Tracer::vectorize(Loop loop, int64_t vectors) {
  constexpr int64_t most_vectors = 16;
  const int number = free_numbers({loop})[0];
  if (vector_) throw refusal("it vectorises two loops", "choose one, or fuse them first");
  if (std::ranges::any_of(setting_.order,
                          [&](int other) { return loops_[other].within.contains(number); }))
    throw refusal(
        fmt::format("it vectorises {}, which must lie outside its inner half", loops_[number].name),
        "vectorise first, and split the loop that is left");
  if (vectors < 1 || vectors > most_vectors ||
      (loops_[number].reduces && !std::has_single_bit(static_cast<uint64_t>(vectors))))
    throw refusal(
        fmt::format("it asks for {} vectors", vectors),
        fmt::format("take from 1 to {}, and for a reduction a power of two", most_vectors));
  const auto [outer, inner] =
      halves(number, vectors * most_lanes, static_cast<double>(vectors * fewest_lanes));
  const Loop result = add(outer);
  replace({number}, {result.number});
  vector_ = inner;
  vector_->name = loops_[number].name + ".vector";
  setting_.steps.push_back({Kind::vectorize, {number}, vectors});
  return result;
}

Tracer::Loop Tracer::parallel(const Loops& loops) {
  const std::vector<int> numbers = free_numbers(loops);
  if (!setting_.shared.empty())
    throw refusal("it has two parallel directives", "name all the loops in one");
  for (const int number : numbers) {
    const Facts& loop = loops_[number];
    if (loop.reduces || !loop.within.empty() || std::ranges::count(setting_.unrolled, number) > 0)
      throw refusal(fmt::format("the loop {} cannot be parallel", loop.name),
                    "choose none that reduces, is unrolled, or is the inner half of a split");
  }
  for (const int number : numbers) std::erase(setting_.order, number);
  setting_.shared = numbers;
  return loops.back();
}

void Tracer::cache(const Buffer& operand, Loop loop) {
  const std::shared_ptr<const Reduction> reduction = reduction_of(stage_.writes);
  const std::vector<Load> operands =
      operands_of(loads_in(reduction ? reduction->sources : Exprs()));
  const auto found = std::ranges::find(operands, operand, &Load::buffer);
  bool is_plain =
      std::ranges::count(operands, operand, &Load::buffer) == 1 && is_box(*found, stage_);
  // What is read only under a condition may not exist without it.
  if (is_plain)
    for_each_node(reduction->sources, [&](const Expr& x) {
      is_plain = is_plain && !(x.as<Apply>() && x.as<Apply>()->fn == Fn::guard);
    });
  if (!is_plain)
    throw refusal(
        fmt::format("{} cannot be cached", quote(operand.name())),
        "cache what the reduction reads in one place, at plain indices and with no test of them");
  const auto position = static_cast<size_t>(found - operands.begin());
  if (std::ranges::count(setting_.caches, position, &OwnSchedule::Cache::operand) > 0)
    throw refusal(fmt::format("{} is cached twice", quote(operand.name())), "choose one loop");
  setting_.caches.push_back({position, number_of(loop)});
}

// Outermost first.
std::vector<const Tracer::Facts*> Tracer::nest() const {
  std::vector<const Facts*> loops;
  for (const std::vector<int>* numbers : {&setting_.shared, &setting_.order})
    for (const int number : *numbers) loops.push_back(&loops_[number]);
  if (vector_) loops.push_back(&*vector_);
  return loops;
}

void Tracer::check_order(const std::vector<const Facts*>& nest) const {
  constexpr double most_copies = 512;
  for (auto loop = nest.begin(); loop != nest.end(); ++loop)
    for (const int outer : (*loop)->within)
      if (std::find(nest.begin(), loop, &loops_[outer]) == loop)
        throw refusal(fmt::format("the loop {} lies outside {}", (*loop)->name, loops_[outer].name),
                      "keep the inner half of a split inside the outer half");
  double copies = vector_ ? vector_->most_iterations / most_lanes : 1;
  for (const int number : setting_.unrolled) copies *= loops_[number].most_iterations;
  if (copies > most_copies)
    throw refusal(fmt::format("unrolling makes over {} copies of the code", most_copies),
                  "split the loops, and unroll their inner halves");
}

// Each iteration of a loop that lies inside a loop of the reduction has a total of its own.
void Tracer::check_totals(const std::vector<const Facts*>& nest) const {
  constexpr double most_in_tile = 4096, most_in_all = 1 << 20;
  const auto reduces = [&](const Facts* loop) {
    return loop->reduces && !(vector_ && loop == &*vector_);
  };
  const auto first = std::ranges::find_if(nest, reduces);
  if (first == nest.end()) return;
  const auto tile = std::find_if(nest.rbegin(), nest.rend(), reduces).base();
  double in_tile = 1, in_all = 1;
  for (auto loop = first; loop != nest.end(); ++loop) {
    if (!reduces(*loop)) in_all *= (*loop)->most_iterations;
    if (loop < tile) continue;
    in_tile *= (*loop)->most_iterations;
    for (const int outer : (*loop)->within)
      if (std::find(tile, loop, &loops_[outer]) != loop)
        throw refusal(fmt::format("{} and {} both lie inside the whole reduction",
                                  loops_[outer].name, (*loop)->name),
                      fmt::format("move {} further out", loops_[outer].name));
  }
  if (in_tile > most_in_tile || in_all > most_in_all)
    throw refusal("the loops inside the reduction have too many totals",
                  "split them, and move their outer halves outside it");
}

void Tracer::check_cache(const OwnSchedule::Cache& cache,
                         const std::vector<const Facts*>& nest) const {
  constexpr double most_elements = 1 << 22;
  const Load operand = operands_of(loads_in(reduction_of(stage_.writes)->sources))[cache.operand];
  const std::string name = quote(operand.buffer.name());
  const auto home = std::ranges::find(nest, &loops_[cache.loop]);
  const auto end = nest.end() - (vector_ ? 1 : 0);
  if (home == nest.end() || home + 1 - nest.begin() < std::ssize(setting_.shared) ||
      std::none_of(home, end, [](const Facts* loop) { return loop->reduces; }))
    throw refusal(
        fmt::format("{} cannot be cached at {}", name, loops_[cache.loop].name),
        "choose what parallel returned, or a loop from there to the last of the reduction");
  double elements = 1;
  for (auto loop = home + 1; loop != nest.end(); ++loop)
    if (std::ranges::any_of((*loop)->axes,
                            [&](int axis) { return any_depends_on(operand.indices, axes_[axis]); }))
      elements *= (*loop)->most_iterations;
  if (elements > most_elements)
    throw refusal(fmt::format("the copy of {} may have over {} elements", name, most_elements),
                  "cache it further in, where no loop has a dynamic size");
}

std::optional<OwnSchedule::Setting> Tracer::finish() const {
  if (is_skipped_) return std::nullopt;
  const std::vector<const Facts*> loops = nest();
  check_order(loops);
  check_totals(loops);
  for (const OwnSchedule::Cache& cache : setting_.caches) check_cache(cache, loops);
  return setting_;
}

std::shared_ptr<const OwnSchedule> trace_settings(const Stage& stage,
                                                  const ScheduleFunction& schedule) {
  constexpr int most_settings = 20'000;
  OwnSchedule result;
  std::string text;
  std::optional<std::vector<Tracer::Turn>> turns{std::in_place};
  for (int count = 0; turns; ++count) {
    if (count == most_settings)
      throw refusal(fmt::format("its knobs have over {} settings", most_settings),
                    "give them fewer values");
    const auto tracer = std::make_shared<Tracer>(stage, *turns);
    try {
      schedule(tracer);
      if (std::optional<OwnSchedule::Setting> setting = tracer->finish()) {
        text += spell_out(*setting);
        result.settings.push_back(std::move(*setting));
      }
    } catch (const UserError& error) {
      std::string place = "schedule";
      for (const auto& [knob, value] : tracer->knobs()) place += fmt::format(" {}={}", knob, value);
      throw error.within(place);
    }
    turns = tracer->next_turns();
  }
  if (result.settings.empty())
    throw refusal("its schedule skips every setting", "keep at least one");
  result.digest = hash_hex(text);
  return std::make_shared<const OwnSchedule>(std::move(result));
}

}  // namespace burnish::api
