// Defines a batched matrix of squared distances, tunes it, compiles it and runs it.
// Usage: distances [MODEL.onnx]. With a model, it also stands for that model's nodes of the
// operator com.example.Distances, and the result is model.so.
#include <burnish.hpp>
#include <burnish_compiler.hpp>
#include <cstdio>
#include <numeric>

namespace {

using namespace burnish::compiler;

// a is [batch, m, depth], and b is [batch, n, depth].
Tensor distances(const Tensor& a, const Tensor& b,
                 const std::function<void(Schedule&)>& schedule = nullptr) {
  const Shape left = a.shape(), right = b.shape();
  const auto element = [&](const Expr& n, const Expr& i, const Expr& j) {
    return sum({left[2]}, [&](const Expr& k) { return pow(a(n, i, k) - b(n, j, k), 2); });
  };
  return compute("distances", {left[0], left[1], right[1]}, element, schedule);
}

// A schedule of our own: a tile of totals in registers, over a transposed copy of a piece of `b`.
void register_tile(Schedule& s, const Tensor& b) {
  const std::vector<Loop> axes = s.axes();
  const auto [tiles, row] = s.split(axes[1], s.knob("rows", {4, 2, 6}));
  const Loop columns = s.vectorize(axes[2], s.knob("vectors", {2, 1, 4}));
  s.reorder({tiles, s.reduction_axes()[0], row});
  s.unroll(row);
  s.cache(b, s.parallel({axes[0], columns}));
}

const std::vector<int64_t> sizes{4, 256, 64};

void tune_and_run(const Model& model, const std::string& name) {
  TuneOptions options;
  options.trials = 4;
  for (const TunedTask& task : tune(model, name + ".json", options))
    std::printf("%s: %.1f GFLOPS with %s\n", task.name.c_str(), task.best_gflops,
                task.schedule.c_str());
  compile(model, name + ".so", name + ".json");

  std::vector<float> counting(sizes[0] * sizes[1] * sizes[2]), ones(counting.size(), 1);
  std::iota(counting.begin(), counting.end(), 0);
  burnish::runtime::Session session(burnish::runtime::Model(name + ".so"));
  session.set_input("a", burnish::runtime::view(counting.data(), sizes));
  session.set_input("b", burnish::runtime::view(ones.data(), sizes));
  session.run();
  std::printf("the first distance is %.0f\n", *static_cast<const float*>(session.output(0).data));
}

}  // namespace

int main(int argc, char** argv) try {
  const Shape shape(sizes.begin(), sizes.end());
  const Tensor a = input("a", shape), b = input("b", shape);
  tune_and_run(Model({a, b}, {distances(a, b)}), "automatic");
  tune_and_run(Model({a, b}, {distances(a, b, [&](Schedule& s) { register_tile(s, b); })}), "own");

  if (argc > 1) {
    Model::Options options;
    options.operators["com.example.Distances"] = [](const std::vector<Tensor>& inputs,
                                                    const Attributes&) {
      return std::vector{distances(inputs.at(0), inputs.at(1))};
    };
    compile(Model::load(argv[1], options), "model.so");
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
