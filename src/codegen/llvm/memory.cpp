#include "codegen/llvm/memory.h"

#include <llvm/Config/llvm-config.h>

#include <algorithm>

namespace burnish::llvm {
namespace {

bool is_inside(const Buffer& buffer, const Index& first, const Index& last) {
  return always_at_most(0, first) && always_at_most(last + 1, buffer.span());
}

bool all_work(const Lanes& lanes) { return lanes.count == lanes.width() && !lanes.mask; }

}  // namespace

void MemoryEmitter::bind(const Buffer& buffer, Value base, bool is_on_stack) {
  homes_.insert_or_assign(buffer, Home{base, is_on_stack});
}

Type MemoryEmitter::element_type(const Buffer& buffer) const {
  return builder_.module().type_of(buffer.dtype() == DType::boolean ? DType::u8 : buffer.dtype());
}

Value MemoryEmitter::address(const Buffer& buffer, const Index& position) {
  return scopes_.address(base(buffer), element_type(buffer), position);
}

Value MemoryEmitter::mask_of(const Lanes& lanes) const {
  Values bits;
  for (int64_t lane = 0; lane < lanes.width(); ++lane)
    bits.push_back(builder_.module().integer(lane < lanes.count ? -1 : 0, 1));
  return lanes.mask ? LLVMBuildAnd(builder_, lanes.mask, constant_vector(bits), "")
                    : constant_vector(bits);
}

Value MemoryEmitter::load(const Load& read, const Lanes* lanes) {
  const Index position = read.buffer.position(read.indices);
  Value value = scopes_.varies(position) ? load_lanes(read, position, *lanes)
                                         : load_whole(read.buffer, position, 0);
  if (read.buffer.dtype() != DType::boolean) return value;
  return LLVMBuildICmp(builder_, LLVMIntNE, value, LLVMConstNull(LLVMTypeOf(value)), "");
}

void MemoryEmitter::store(const Write& write, Value value, const Lanes* lanes, bool may_spill) {
  const Index position = write.buffer.position(write.indices);
  if (write.buffer.dtype() == DType::boolean)
    value = LLVMBuildZExt(builder_, value, widen(element_type(write.buffer), lanes_of(value)), "");
  if (!lanes) return store_whole(write.buffer, position, value);
  store_lanes(write.buffer, position, builder_.splat(value, lanes->width()),
              may_spill ? Lanes{lanes->var, lanes->width()} : *lanes);
}

// A looked-up index may differ from lane to lane without showing how.
std::optional<LanePattern> MemoryEmitter::pattern_of(const Index& position,
                                                     const Lanes& lanes) const {
  std::optional<LanePattern> pattern = lane_pattern(position, lanes.var);
  return pattern && scopes_.varies(pattern->base) ? std::nullopt : pattern;
}

Value MemoryEmitter::load_lanes(const Load& read, const Index& position, Lanes lanes) {
  const Buffer& buffer = read.buffer;
  const std::optional<LanePattern> pattern = pattern_of(position, lanes);
  const bool is_contiguous = pattern && pattern->is_contiguous();
  if (!all_work(lanes) &&
      (is_within_block(buffer, read.indices, lanes.var) || is_inside(buffer, position, position)) &&
      pattern) {
    lanes.mask = nullptr;
    if (is_contiguous) lanes.count = lanes.width();
  }
  Type vector = widen(element_type(buffer), lanes.width());
  if (is_contiguous && all_work(lanes)) return load_whole(buffer, pattern->base, lanes.width());
  if (is_contiguous)
    return masked("llvm.masked.load", address(buffer, pattern->base), vector, nullptr,
                  mask_of(lanes));
  if (pattern && !lanes.mask) return load_shuffled(buffer, *pattern, lanes);
  return masked("llvm.masked.gather", address(buffer, position), vector, nullptr, mask_of(lanes));
}

Value MemoryEmitter::load_shuffled(const Buffer& buffer, const LanePattern& pattern,
                                   const Lanes& lanes) {
  const int64_t width = lanes.width();
  Type vector = widen(element_type(buffer), width);
  Value result = LLVMConstNull(vector);
  const std::vector<int64_t> starts = pattern.covering_vectors(lanes.count);
  if (2 * std::ssize(starts) > lanes.count) {
    for (int64_t lane = 0; lane < lanes.count; ++lane)
      result = LLVMBuildInsertElement(builder_, result,
                                      load_whole(buffer, pattern.base + pattern.offsets[lane], 0),
                                      builder_.module().integer(lane), "");
    return result;
  }
  for (const int64_t start : starts) {
    std::vector<int64_t> picks(width);
    Lanes needed{lanes.var, 0};
    for (int64_t lane = 0; lane < width; ++lane) {
      const int64_t within = pattern.offsets[lane] - start;
      const bool is_here = lane < lanes.count && within >= 0 && within < width;
      picks[lane] = is_here ? width + within : lane;
      if (is_here) needed.count = std::max(needed.count, within + 1);
    }
    const Index first = pattern.base + start;
    Value part =
        all_work(needed) || is_inside(buffer, first, first + width - 1)
            ? load_whole(buffer, first, width)
            : masked("llvm.masked.load", address(buffer, first), vector, nullptr, mask_of(needed));
    result = builder_.shuffle(result, part, picks);
  }
  return result;
}

void MemoryEmitter::store_lanes(const Buffer& buffer, const Index& position, Value value,
                                const Lanes& lanes) {
  const std::optional<LanePattern> pattern = pattern_of(position, lanes);
  if (!pattern || (lanes.mask && !pattern->is_contiguous())) {
    masked("llvm.masked.scatter", builder_.splat(address(buffer, position), lanes.width()),
           LLVMTypeOf(value), value, mask_of(lanes));
  } else if (!pattern->is_contiguous() || (lanes.count == 1 && !lanes.mask)) {
    // Given a mask of one lane for a value that was just narrowed, LLVM 22 stores the wide value.
    for (int64_t lane = 0; lane < lanes.count; ++lane)
      store_whole(buffer, pattern->base + pattern->offsets[lane],
                  LLVMBuildExtractElement(builder_, value, builder_.module().integer(lane), ""));
  } else if (all_work(lanes)) {
    store_whole(buffer, pattern->base, value);
  } else if (homes_.at(buffer).is_on_stack) {
    // A masked store would keep the buffer out of registers.
    Value old = load_whole(buffer, pattern->base, lanes.width());
    store_whole(buffer, pattern->base, LLVMBuildSelect(builder_, mask_of(lanes), value, old, ""));
  } else {
    masked("llvm.masked.store", address(buffer, pattern->base), LLVMTypeOf(value), value,
           mask_of(lanes));
  }
}

Value MemoryEmitter::load_whole(const Buffer& buffer, const Index& position, int64_t lanes) {
  Value value =
      LLVMBuildLoad2(builder_, widen(element_type(buffer), lanes), address(buffer, position), "");
  LLVMSetAlignment(value, size_bytes(buffer.dtype()));
  return value;
}

void MemoryEmitter::store_whole(const Buffer& buffer, const Index& position, Value value) {
  LLVMSetAlignment(LLVMBuildStore(builder_, value, address(buffer, position)),
                   size_bytes(buffer.dtype()));
}

// A load if `data` is null, and otherwise a store.
Value MemoryEmitter::masked(std::string_view name, Value pointer, Type vector, Value data,
                            Value mask) const {
  const Module& module = builder_.module();
  const int64_t alignment =
      LLVMABISizeOfType(LLVMGetModuleDataLayout(module.get()), LLVMGetElementType(vector));
  Values arguments{pointer};
  if (LLVM_VERSION_MAJOR < 22) arguments.push_back(module.integer(alignment, 32));
  arguments.push_back(mask);
  arguments.insert(data ? arguments.begin() : arguments.end(), data ? data : LLVMConstNull(vector));
  Value call = builder_.intrinsic(name, {vector, LLVMTypeOf(pointer)}, arguments);
  if (LLVM_VERSION_MAJOR >= 22) LLVMSetInstrParamAlignment(call, data ? 2 : 1, alignment);
  return call;
}

}  // namespace burnish::llvm
