// burnish_compiler.hpp. Each of its handles holds one of this folder's objects.
#include <fmt/format.h>

#include <burnish_compiler.hpp>

#include "api/graphs.h"
#include "api/tracer.h"
#include "driver/compile.h"
#include "driver/tune.h"
#include "support/cpu.h"
#include "support/host.h"
#include "support/loaded_file.h"
#include "support/process.h"
#include "support/text.h"

namespace burnish::compiler {

static_assert(static_cast<DType>(Type::float64) == DType::f64);

struct detail::Access {
  template <class T>
  static std::shared_ptr<const T> held(const Handle& handle) {
    return std::static_pointer_cast<const T>(handle.held_);
  }

  template <class Public>
  static Public wrap(std::shared_ptr<const void> held) {
    return Public(std::move(held));
  }

  static Expr call(const Formula& formula, const std::vector<Expr>& at) {
    if (formula.rank_.value_or(at.size()) != at.size())
      throw UserError({.cause = fmt::format(
                           "a function of {} is given for a shape of rank {}",
                           count_of(static_cast<int64_t>(*formula.rank_), "parameter"), at.size()),
                       .cure = "give it one for each axis"});
    return formula.call_(at);
  }
};

namespace {

using detail::Access;

// The handle that stands for each object, and the other way.
Expr outside(const api::Element& x) {
  return Access::wrap<Expr>(std::make_shared<const api::Element>(x));
}
Tensor outside(const api::ArrayPointer& array) { return Access::wrap<Tensor>(array); }
Loop outside(api::Tracer::Loop loop) {
  return Access::wrap<Loop>(std::make_shared<const api::Tracer::Loop>(loop));
}

api::Element inside(const Expr& x) { return *Access::held<api::Element>(x); }
api::ArrayPointer inside(const Tensor& tensor) { return Access::held<api::Array>(tensor); }
api::Tracer::Loop inside(const Loop& loop) { return *Access::held<api::Tracer::Loop>(loop); }
api::Tracer& inside(const Schedule& schedule) {
  return const_cast<api::Tracer&>(*Access::held<api::Tracer>(schedule));
}

template <class T>
auto all_outside(const std::vector<T>& objects) {
  std::vector<decltype(outside(objects[0]))> handles;
  for (const T& object : objects) handles.push_back(outside(object));
  return handles;
}

template <class T>
auto all_inside(const std::vector<T>& handles) {
  std::vector<decltype(inside(handles[0]))> objects;
  for (const T& handle : handles) objects.push_back(inside(handle));
  return objects;
}

api::Formula inside(const Formula& formula) {
  return [&](const api::Elements& at) { return inside(Access::call(formula, all_outside(at))); };
}

Expr applied(Fn fn, const std::vector<Expr>& arguments) {
  return outside(api::apply(fn, all_inside(arguments)));
}

Expr folded(Reducer reducer, const Shape& extents, const Formula& term) {
  return outside(api::reduce_over(reducer, all_inside(extents), inside(term)));
}

std::shared_ptr<const ModelSource> source_of(std::string name, InputShapes shapes, OwnParts parts) {
  ModelSource source{.model = std::move(name), .input_shapes = std::move(shapes)};
  source.own = std::make_shared<const OwnParts>(std::move(parts));
  return std::make_shared<const ModelSource>(std::move(source));
}

template <class Number>
std::optional<Number> positive(std::optional<Number> number, const char* name, int64_t most) {
  if (!number || (*number > 0 && *number <= static_cast<Number>(most))) return number;
  throw UserError({.where = name,
                   .cause = fmt::format("{} is out of range", *number),
                   .cure = fmt::format("give a positive number, up to {}", most)});
}

constexpr int64_t most_budget = 1'000'000'000;

// The worker, the emitter and a bundled linker are all found by way of the command. It lies in
// PREFIX/bin, and this library one or two folders below PREFIX.
bool adopt_command() {
  static const char landmark = 0;
  static const bool is_found = [] {
    const Path folder = loaded_file_of(&landmark).parent_path();
    for (const Path& prefix : {folder.parent_path(), folder.parent_path().parent_path()}) {
      const std::optional<Path> command = find_program("burnish", prefix / "bin");
      if (!command || command->parent_path() != prefix / "bin") continue;
      set_own_executable(*command);
      return true;
    }
    return false;
  }();
  return is_found;
}

}  // namespace

Expr Expr::of(int64_t number) { return outside(api::integer_literal(number)); }
Expr Expr::of(double number) { return outside(api::real_literal(number)); }
Type Expr::type() const { return static_cast<Type>(api::settled(inside(*this)).dtype()); }

std::optional<int64_t> Expr::as_integer() const { return api::as_integer(inside(*this)); }

Expr operator-(const Expr& x) { return applied(Fn::neg, {x}); }
Expr operator+(const Expr& a, const Expr& b) { return applied(Fn::add, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return applied(Fn::sub, {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return applied(Fn::mul, {a, b}); }

Expr operator/(const Expr& a, const Expr& b) {
  if (a.type() >= Type::float16 || b.type() >= Type::float16) return applied(Fn::div, {a, b});
  return outside(api::floor_divide(inside(a), inside(b)));
}

Expr operator%(const Expr& a, const Expr& b) {
  return outside(api::remainder(inside(a), inside(b)));
}

Expr operator==(const Expr& a, const Expr& b) { return applied(Fn::equal, {a, b}); }
Expr operator!=(const Expr& a, const Expr& b) { return ~(a == b); }
Expr operator<(const Expr& a, const Expr& b) { return applied(Fn::less, {a, b}); }
Expr operator<=(const Expr& a, const Expr& b) { return applied(Fn::less_equal, {a, b}); }
Expr operator>(const Expr& a, const Expr& b) { return applied(Fn::less, {b, a}); }
Expr operator>=(const Expr& a, const Expr& b) { return applied(Fn::less_equal, {b, a}); }

Expr operator~(const Expr& x) { return applied(Fn::bit_not, {x}); }
Expr operator&(const Expr& a, const Expr& b) { return applied(Fn::bit_and, {a, b}); }
Expr operator|(const Expr& a, const Expr& b) { return applied(Fn::bit_or, {a, b}); }
Expr operator^(const Expr& a, const Expr& b) { return applied(Fn::bit_xor, {a, b}); }

Expr abs(const Expr& x) { return applied(Fn::abs, {x}); }
Expr floor(const Expr& x) { return applied(Fn::floor, {x}); }
Expr ceil(const Expr& x) { return applied(Fn::ceil, {x}); }
Expr round(const Expr& x) { return applied(Fn::round, {x}); }
Expr sqrt(const Expr& x) { return applied(Fn::sqrt, {x}); }
Expr exp(const Expr& x) { return applied(Fn::exp, {x}); }
Expr log(const Expr& x) { return applied(Fn::log, {x}); }
Expr sin(const Expr& x) { return applied(Fn::sin, {x}); }
Expr cos(const Expr& x) { return applied(Fn::cos, {x}); }
Expr atan(const Expr& x) { return applied(Fn::atan, {x}); }
Expr tanh(const Expr& x) { return applied(Fn::tanh, {x}); }
Expr sigmoid(const Expr& x) { return applied(Fn::sigmoid, {x}); }
Expr erf(const Expr& x) { return applied(Fn::erf, {x}); }
Expr pow(const Expr& a, const Expr& b) { return applied(Fn::pow, {a, b}); }
Expr minimum(const Expr& a, const Expr& b) { return applied(Fn::min, {a, b}); }
Expr maximum(const Expr& a, const Expr& b) { return applied(Fn::max, {a, b}); }

Expr cast(const Expr& x, Type type) {
  return outside(api::convert(inside(x), static_cast<DType>(type)));
}

Expr where(const Expr& condition, const Expr& a, const Expr& b) {
  return outside(api::where(inside(condition), inside(a), inside(b)));
}

Expr sum(const Shape& extents, const Formula& term) { return folded(Reducer::sum, extents, term); }
Expr prod(const Shape& extents, const Formula& term) {
  return folded(Reducer::product, extents, term);
}
Expr min(const Shape& extents, const Formula& term) { return folded(Reducer::min, extents, term); }
Expr max(const Shape& extents, const Formula& term) { return folded(Reducer::max, extents, term); }
Expr argmin(const Shape& extents, const Formula& term) {
  return folded(Reducer::first_min, extents, term);
}
Expr argmax(const Shape& extents, const Formula& term) {
  return folded(Reducer::first_max, extents, term);
}

Type Tensor::type() const { return static_cast<Type>(inside(*this)->buffer.dtype()); }
Shape Tensor::shape() const { return all_outside(api::elements_of(inside(*this)->buffer.shape())); }

Expr Tensor::operator()(const std::vector<Expr>& indices) const {
  return outside(api::read(inside(*this), all_inside(indices)));
}

Expr dimension(const std::string& name, int64_t typical) {
  return outside(api::dimension(name, typical));
}

Tensor input(const std::string& name, const Shape& shape, Type type) {
  return outside(api::make_input(name, all_inside(shape), static_cast<DType>(type)));
}

Tensor constant(const void* data, const std::vector<int64_t>& shape, Type type) {
  return outside(api::make_constant(static_cast<DType>(type), shape, data));
}

int64_t Schedule::knob(const std::string& name, const std::vector<int64_t>& values) {
  return inside(*this).knob(name, values);
}

void Schedule::skip() { inside(*this).skip(); }
std::vector<Loop> Schedule::axes() const { return all_outside(inside(*this).axes()); }
std::vector<Loop> Schedule::reduction_axes() const {
  return all_outside(inside(*this).reduction_axes());
}

std::pair<Loop, Loop> Schedule::split(const Loop& loop, int64_t size) {
  const auto [outer, inner] = inside(*this).split(inside(loop), size);
  return {outside(outer), outside(inner)};
}

Loop Schedule::fuse(const std::vector<Loop>& loops) {
  return outside(inside(*this).fuse(all_inside(loops)));
}
void Schedule::reorder(const std::vector<Loop>& loops) { inside(*this).reorder(all_inside(loops)); }
void Schedule::unroll(const Loop& loop) { inside(*this).unroll(inside(loop)); }

Loop Schedule::vectorize(const Loop& loop, int64_t vectors) {
  return outside(inside(*this).vectorize(inside(loop), vectors));
}

Loop Schedule::parallel(const std::vector<Loop>& loops) {
  return outside(inside(*this).parallel(all_inside(loops)));
}

void Schedule::cache(const Tensor& operand, const Loop& loop) {
  inside(*this).cache(inside(operand)->buffer, inside(loop));
}

Tensor compute(const std::string& name, const Shape& shape, const Formula& element,
               const std::function<void(Schedule&)>& schedule) {
  api::ScheduleFunction trace;
  if (schedule)
    trace = [&](const std::shared_ptr<api::Tracer>& tracer) {
      auto handle = Access::wrap<Schedule>(tracer);
      schedule(handle);
    };
  return outside(api::compute_array(name, all_inside(shape), inside(element), trace));
}

Model::Model(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs)
    : Handle(source_of(std::string(api::own_model_name), {},
                       api::own_model(all_inside(inputs), all_inside(outputs)))) {}

Model Model::load(const std::string& path, const Options& options) {
  OwnParts parts;
  for (const auto& entry : options.operators)
    parts.converters[entry.first] = api::own_converter(
        [define = entry.second](const api::Arrays& inputs, const OwnAttributes& attributes) {
          return all_inside(define(all_outside(inputs), attributes));
        });
  return Access::wrap<Model>(source_of(path, options.input_shapes, std::move(parts)));
}

std::vector<TunedTask> tune(const Model& model, const std::string& records,
                            const TuneOptions& options) {
  if (!adopt_command())
    throw UserError({.cause = "the command `burnish` is not installed with this library",
                     .cure = "install all of Burnish, since the command does the measuring"});
  const TuneReport report =
      burnish::tune({.source = *Access::held<ModelSource>(model),
                     .target = options.target,
                     .threads = positive(options.threads, "threads", most_threads),
                     .output = to_path(records),
                     .tuner = options.tuner,
                     .seed = options.seed,
                     .budget = {.trials = positive(options.trials, "trials", most_budget),
                                .seconds = positive(options.time_budget_seconds,
                                                    "time_budget_seconds", most_budget)}});
  std::vector<TunedTask> tasks;
  for (const TaskReport& task : report.tasks)
    tasks.push_back(
        {task.name, task.trials, task.failed, task.schedule, task.best_ms, task.best_gflops});
  return tasks;
}

void compile(const Model& model, const std::string& output,
             const std::optional<std::string>& records, const CompileOptions& options) {
  adopt_command();
  burnish::compile({.source = *Access::held<ModelSource>(model),
                    .target = options.target,
                    .threads = positive(options.threads, "threads", most_threads),
                    .output = to_path(output),
                    .records = records ? std::optional(to_path(*records)) : std::nullopt,
                    .requires_records = options.require_records,
                    .module_name = options.module_name});
}

}  // namespace burnish::compiler
