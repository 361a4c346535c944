// Loads and stores, for one element or for the lanes of a vector loop.
//
// The form follows from where the lanes lie: one element for all, a whole vector, a few vectors and
// a shuffle, one element at a time, or a gather. A mask is used only where an idle lane could do
// harm.
#pragma once

#include <map>

#include "codegen/llvm/scopes.h"
#include "ir/lanes.h"
#include "ir/stmt.h"

namespace burnish::llvm {

// The lanes of a vector loop that are at work.
struct Lanes {
  Var var;
  int64_t count;         // The first so many,
  Value mask = nullptr;  // less those that this turns off, if it is set. Some lane is always left.

  int64_t width() const { return var.bounds().high + 1; }
};

class MemoryEmitter {
 public:
  MemoryEmitter(const Builder& builder, Scopes& scopes) : builder_(builder), scopes_(scopes) {}

  void bind(const Buffer& buffer, Value base, bool is_on_stack = false);
  Value base(const Buffer& buffer) const { return homes_.at(buffer).base; }
  Type element_type(const Buffer& buffer) const;
  Value address(const Buffer& buffer, const Index& position);

  // `lanes` is null outside a vector loop.
  Value load(const Load& read, const Lanes* lanes);
  // Neighbours from `position` on, or with no lanes one element.
  Value load_whole(const Buffer& buffer, const Index& position, int64_t lanes);
  void store(const Write& write, Value value, const Lanes* lanes, bool may_spill);

  Value mask_of(const Lanes& lanes) const;

 private:
  struct Home {
    Value base;
    bool is_on_stack;
  };

  std::optional<LanePattern> pattern_of(const Index& position, const Lanes& lanes) const;
  Value load_lanes(const Load& read, const Index& position, Lanes lanes);
  Value load_shuffled(const Buffer& buffer, const LanePattern& pattern, const Lanes& lanes);
  void store_lanes(const Buffer& buffer, const Index& position, Value value, const Lanes& lanes);
  void store_whole(const Buffer& buffer, const Index& position, Value value);
  Value masked(std::string_view name, Value pointer, Type vector, Value data, Value mask) const;

  const Builder& builder_;
  Scopes& scopes_;
  std::map<Buffer, Home> homes_;
};

}  // namespace burnish::llvm
