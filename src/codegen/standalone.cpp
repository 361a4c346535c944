#include "codegen/standalone.h"

#include <utility>

#include "runtime/abi.h"

namespace burnish {

ArenaLayout::ArenaLayout(const Program& program) : dims(program.host.output_dims()) {
  const auto take = [&](const Index& bytes) {
    return std::exchange(end, end + round_up(bytes, abi::alignment_bytes));
  };
  const HostProgram& host = program.host;
  take((4 + std::ssize(host.outputs) + std::ssize(dims)) * int64_t{sizeof(int64_t)});
  for (const Buffer& output : host.outputs)
    outputs.push_back(take(host.is_delivered(output) ? 0 : output.span_bytes()));
  arena = take(host.arena_bytes);
  scratch = take(program.scratch_bytes);
}

}  // namespace burnish
