// Burnish's compiler for C++17: tune and compile models, with operators of your own.
// Link Burnish::compiler, and run what it writes with burnish.hpp.
//
//   Tensor a = input("a", {512, 64}), b = input("b", {512, 64});
//   Tensor d = compute("distances", {512, 512}, [&](Expr i, Expr j) {
//     return sum({64}, [&](Expr k) { return pow(a(i, k) - b(j, k), 2); });
//   });
//   Model model({a, b}, {d});
//   tune(model, "records.json");
//   compile(model, "distances.so", "records.json");
//
// A mistake throws a std::runtime_error that says where, why and what to do, from the call that
// made it. Expressions, tensors and models are immutable handles, which are cheap to copy.
#ifndef BURNISH_COMPILER_HPP
#define BURNISH_COMPILER_HPP

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace burnish::compiler {

namespace detail {

struct Access;

// Hides what it holds.
class Handle {
 protected:
  explicit Handle(std::shared_ptr<const void> held) : held_(std::move(held)) {}
  Handle(const Handle&) = default;  // With no move, so that none is ever empty.
  Handle& operator=(const Handle&) = default;
  ~Handle() = default;

 private:
  friend struct Access;
  std::shared_ptr<const void> held_;
};

}  // namespace detail

// clang-format off
enum class Type : uint8_t {
  boolean, int8, int16, int32, int64, uint8, uint16, uint32, uint64,
  float16, bfloat16,  // These are only stored. Arithmetic on them is in float32.
  float32, float64,
};
// clang-format on

// ---- Expressions

// A number, an index, or the value of one element. A C++ number takes the type of the operand
// beside it. Otherwise a float wins over an integer, and the wider type over the narrower.
class Expr : public detail::Handle {
 public:
  template <class Number, std::enable_if_t<std::is_arithmetic_v<Number>, int> = 0>
  Expr(Number number)  // NOLINT(google-explicit-constructor)
      : Expr(of(
            static_cast<std::conditional_t<std::is_integral_v<Number>, int64_t, double>>(number))) {
  }

  Type type() const;
  std::optional<int64_t> as_integer() const;  // If it is a fixed one.

 private:
  friend struct detail::Access;
  using Handle::Handle;
  static Expr of(int64_t number);
  static Expr of(double number);
};

using Shape = std::vector<Expr>;

Expr operator-(const Expr& x);
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a,
               const Expr& b);  // Integers round down, and give 0 for a divisor of 0.
Expr operator%(const Expr& a, const Expr& b);  // With the sign of the divisor.

Expr operator==(const Expr& a, const Expr& b);
Expr operator!=(const Expr& a, const Expr& b);
Expr operator<(const Expr& a, const Expr& b);
Expr operator<=(const Expr& a, const Expr& b);
Expr operator>(const Expr& a, const Expr& b);
Expr operator>=(const Expr& a, const Expr& b);

// The logic of conditions, and the bits of integers.
Expr operator~(const Expr& x);
Expr operator&(const Expr& a, const Expr& b);
Expr operator|(const Expr& a, const Expr& b);
Expr operator^(const Expr& a, const Expr& b);

Expr abs(const Expr& x);
Expr floor(const Expr& x);
Expr ceil(const Expr& x);
Expr round(const Expr& x);  // Ties go to the even side.
Expr sqrt(const Expr& x);
Expr exp(const Expr& x);
Expr log(const Expr& x);
Expr sin(const Expr& x);
Expr cos(const Expr& x);
Expr atan(const Expr& x);
Expr tanh(const Expr& x);
Expr sigmoid(const Expr& x);
Expr erf(const Expr& x);
Expr pow(const Expr& a, const Expr& b);
Expr minimum(const Expr& a, const Expr& b);
Expr maximum(const Expr& a, const Expr& b);

// From a float to an integer it saturates.
Expr cast(const Expr& x, Type type);

// A condition on indices protects the reads of the side that it does not choose.
Expr where(const Expr& condition, const Expr& a, const Expr& b);

// A function from indices to an element. It takes an Expr for each axis, or one std::vector of
// them.
class Formula {
 public:
  template <class Function>
  Formula(Function function) {  // NOLINT(google-explicit-constructor)
    bind(std::move(function), std::index_sequence<>());
  }

 private:
  friend struct detail::Access;

  template <size_t>
  using Index = const Expr&;

  template <class Function, size_t... axes>
  void bind(Function function, std::index_sequence<axes...> /*unused*/) {
    if constexpr (std::is_invocable_v<Function, Index<axes>...>) {
      rank_ = sizeof...(axes);
      call_ = [function]([[maybe_unused]] const std::vector<Expr>& at) -> Expr {
        return function(at[axes]...);
      };
    } else if constexpr (sizeof...(axes) < 12) {
      bind(std::move(function), std::make_index_sequence<sizeof...(axes) + 1>());
    } else {
      call_ = std::move(function);
    }
  }

  std::function<Expr(const std::vector<Expr>&)> call_;
  std::optional<size_t> rank_;
};

