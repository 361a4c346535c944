// Every question here is whether some index is never negative. The answer comes from the bounds of
// its variables, from a condition that guards the read, or from its value at the worst corner of
// the axes. That value has only sizes in it, so if it is still open, each run can check it.
#include "api/safety.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "ir/print.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish::api {
namespace {

// Adds the indices that are not negative where `condition` is `truth`.
void add_facts(const Expr& condition, bool truth, Indices& facts, std::set<Expr>& seen) {
  const auto* test = condition.as<Apply>();
  if (!test || !seen.insert(condition).second) return;
  const Exprs& parts = test->arguments;
  if (test->fn == Fn::bit_not) return add_facts(parts[0], !truth, facts, seen);
  if (test->fn == (truth ? Fn::bit_and : Fn::bit_or))
    for (const Expr& part : parts) add_facts(part, truth, facts, seen);
  const std::optional<Index> a = as_index(parts.front()), b = as_index(parts.back());
  if (!a || !b) return;
  if (test->fn == Fn::less) facts.push_back(truth ? *b - *a - 1 : *a - *b);
  if (test->fn == Fn::less_equal) facts.push_back(truth ? *b - *a : *a - *b - 1);
  if (test->fn == Fn::equal && truth) facts.insert(facts.end(), {*a - *b, *b - *a});
}

// The least value over all the axes, if each of them moves the index one way.
std::optional<Index> at_worst_corner(const Index& index) {
  Substitution corner;
  bool is_known = true;
  for_each_var(index, [&](const Var& var) {
    if (!var.atom()->extent) return;
    const std::optional<Index> stride = stride_of(index, var);
    const bool rises = stride && always_at_most(0, *stride);
    is_known = is_known && (rises || (stride && always_at_most(*stride, 0)));
    corner.emplace(var, rises ? Index(0) : var.extent() - 1);
  });
  return is_known ? std::optional(substitute(index, corner)) : std::nullopt;
}

class SafetyCheck {
 public:
  std::vector<Requirement> run(const Stage& stage) && {
    for (const Var& axis : stage.axes) require_size(axis, 0);
    Place place{.axes = stage.axes};
    outer_axes_ = stage.axes;
    visit(stage.writes[0].value, place);
    return std::move(requirements_);
  }

 private:
  struct Place {
    std::vector<Var> axes;  // That are bound here.
    Indices facts;          // That are not negative here.
    bool is_in_reduction = false;
    std::set<Expr> seen;

    Place inner() const { return {axes, facts, is_in_reduction}; }
  };

  void visit(const Expr& x, Place& place) {
    // Code is generated for each side of a guard apart, so what they share counts twice.
    constexpr int most_visits = 20'000;
    if (!place.seen.insert(x).second) return;
    if (++visits_ > most_visits)
      throw UserError({.cause = "the expression is too large",
                       .cure = "give a part of it a tensor of its own"});
    const Overloaded cases{[](const Constant&) {},
                           [&](const IndexValue& value) { check_scope(value.index, place); },
                           [&](const Load& read) { check_read(read, place); },
                           [&](const Apply& apply) {
                             if (apply.fn == Fn::guard) return visit_guard(apply.arguments, place);
                             for (const Expr& argument : apply.arguments) visit(argument, place);
                           },
                           [&](const Lookup& found) {
                             require_size(found.var, 1);
                             visit(found.position, place);
                             Place inside = place.inner();
                             inside.axes.push_back(found.var);
                             visit(found.body, inside);
                           },
                           [&](const Reduced& total) { visit_reduction(total.reduction, place); }};
    std::visit(cases, x.node().value);
  }

  void visit_guard(const Exprs& arguments, Place& place) {
    visit(arguments[0], place);
    for (const bool truth : {true, false}) {
      Place side = place.inner();
      std::set<Expr> seen;
      add_facts(arguments[0], truth, side.facts, seen);
      visit(arguments[truth ? 1 : 2], side);
    }
  }

  // It runs before the rest of its stage, so no condition around it protects it.
  void visit_reduction(const std::shared_ptr<const Reduction>& reduction, const Place& place) {
    if (place.is_in_reduction || (reduction_ && reduction_ != reduction))
      throw UserError({.cause = "it has more than one reduction",
                       .cure = "give each of them a tensor of its own"});
    reduction_ = reduction;
    Place inside{.axes = outer_axes_, .is_in_reduction = true};
    for (const Var& axis : reduction->axes) {
      require_size(axis, 1);
      inside.axes.push_back(axis);
    }
    for (const Expr& source : reduction->sources) visit(source, inside);
  }

  static void check_scope(const Index& index, const Place& place) {
    for_each_var(index, [&](const Var& var) {
      if (var.atom()->extent && std::ranges::count(place.axes, var) == 0)
        throw UserError({.cause = "it uses an index of another tensor or reduction",
                         .cure = "use an index only inside the function that was given it"});
    });
  }

  void check_read(const Load& read, const Place& place) {
    for (size_t axis = 0; axis < read.indices.size(); ++axis) {
      const Index &index = read.indices[axis], &size = read.buffer.shape()[axis];
      check_scope(index, place);
      for (const Index& margin : {index, size - 1 - index}) {
        const auto implies = [&](const Index& fact) { return always_at_most(fact, margin); };
        if (always_at_most(0, margin) || std::ranges::any_of(place.facts, implies)) continue;
        const std::string cause =
            fmt::format("the index {} may leave axis {} of {}, whose size is {}", to_string(index),
                        axis, quote(read.buffer.name()), to_string(size));
        const std::optional<Index> least = at_worst_corner(margin);
        if (!least || always_at_most(*least, -1))
          throw UserError(
              {.cause = cause, .cure = "test it with where, or limit it with minimum and maximum"});
        require(is_less(-1, *least), cause);
      }
    }
  }

  void require_size(const Var& axis, int64_t least) {
    require(is_less(least - 1, axis.extent()),
            fmt::format("the size {} is less than {}", to_string(axis.extent()), least));
  }

  void require(const Expr& condition, const std::string& otherwise) {
    if (as_boolean(condition) != true) requirements_.push_back({condition, otherwise});
  }

  std::vector<Var> outer_axes_;
  std::shared_ptr<const Reduction> reduction_;
  std::vector<Requirement> requirements_;
  int visits_ = 0;
};

}  // namespace

std::vector<Requirement> check_safety(const Stage& stage) { return SafetyCheck().run(stage); }

}  // namespace burnish::api
