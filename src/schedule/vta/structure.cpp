#include "schedule/vta/structure.h"

#include <algorithm>

namespace burnish::vta {
namespace {

const Apply* as_call(const Expr& x, Fn fn) {
  const auto* apply = x.as<Apply>();
  return apply && apply->fn == fn ? apply : nullptr;
}

const Apply* as_alu_call(const Expr& x) {
  for (const Fn fn : {Fn::add, Fn::mul, Fn::min, Fn::max, Fn::shift_right})
    if (const Apply* apply = as_call(x, fn)) return apply;
  return nullptr;
}

// Whether `condition` tests nothing but that `read` is within its image.
bool tests_edges(const Expr& condition, const burnish::Load& read) {
  if (const Apply* both = as_call(condition, Fn::bit_and))
    return tests_edges(both->arguments[0], read) && tests_edges(both->arguments[1], read);
  const Apply* less = as_call(condition, Fn::less);
  if (!less) return false;
  const std::optional<Index> low = as_index(less->arguments[0]),
                             high = as_index(less->arguments[1]);
  return std::ranges::any_of(std::array{2, 3}, [&](int axis) {
    const Index& place = read.indices[axis];
    return (low == Index(-1) && high == place) ||
           (low == place && high == read.buffer.shape()[axis]);
  });
}

class Matcher {
 public:
  Matcher(const Stage& stage, const Config& config) : stage_(stage), config_(config) {}

  std::optional<Structure> run() const {
    const Write& write = stage_.writes[0];
    const Apply* narrowing = as_call(write.value, Fn::cast);
    if (!is_image(write.buffer) || write.indices != at_ || !as_boolean(write.condition) ||
        extents_of(stage_.axes) != write.buffer.shape() || !narrowing ||
        narrowing->arguments[0].dtype() != DType::i32)
      return std::nullopt;

    Structure found{write.buffer, write.buffer};
    Expr total = narrowing->arguments[0];
    while (const Apply* apply = as_alu_call(total)) {
      if (!match_step(apply->fn, apply->arguments[1], found)) return std::nullopt;
      total = Expr(apply->arguments[0]);
    }
    std::ranges::reverse(found.steps);
    return match_total(total, found) ? std::optional(found) : std::nullopt;
  }

 private:
  bool has_entries(const Buffer& buffer, DType dtype, size_t rank, int64_t entry_rows) const {
    const Shape& shape = buffer.shape();
    const Layout& layout = buffer.layout();
    return buffer.dtype() == dtype && shape.size() == rank && to_sizes(shape) &&
           shape[rank - 2] == entry_rows && shape[rank - 1] == config_.block() &&
           !layout.blocking && !layout.halo && layout.strides == Layout::dense(shape).strides;
  }

  bool is_image(const Buffer& buffer) const {
    return has_entries(buffer, DType::i8, 6, config_.batch());
  }

  bool match_step(Fn fn, Expr operand, Structure& found) const {
    Structure::Step& step = found.steps.emplace_back(Structure::Step{fn});
    if (const auto* known = operand.as<Constant>()) {
      step.value = known->value.integer;
      step.is_immediate = true;
      return step.value >= INT16_MIN && step.value <= INT16_MAX;
    }
    if (const Apply* scaled = as_call(operand, Fn::mul)) {
      const burnish::Load* read = as_widened_load(scaled->arguments[0]);
      if (!read || !is_image(read->buffer) || read->indices != at_ ||
          read->buffer.shape() != found.result.shape())
        return false;
      step.shortcut = read->buffer;
      operand = Expr(scaled->arguments[1]);
    }
    const auto* read = operand.as<burnish::Load>();
    if (!read || !has_entries(read->buffer, DType::i32, 4, config_.batch()) ||
        found.table.value_or(read->buffer) != read->buffer)
      return false;
    found.table = read->buffer;
    step.value = read->indices[1].offset();
    return read->indices == Indices{at_[1], step.value, at_[4], at_[5]};
  }

