// The loop IR: what a schedule makes of a kernel, and what code is generated from.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ir/kernel.h"

namespace burnish {

struct StmtNode;

class Stmt {
 public:
  Stmt();  // Does nothing.
  explicit Stmt(StmtNode node);

  const StmtNode& node() const { return *node_; }
  template <class T>
  const T* as() const;
  bool is_empty() const;

 private:
  std::shared_ptr<const StmtNode> node_;
};

enum class LoopKind : uint8_t {
  serial,
  // Every thread runs its share of the iterations. Nothing waits at the end.
  parallel,
  // Stands once for each value that the variable can take.
  unrolled,
  // All iterations at once, one to a lane, in a vector as wide as the variable's bounds. Lanes from
  // the extent on are idle, and the first never is. Its body is a single store.
  vector,
  // One launch on a GPU, which begins when the one before it has ended. Each iteration is a block.
  block,
  // The threads of a block, all at once. A barrier inside it waits for them.
  thread,
  // Iterations whose instructions take turns, so that one's loads overlap another's arithmetic.
  virtual_thread,
};

struct For {
  Var var;
  Index extent;
  LoopKind kind;
  Stmt body;
};

// Computes every value, and then makes every write.
struct Store {
  Writes writes;
  // In a vector loop, the idle lanes fall on spare places and may be written.
  bool may_spill = false;
};

struct Block {
  std::vector<Stmt> steps;
};

struct If {
  Expr condition;
  Stmt then;
  Stmt otherwise;
};

// Binds an axis to a computed position, which is clamped as in a Lookup.
struct Let {
  Var var;
  Expr position;
  Stmt body;
};

enum class Storage : uint8_t {
  stack,    // Small. In registers, if every position in it is a constant.
  scratch,  // The thread's own part of the run's scratch memory. On a GPU, that of all the blocks.
  shared,   // Among the threads of a GPU's block.
  inputs,   // The last three are VTA's scratchpads.
  weights,
  accumulators,
};

struct Allocate {
  Buffer buffer;
  Storage storage;
  Stmt body;
};

inline constexpr int64_t cache_line_bytes = 64;

// Starts to bring a cache line near. Any position is harmless.
struct Prefetch {
  Buffer buffer;
  Index position;
};

// Sets `totals`, row-major, to the product of `side` rows and `side` columns. At each `step`, each
// operand is read from its element on. A step has `step_bytes` of each row in turn; or, for each
// half of the columns, 16 runs that have four bytes of each column in turn.
struct TileProduct {
  static constexpr int64_t side = 32, step_bytes = 64;

  Buffer totals;
  Var step;
  Load rows;
  Load columns;
  Stmt meanwhile;  // Runs at each step, and finds the totals as they were before the first.
};

enum class Instruction : uint8_t;

// One of an accelerator's own instructions. ir/instructions.h says what each makes of its operands.
struct Intrinsic {
  Instruction instruction;
  std::vector<Load> places;
  Exprs values;
};

// Waits for all the threads.
struct Barrier {};

struct StmtNode {
  std::variant<Block, For, Store, If, Let, Allocate, Prefetch, TileProduct, Intrinsic, Barrier>
      value;
};

template <class T>
const T* Stmt::as() const {
  return std::get_if<T>(&node_->value);
}

// These drop what cannot run: a loop of one iteration, a branch that is never taken.
Stmt make_for(const Var& var, const Index& extent, LoopKind kind, const Stmt& body);
Stmt make_for(const Var& axis, LoopKind kind, const Stmt& body);
Stmt make_store(Writes writes, bool may_spill = false);
Stmt make_block(const std::vector<Stmt>& steps);
Stmt make_if(const Expr& condition, const Stmt& then, const Stmt& otherwise = {});
Stmt make_let(const Var& var, const Expr& position, const Stmt& body);
Stmt make_allocate(const Buffer& buffer, Storage storage, const Stmt& body);

Stmt make_intrinsic(Instruction instruction, std::vector<Load> places, Exprs values = {});

Stmt substitute(const Stmt& stmt, const Substitution& values);

// Replaces each unrolled loop with its copies.
Stmt expand_unrolled_loops(const Stmt& stmt);

// The statements directly inside.
std::vector<Stmt> parts_of(const Stmt& stmt);

bool has_tile_products(const Stmt& stmt);

// The scratch memory that one thread needs, and where the next allocation inside `allocate` starts.
Index scratch_bytes(const Stmt& stmt);
Index scratch_bytes(const Allocate& allocate);

// Every thread calls a function, with the same arguments. Its buffers do not overlap where written.
struct Function {
  std::string name;
  std::vector<Buffer> buffers;
  std::vector<Var> symbols;
  Stmt body;
  bool is_offloaded = false;  // It runs on the target's accelerator, and not on its CPU.
};

// Throws an InternalError if the function uses what is not in scope, or nests its loops wrongly.
void verify(const Function& function);

}  // namespace burnish
