#include <algorithm>

#include "frontend/spell/arithmetic.h"
#include "frontend/tensorflow/call.h"
#include "frontend/tensorflow/convert.h"
#include "frontend/tensorflow/walk.h"
#include "ops/branch.h"
#include "ops/elementwise.h"
#include "ops/reshape.h"

namespace burnish::tensorflow::convert {
namespace {

using spell::Nested;

Items brought(const Items& items, Nested& inside) {
  Values values = values_in(items);
  for (Value& value : values) value = inside.bring(value);
  return with_values(items, values);
}

Value as_condition(const Item& item) {
  return ops::cast(ops::reshape(as_tensor(item), {}), DType::boolean);
}

bool holds_values(const Item& item) { return !values_in({&item, 1}).empty(); }

// Gives what two arms return the same form.
void reconcile(Item& a, Item& b) {
  if (!holds_values(a)) {
    b = a;
  } else if (!holds_values(b)) {
    a = b;
  } else if (a.index() != b.index()) {
    throw invalid("one branch gives a tensor where the other gives a list");
  } else if (std::holds_alternative<List>(a)) {
    a = in_form_of(as_list(a), as_list(b));
    b = in_form_of(as_list(b), as_list(a));
  }
}

using Arm = std::function<Items(const Site&, const Items& arguments)>;

Items fork(const Site& site, Value condition, const Items& arguments, const Arm& then,
           const Arm& otherwise) {
  if (const std::optional<bool> truth = spell::known_truth(condition, site.known))
    return (*truth ? then : otherwise)(site, arguments);
  Nested first(site.graph, site.known), second(site.graph, site.known);
  Items results = then(site.within(first), brought(arguments, first));
  Items others = otherwise(site.within(second), brought(arguments, second));
  if (results.size() != others.size())
    throw invalid("its branches have different numbers of outputs");
  for (size_t i = 0; i < results.size(); ++i) reconcile(results[i], others[i]);
  const Values values = values_in(results);
  if (values.empty()) return results;
  return with_values(results, ops::branch(condition, std::move(first).finish(values),
                                          std::move(second).finish(values_in(others))));
}

Arm arm_of(const Function& function, const Call& call) {
  return [&](const Site& site, const Items& arguments) {
    return run(site, function, arguments, call.wanted());
  };
}

Items without_first(const Items& items) { return {items.begin() + 1, items.end()}; }

// The arm of this number, or a later one. The first argument says which, and the last arm takes any
// number that no other does.
Items choose_from(size_t number, const Call& call, std::span<const FunctionId> arms,
                  const Site& site, const Items& arguments) {
  const auto own = [&](const Site& inner, const Items& all) {
    return arm_of(site.conversion.model.function(arms[number]), call)(inner, without_first(all));
  };
  if (number + 1 == arms.size()) return own(site, arguments);
  check_nesting(static_cast<int>(number));
  const Value selector = ops::cast(ops::reshape(as_tensor(arguments[0]), {}), DType::i64);
  return fork(site, spell::equal(selector, spell::count(selector, static_cast<int64_t>(number))),
              arguments, own, [&](const Site& inner, const Items& all) {
                return choose_from(number + 1, call, arms, inner, all);
              });
}

class WhileLoop {
 public:
  explicit WhileLoop(Call& call)
      : site_(call.site()),
        condition_(call.function("cond")),
        body_(call.function("body")),
        firsts_(call.items()) {
    if (body_.arguments.size() != firsts_.size() || body_.results.size() != firsts_.size())
      throw invalid("its body must take and give every input");
    // Weights go round a loop too, and must stay constants.
    for (size_t i = 0; i < firsts_.size(); ++i)
      if (origin_of(site_.conversion.model, body_.results[i], body_.arguments) !=
          body_.arguments[i])
        changing_.insert(static_cast<int>(i));
  }

  Items convert() {
    const Value starts = goes_on(site_, firsts_);
    if (spell::known_truth(starts, site_.known) == false) return firsts_;
    while (true) {
      try {
        const spell::Repetition repetition{.starts = starts,
                                           .states = values_in(states_in(firsts_))};
        return with_states(firsts_,
                           spell::repeat(site_.graph, site_.known, repetition,
                                         [&](Nested& inside, const Index&, const Values& states) {
                                           return iterate(inside, states);
                                         }));
      } catch (const ListChanged&) {
        continue;
      }
    }
  }

 private:
  // Only the body shows what a list's elements are like. Its first value is then made again in that
  // form, and so is the loop.
  struct ListChanged : std::exception {};

  Value goes_on(const Site& site, const Items& items) const {
    const Items results = run(site, condition_, items);
    if (results.size() != 1) throw invalid("its condition must give one output");
    return as_condition(results[0]);
  }

  Items states_in(const Items& items) const {
    Items states;
    for (const int i : changing_) states.push_back(items[i]);
    return states;
  }

  Items with_states(Items items, const Values& values) const {
    const Items states = with_values(states_in(items), values);
    for (auto state = states.begin(); const int i : changing_) items[i] = *state++;
    return items;
  }

  spell::Iteration iterate(Nested& inside, const Values& states) {
    Items items = with_states(firsts_, states);
    for (int i = 0; i < std::ssize(items); ++i)
      if (!changing_.contains(i)) items[i] = brought({items[i]}, inside)[0];
    const Items results = run(site_.within(inside), body_, items, changing_);
    for (const int i : changing_) items[i] = fit(firsts_[i], results[i]);
    return {.states = values_in(states_in(items)), .goes_on = goes_on(site_.within(inside), items)};
  }

  static Item fit(Item& first, const Item& next) {
    if (!std::holds_alternative<List>(first)) {
      as_tensor(first);
      return as_tensor(next);
    }
    if (has_form_of(as_list(first), as_list(next)))
      return in_form_of(as_list(next), as_list(first));
    first = in_form_of(as_list(first), as_list(next));
    throw ListChanged();
  }

  const Site& site_;
  const Function& condition_;
  const Function& body_;
  Items firsts_;
  std::set<int> changing_;
};

}  // namespace

Items branch(Call& call) {
  const Value condition = as_condition(call.item(0));
  return fork(call.site(), condition, without_first(call.items()),
              arm_of(call.function("then_branch"), call),
              arm_of(call.function("else_branch"), call));
}

Items call(Call& call) {
  call.ignore_attributes();
  return run(call.site(), call.function("f"), call.items(), call.wanted());
}

Items choose(Call& call) {
  call.input(0);
  return choose_from(0, call, call.required<std::vector<FunctionId>>("branches"), call.site(),
                     call.items());
}

Items loop(Call& call) { return WhileLoop(call).convert(); }

Items enter(Call& call) {
  call.ignore({"frame_name", "is_constant"});
  return {call.item(0)};
}

Items exit(Call& /*call*/) { throw invalid("it leaves no whole loop"); }

Items loop_condition(Call& call) { return {call.input(0)}; }

Items merge(Call& call) {
  if (call.items().size() > 1) throw invalid("it ends no whole branch");
  return {call.item(0)};
}

Items next_iteration(Call& /*call*/) { throw invalid("it closes no whole loop"); }

Items switch_to(Call& call) {
  return Items(call.attribute<int64_t>("num_outs") ? call.count("num_outs") : 2, call.item(0));
}

}  // namespace burnish::tensorflow::convert
