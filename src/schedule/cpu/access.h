// What a nest's reads and writes say about how to arrange its loops.
#pragma once

#include "schedule/nest.h"

namespace burnish::cpu {

// The iterations of a loop at the typical sizes; at least 1.
int64_t typical_extent(const Nest& nest, const Var& loop);
int64_t typical_extent(const Nest& nest, const std::vector<Var>& loops);

// The places that the nest writes, as if it read them.
std::vector<Load> written_places(const Nest& nest);

bool moves(const Load& access, const Var& loop);

// How many elements apart `access` is from one iteration of `loop` to the next; from block to block
// where the loop walks a blocked axis.
int64_t typical_stride(const Load& access, const Var& loop);

// Roughly the instructions that `access` takes for `lanes` consecutive iterations of `loop`.
double vector_cost(const Load& access, const Var& loop, int64_t lanes);

// Whether a schedule may pack what `read` reads.
bool is_packable(const Kernel& kernel, const Nest& nest, const Load& read);

// Those of the reduction's loads that it may pack, and that `loop` moves.
std::vector<Load> packable_along(const Kernel& kernel, const Nest& nest, const Var& loop);

struct VectorLoop {
  Var loop;
  double cost;  // Of the whole nest, in instructions.
};

// The one of `loops` that is cheapest to vectorise.
VectorLoop choose_vector_loop(const Kernel& kernel, const Nest& nest, const std::vector<Var>& loops,
                              int64_t lanes);

// Fuses the neighbours among `loops` that every access already treats as one, and returns what is
// left of them.
std::vector<Var> merge_contiguous(Nest& nest, const std::vector<Var>& loops);

// `loops` in the order in which `access` lies in memory, with those of one iteration first.
std::vector<Var> in_memory_order(const Nest& nest, std::vector<Var> loops, const Load& access);

// Roughly the instructions for one vector of the nest's writes, after any reduction.
double epilogue_cost(const Nest& nest, const Var& vector_loop, int64_t lanes);

}  // namespace burnish::cpu