  bool match_total(Expr term, Structure& found) const {
    std::vector<Var> summed;
    if (const auto* reduced = term.as<Reduced>()) {
      const std::shared_ptr<const Reduction> reduction = reduced->reduction;
      found.reducer = reduction->reducer;
      summed = reduction->axes;
      term = reduction->sources[0];
    }
    const Apply* product = found.reducer == Reducer::sum ? as_call(term, Fn::mul) : nullptr;
    const burnish::Load* pixel = as_pixel(product ? product->arguments[0] : term);
    if (!pixel || (found.reducer != Reducer::sum && found.reducer != Reducer::max)) return false;
    found.image = pixel->buffer;
    const Indices& read = pixel->indices;
    const std::optional<Index> down = match_axis(0, read[2], summed, found),
                               across = match_axis(1, read[3], summed, found);
    if (!down || !across || read[0] != at_[0] || read[4] != at_[4]) return false;
    if (!product) return summed.empty() && read[1] == at_[1] && read[5] == at_[5];

    // What is left of the sum runs over all the blocks, and over all the lanes of each.
    const burnish::Load* weight = as_widened_load(product->arguments[1]);
    if (!weight || !has_entries(weight->buffer, DType::i8, 6, config_.block())) return false;
    found.weights = weight->buffer;
    const Shape sizes{found.blocks_out(), found.blocks_in(), found.axes[0].taps,
                      found.axes[1].taps, config_.block(),   config_.block()};
    Indices channels{read[1], read[5]};
    Shape extents{sizes[1], sizes[5]};
    if (sizes[1] == 1 && read[1] == 0) {
      channels.erase(channels.begin());
      extents.erase(extents.begin());
    }
    return weight->buffer.shape() == sizes && to_indices(summed) == channels &&
           extents_of(summed) == extents &&
           weight->indices == Indices{at_[1], read[1], *down, *across, at_[5], read[5]};
  }

  // An image's element, or zero outside it.
  const burnish::Load* as_pixel(const Expr& x) const {
    const Apply* guarded = as_call(x, Fn::guard);
    const burnish::Load* read = as_widened_load(guarded ? guarded->arguments[1] : x);
    if (!read || !is_image(read->buffer)) return nullptr;
    if (!guarded) return read;
    const auto* outside = guarded->arguments[2].as<Constant>();
    return outside && outside->value.integer == 0 && tests_edges(guarded->arguments[0], *read)
               ? read
               : nullptr;
  }

  // Returns the tap, which it takes out of `summed`.
  std::optional<Index> match_axis(int number, const Index& read, std::vector<Var>& summed,
                                  Structure& found) const {
    Structure::Axis& axis = found.axes[number];
    axis = {.places = found.result.shape()[2 + number].constant(),
            .size = found.image.shape()[2 + number].constant(),
            .before = -read.offset()};
    const auto step_of = [&](const Var& var) {
      return std::max<int64_t>(stride_of(read, var).value_or(1).offset(), 1);
    };
    axis.stride = step_of(stage_.axes[2 + number]);
    Index tap = 0;
    if (const auto var =
            std::ranges::find_if(summed, [&](const Var& v) { return depends_on(read, v); });
        var != summed.end() && var->extent().is_constant()) {
      axis.taps = var->extent().constant();
      axis.dilation = step_of(*var);
      tap = *var;
      summed.erase(var);
    }
    const bool matches = read == at_[2 + number] * axis.stride + tap * axis.dilation - axis.before;
    return matches && axis.before >= 0 ? std::optional(tap) : std::nullopt;
  }

  const Stage& stage_;
  const Config& config_;
  const Indices at_ = to_indices(stage_.axes);
};

}  // namespace

int64_t Structure::shortcuts() const {
  return std::ranges::count_if(steps, [](const Step& step) { return step.shortcut.has_value(); });
}

std::optional<Structure> find_structure(const Kernel& kernel, const Config& config) {
  if (kernel.stages.size() != 1 || kernel.stages[0].writes.size() != 1) return std::nullopt;
  return Matcher(kernel.stages[0], config).run();
}

}  // namespace burnish::vta
