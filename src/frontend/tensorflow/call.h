// One TensorFlow node, as its converter sees it.
#pragma once

#include "frontend/common/call.h"
#include "frontend/tensorflow/run.h"

namespace burnish::tensorflow {

class Call : public BasicCall<Attribute> {
 public:
  Call(const ModelNode& node, Items inputs, std::set<int> wanted, const Site& site);

  const ModelNode& node() const { return node_; }
  const Site& site() const { return site_; }
  const std::set<int>& wanted() const { return wanted_; }  // The outputs that anything reads.

  const Items& items() const { return inputs_; }
  const Item& item(size_t position) const;
  Value input(size_t position) const { return as_tensor(item(position)); }
  std::optional<Value> optional_input(size_t position) const;
  Values inputs() const;  // At least one.

  // The one integer that an input holds.
  Index index(size_t position, std::string_view what, Interval bounds = spell::any_integer) const;
  // The constant axes that it holds, of a tensor of `rank`.
  int axis(size_t position, int rank) const;
  std::vector<int> axes(size_t position, int rank) const;

  // Without a default, the attribute is required.
  DType dtype(std::string_view name, std::optional<DType> otherwise = std::nullopt);
  int64_t count(std::string_view name);  // Of outputs.
  const Function& function(std::string_view name);

  void ignore_attributes() { ignores_attributes_ = true; }
  void check_all_read() const;

 private:
  const ModelNode& node_;
  Items inputs_;
  std::set<int> wanted_;
  Site site_;
  bool ignores_attributes_ = false;
};

}  // namespace burnish::tensorflow
