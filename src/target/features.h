// The CPU features that generated code can use, and how they depend on each other.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "target/target.h"

namespace burnish {

// Always holds what its members imply, as LLVM would take it.
class FeatureSet {
 public:
  explicit FeatureSet(Arch arch) : arch_(arch) {}

  // Applies -mattr's list, such as "+avx2,-fma", from left to right. Adding a feature adds what it
  // needs, and removing one removes what needs it. An unknown name is a UserError.
  void apply(std::string_view changes);

  // The list that turns this set into `other`.
  std::string changes_to(const FeatureSet& other) const;

  // The largest valid set within `present`. A hypervisor may hide any feature and leave the rest.
  static FeatureSet within(Arch arch, const std::vector<std::string>& present);

  const std::set<std::string>& names() const { return names_; }

 private:
  void add(const std::string& name);
  void remove(const std::string& name);

  Arch arch_;
  std::set<std::string> names_;
};

}  // namespace burnish