// Each folds a term over some axes, in any order. A tensor's formula has at most one reduction.
Expr sum(const Shape& extents, const Formula& term);
Expr prod(const Shape& extents, const Formula& term);
Expr min(const Shape& extents, const Formula& term);
Expr max(const Shape& extents, const Formula& term);
// The row-major position of the first extreme.
Expr argmin(const Shape& extents, const Formula& term);
Expr argmax(const Shape& extents, const Formula& term);

// ---- Tensors

class Tensor : public detail::Handle {
 public:
  Type type() const;
  Shape shape() const;

  // An index that comes from data is clamped to its axis. Any other must be shown to lie inside.
  Expr operator()(const std::vector<Expr>& indices) const;
  template <class... Indices>
  Expr operator()(const Indices&... indices) const {
    return (*this)(std::vector<Expr>{indices...});
  }

 private:
  friend struct detail::Access;
  using Handle::Handle;
};

// A size that each run gives. Schedules are chosen for the typical one.
Expr dimension(const std::string& name, int64_t typical);

Tensor input(const std::string& name, const Shape& shape, Type type = Type::float32);

// Copies the row-major elements at `data`.
Tensor constant(const void* data, const std::vector<int64_t>& shape, Type type = Type::float32);

// ---- Schedules

class Loop : public detail::Handle {
  friend struct detail::Access;
  using Handle::Handle;
};

// The loops of one tensor: at first one for each axis, around one for each axis of its reduction.
// No directive changes a result, other than by the order of a reduction.
class Schedule : public detail::Handle {
 public:
  // One of `values`. The first of every knob is the untuned default, and `tune` tries the others.
  int64_t knob(const std::string& name, const std::vector<int64_t>& values);
  // Leaves this setting of the knobs out.
  void skip();

  std::vector<Loop> axes() const;
  std::vector<Loop> reduction_axes() const;

  // An outer loop, and an inner one of `size` iterations, which ends early in the last piece.
  std::pair<Loop, Loop> split(const Loop& loop, int64_t size);
  Loop fuse(const std::vector<Loop>& loops);
  // These loops change places among themselves, to stand in this order from the outermost.
  void reorder(const std::vector<Loop>& loops);
  void unroll(const Loop& loop);
  // Cuts so many of the target's vectors from the loop, and puts them inside all other loops.
  // Returns what is left in its place.
  Loop vectorize(const Loop& loop, int64_t vectors = 1);
  // Puts the loops outermost, as one that the threads divide. Returns that one, for `cache`.
  Loop parallel(const std::vector<Loop>& loops);
  // Each iteration of `loop` first copies what the reduction will read of `operand`, in the order
  // of the loops inside. A constant is rearranged once instead, when it is compiled.
  void cache(const Tensor& operand, const Loop& loop);

 private:
  friend struct detail::Access;
  using Handle::Handle;
};

// The name is an identifier. Without a schedule, Burnish finds its own. With one, that function is
// called now, once for every setting of its knobs.
Tensor compute(const std::string& name, const Shape& shape, const Formula& element,
               const std::function<void(Schedule&)>& schedule = nullptr);

// ---- Models

using Attribute = std::variant<int64_t, double, std::string, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;
using Attributes = std::map<std::string, Attribute>;

// From the inputs and attributes of an ONNX node to its outputs. `tune` and `compile` call it.
using Operator = std::function<std::vector<Tensor>(const std::vector<Tensor>&, const Attributes&)>;

class Model : public detail::Handle {
 public:
  struct Options {
    std::map<std::string, std::vector<int64_t>> input_shapes;
    // By the name of the nodes' operator, after any domain: "com.example.Distances".
    std::map<std::string, Operator> operators;
  };

  Model(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs);
  // Whatever the command takes as a MODEL. It is read by `tune` and by `compile`.
  static Model load(const std::string& path, const Options& options = {});

 private:
  friend struct detail::Access;
  using Handle::Handle;
};

// Each is the command's flag of that name, and has its default.
struct TuneOptions {
  std::string target = "llvm";
  std::optional<int> threads;
  std::optional<int64_t> trials;
  std::optional<double> time_budget_seconds;
  std::string tuner = "xgb";
  uint64_t seed = 0;
};

struct TunedTask {
  std::string name;
  int64_t trials;
  int64_t failed;
  std::string schedule;  // The best. It is empty if none was valid, and the figures are then 0.
  double best_ms;
  double best_gflops;
};

// Appends to `records`, or resumes from them. It starts the `burnish` command of its installation
// to measure, and prints its progress to standard error.
std::vector<TunedTask> tune(const Model& model, const std::string& records,
                            const TuneOptions& options = {});

struct CompileOptions {
  std::optional<std::string> target;  // None: that of the records, or else this machine.
  std::optional<int> threads;
  std::string module_name = "model";
  bool require_records = false;
};

// The suffix of `output` says what it is to be: .tar, .so, .dll, .dylib or .a.
void compile(const Model& model, const std::string& output,
             const std::optional<std::string>& records = std::nullopt,
             const CompileOptions& options = {});

}  // namespace burnish::compiler

#endif
