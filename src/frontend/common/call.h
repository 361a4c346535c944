// One node, as its converter sees it: the part that is the same in every format.
//
// It notes which attributes the converter reads. A node that has any other is refused, so an
// attribute that a later version of the format adds can never be ignored.
#pragma once

#include <set>
#include <string_view>

#include "frontend/common/errors.h"
#include "frontend/spell/lists.h"

namespace burnish {

class CallBase {
 public:
  Graph& graph() const { return graph_; }
  Known& known() const { return known_; }

  // The functions of spell/lists.h.
  Indices indices(Value value, std::string_view what, Interval bounds = spell::any_integer) const;
  Shape shape(Value value, std::string_view what) const;  // Of a tensor that is to be made.
  Values floats(Value value) const;
  std::optional<Indices> indices_if_known(Value value) const;
  std::optional<double> scalar(Value value) const;

  // Throws unless the value of this attribute is a size from `least` up.
  static int64_t checked_size(std::string_view name, int64_t value, int64_t least);

 protected:
  CallBase(Graph& graph, Known& known) : graph_(graph), known_(known) {}

  static int64_t drawn_in(int64_t value);
  static std::vector<int64_t> checked_sizes(std::string_view name, std::vector<int64_t> values,
                                            size_t count, int64_t least);
  static UserError missing_attribute(std::string_view name);
  static UserError bad_attribute(std::string_view name);
  static UserError unknown_choice(std::string_view name, std::string_view text);

 private:
  Graph& graph_;
  Known& known_;
};

// `Attribute` is a variant, with at least the types that are named here.
template <class Attribute>
class BasicCall : public CallBase {
 public:
  using Attributes = std::map<std::string, Attribute, std::less<>>;

  // Null if it is absent.
  template <class T>
  const T* attribute(std::string_view name) {
    const Attribute* found = find(name);
    if (found && !std::holds_alternative<T>(*found)) throw bad_attribute(name);
    return std::get_if<T>(found);
  }

  template <class T>
  const T& required(std::string_view name) {
    if (const T* value = attribute<T>(name)) return *value;
    throw missing_attribute(name);
  }

  // Without a default, the attribute is required.
  int64_t integer(std::string_view name, std::optional<int64_t> otherwise = std::nullopt) {
    return otherwise && !find(name) ? *otherwise : drawn_in(required<int64_t>(name));
  }

  int64_t positive(std::string_view name, std::optional<int64_t> otherwise = std::nullopt) {
    return checked_size(name, integer(name, otherwise), 1);
  }

  bool flag(std::string_view name, bool otherwise = false) {
    return integer(name, otherwise ? 1 : 0) != 0;
  }

  float real(std::string_view name, float otherwise) {
    return find(name) ? required<float>(name) : otherwise;
  }

  // `count` sizes from `least` up. If it is absent, each is `least`.
  std::vector<int64_t> sizes(std::string_view name, size_t count, int64_t least) {
    const auto* given = attribute<std::vector<int64_t>>(name);
    return given && !given->empty() ? checked_sizes(name, *given, count, least)
                                    : std::vector(count, least);
  }

  // What a text attribute selects. The first option is the default.
  template <class T>
  T choice(std::string_view name, std::initializer_list<std::pair<std::string_view, T>> options) {
    const auto* text = attribute<std::string>(name);
    for (const auto& [key, value] : options)
      if (!text || key == *text) return value;
    throw unknown_choice(name, *text);
  }

  // For attributes that have no bearing on inference in our types.
  void ignore(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) find(name);
  }

 protected:
  BasicCall(const Attributes& attributes, Graph& graph, Known& known)
      : CallBase(graph, known), attributes_(attributes) {}

  bool was_read(std::string_view name) const { return read_.contains(name); }

 private:
  const Attribute* find(std::string_view name) {
    const auto found = attributes_.find(name);
    if (found == attributes_.end()) return nullptr;
    read_.insert(found->first);
    return &found->second;
  }

  const Attributes& attributes_;
  std::set<std::string_view> read_;
};

// From axes that may count from the end.
int to_axis(int64_t axis, int rank);
std::vector<int> to_axes(const Indices& axes, int rank);  // Distinct ones.

// Throws unless the list is there, with that many numbers.
Indices with_length(std::optional<Indices> list, size_t length, std::string_view name);

}  // namespace burnish
