#include "frontend/tensorflow/item.h"

#include "frontend/common/errors.h"

namespace burnish::tensorflow {
namespace {

template <class T>
T as(const Item& item, std::string_view otherwise) {
  if (const auto* wanted = std::get_if<T>(&item)) return *wanted;
  if (const auto* error = std::get_if<UserError>(&item)) throw UserError(error->diagnosis());
  throw invalid(std::string(otherwise));
}

template <class AnyItem, class Visit>
void for_each_value(AnyItem& item, Visit visit) {
  if (auto* value = std::get_if<Value>(&item)) visit(*value);
  if (auto* list = std::get_if<List>(&item)) {
    visit(list->elements);
    if (list->rows) visit(*list->rows);
  }
}

}  // namespace

Value as_tensor(const Item& item) { return as<Value>(item, "it needs a tensor"); }
List as_list(const Item& item) { return as<List>(item, "it needs a list of tensors"); }

Items to_items(const Values& values) { return {values.begin(), values.end()}; }

Values values_in(std::span<const Item> items) {
  Values values;
  for (const Item& item : items) for_each_value(item, [&](Value x) { values.push_back(x); });
  return values;
}

Items with_values(Items items, std::span<const Value> values) {
  ensure(values_in(items).size() == values.size(), "the items are made of that many values");
  auto next = values.begin();
  for (Item& item : items) for_each_value(item, [&](Value& x) { x = *next++; });
  return items;
}

}  // namespace burnish::tensorflow
