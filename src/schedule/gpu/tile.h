// Tiles of a product's operands in shared memory, and how a block's threads bring them there.
#pragma once

#include "schedule/gpu/loops.h"

namespace burnish::gpu {

// One operand, seen as a matrix. Its element may be any expression: for a convolution, a pixel or
// the zero of the padding.
struct Matrix {
  Var outer;  // The product's rows, or its columns.
  Var depth;
  Expr element;
};

// How a matrix lies, and so how its tile does.
struct Grain {
  bool is_along_depth;
  int64_t lanes;     // That a thread loads at once.
  bool is_copyable;  // By copy_async: they are 16 bytes as they stand, or zeros.
};

Grain find_grain(const Matrix& matrix);

// Threads read a tile 16 bytes at a time, and eight such reads go together if they fall in
// different banks. Numbers of four bytes that lie along the outer axis are read by neighbours, so
// they do. All others are read as one piece of eight rows, so each row is turned by as many pieces
// as keeps it clear of the rest.
class Tile {
 public:
  Tile(const char* name, DType type, int64_t outer, int64_t depth, bool is_along_depth,
       int64_t slots = 1);

  const Buffer& buffer() const { return buffer_; }
  int64_t outer() const { return outer_; }
  int64_t depth() const { return depth_; }
  bool is_along_depth() const { return is_along_depth_; }
  Load at(const Index& slot, const Index& outer, const Index& depth) const;

 private:
  Buffer buffer_;
  int64_t outer_;
  int64_t depth_;
  bool is_along_depth_;
};

// Beyond the matrix's depth a tile has zeros. Beyond its outer axis it repeats the last elements,
// which only results that are thrown away depend on.
class Staging {
 public:
  struct Corner {
    Index outer;
    Index depth;
  };

  Staging(Matrix matrix, Grain grain, Tile tile, Var thread);

  const Tile& tile() const { return tile_; }
  const Buffer& registers() const { return registers_; }

  // Through the registers, so that other work can come between the two.
  Stmt fetch(const Corner& corner) const;
  Stmt put(const Index& slot) const;
  // Straight to the tile. If it `may_be_async`, the caller commits the copies and awaits them.
  Stmt copy(const Corner& corner, const Index& slot, bool may_be_async) const;

 private:
  // One lane of a thread's turn.
  struct Piece {
    Index outer;
    Index depth;
    Index in_registers;
  };

  Stmt for_each_piece(bool has_lanes, const std::function<Stmt(const Piece&)>& body) const;
  Expr element(const Corner& corner, const Piece& piece) const;

  Matrix matrix_;
  Grain grain_;
  Tile tile_;
  Var thread_;
  Buffer registers_;
};

}  // namespace burnish::gpu
