// Running a compiled model, from any number of threads.
#include <nanobind/ndarray.h>

#include <list>
#include <new>

#include "device/inputs.h"
#include "errand.h"
#include "runtime/compiled_model.h"
#include "runtime/dlpack.h"
#include "support/console.h"
#include "support/cpu.h"

namespace burnish::python {
namespace {

constexpr size_t most_numpy_axes = 64;

// An array's elements, which stay where they are for as long as this lives.
class Loan {
 public:
  Loan() = default;
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() { PyBuffer_Release(&buffer_); }

  Tensor borrow(nb::handle array, DType type) {
    if (PyObject_GetBuffer(array.ptr(), &buffer_, PyBUF_C_CONTIGUOUS) != 0)
      throw nb::python_error();
    ensure(buffer_.itemsize == size_bytes(type), "an input has been given its port's type");
    return {type,
            {buffer_.shape, buffer_.shape + buffer_.ndim},
            {std::shared_ptr<void>(), static_cast<std::byte*>(buffer_.buf)}};
  }

 private:
  Py_buffer buffer_{};
};

// NumPy has no bfloat16 of its own, so that comes as uint16.
nb::object to_numpy(const Tensor& tensor) {
  const std::vector<size_t> shape(tensor.shape().begin(), tensor.shape().end());
  if (shape.size() > most_numpy_axes)
    throw UserError({.cause = "an output has more axes than NumPy allows", .cure = "reshape it"});
  const DLDataType type = to_dlpack(tensor.dtype() == DType::bf16 ? DType::u16 : tensor.dtype());
  const nb::capsule owner(new Tensor(tensor),
                          [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  return nb::ndarray<nb::numpy>(tensor.bytes().data(), shape.size(), shape.data(), owner, nullptr,
                                {type.code, type.bits, 1})
      .cast();
}

// Memory that is not cleared first. None if the session must find the shape out.
std::optional<Tensor> fresh_output(const abi::Tensor& port) {
  const std::vector<int64_t> shape(port.shape, port.shape + port.rank);
  if (std::ranges::any_of(shape, [](int64_t dim) { return dim < 0; })) return std::nullopt;
  constexpr std::align_val_t alignment{abi::alignment_bytes};
  const auto type = static_cast<DType>(port.dtype);
  const size_t size = Tensor(type, shape, nullptr).bytes().size();
  return Tensor(type, shape,
                {static_cast<std::byte*>(::operator new(size, alignment)),
                 [](std::byte* data) { ::operator delete(data, alignment); }});
}

template <class Work>
void blaming_inputs(const Work& work) {
  try {
    work();
  } catch (const OutOfMemory&) {
    throw;
  } catch (const UserError& error) {
    throw BadInput(error.diagnosis());
  }
}

class Runner {
 public:
  Runner(const Path& path, std::optional<int> threads, int device_id)
      : threads_(threads.value_or(usable_cores())), device_id_(device_id) {
    without_gil([&] { weights_ = model_.emplace(path).weights(); });
  }
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  const abi::Module& module() const { return model_->module(); }
  int threads() const { return threads_; }

  nb::list describe(bool inputs) const {
    nb::list described;
    for (const abi::Tensor& port : inputs ? inputs_of(module()) : outputs_of(module())) {
      nb::list shape;
      for (const int64_t dim : std::span(port.shape, port.rank))
        shape.append(dim >= 0 ? nb::int_(dim)
                              : to_str(inputs ? module().symbols[-1 - dim].name : "?"));
      described.append(nb::make_tuple(
          to_str(port.name), to_str(to_string(static_cast<DType>(port.dtype))), nb::tuple(shape)));
    }
    return described;
  }

  nb::list run(const nb::list& arrays) {
    const Call call(*this, arrays);
    ensure(std::ssize(call.inputs) == module().input_count, "a run is given every input");
    Session& session = call.session();
    without_gil([&] {
      blaming_inputs([&] {
        for (int64_t i = 0; i < module().input_count; ++i)
          session.set_input(i, call.inputs[i].tensor);
      });
      // Each run has new outputs, so that the caller's earlier ones stay as they are.
      for (int64_t i = 0; i < module().output_count; ++i)
        session.set_output(i, fresh_output(module().outputs[i]));
      run_once(session);
    });
    nb::list outputs;
    for (const Tensor& output : session.outputs()) outputs.append(to_numpy(output));
    return outputs;
  }

  nb::tuple time(const nb::list& arrays, int64_t number, int64_t repeat, double min_repeat_ms) {
    Statistics time{};
    rehearse(arrays, [&](Session& session) {
      const auto call = [&] {
        poll_host();
        session.run();
      };
      time = summarize(time_calls(call, {1, number, repeat, min_repeat_ms}));
    });
    return nb::make_tuple(time.mean_ms, time.median_ms, time.std_ms, time.min_ms, time.max_ms);
  }

  nb::tuple profile(const nb::list& arrays, int64_t repeat) {
    std::vector<std::vector<double>> runs_ms;
    rehearse(arrays, [&](Session& session) {
      for (; std::ssize(runs_ms) < repeat; poll_host()) runs_ms.push_back(session.profile());
    });
    nb::list steps;
    for (const auto& [name, kernel, schedule, flops] : steps_of(module()))
      steps.append(nb::make_tuple(to_str(name), to_str(kernel), to_str(schedule), flops));
    return nb::make_tuple(steps, runs_ms);
  }

 private:
  struct Seat {
    explicit Seat(const Runner& runner) : pool(runner.threads_), session(runner.module(), pool) {
      session.set_weights(runner.weights_);
      session.set_device(runner.device_id_);
    }

    ThreadPool pool;
    Session session;
  };

  // What one caller has to itself. It is made and ended under the GIL, which is all that guards the
  // free seats. So no lock can be held at a fork.
  class Call {
   public:
    // An array may be None.
    Call(Runner& runner, const nb::list& arrays)
        : free_seats_(runner.free_seats_), loans_(runner.module().input_count) {
      ensure(arrays.size() == loans_.size(), "there is a place for each input");
      for (size_t i = 0; i < loans_.size(); ++i) {
        const abi::Tensor& port = runner.module().inputs[i];
        if (const nb::object array = arrays[i]; !array.is_none())
          inputs.push_back({port.name, loans_[i].borrow(array, static_cast<DType>(port.dtype))});
      }
      if (free_seats_.empty())
        seat_.emplace_back(runner);
      else
        seat_.splice(seat_.end(), free_seats_, free_seats_.begin());
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { free_seats_.splice(free_seats_.begin(), seat_); }

    Session& session() const { return seat_.front().session; }

    std::vector<NamedTensor> inputs;

   private:
    std::list<Seat>& free_seats_;
    mutable std::list<Seat> seat_;
    std::vector<Loan> loans_;
  };

  // Short of threads or memory, a CPU refuses nothing but inputs.
  void run_once(Session& session) const {
    if (!accelerator_of(module()).empty()) return session.run();
    blaming_inputs([&] { session.run(); });
  }

  // Does `work` after a first run, with made-up inputs for those that are None.
  void rehearse(const nb::list& arrays, const std::function<void(Session&)>& work) {
    const Call call(*this, arrays);
    Session& session = call.session();
    Errand::run(nb::none(), [&] {
      blaming_inputs([&] { set_inputs(session, module(), call.inputs, {}, notice); });
      for (int64_t i = 0; i < module().output_count; ++i) session.set_output(i, std::nullopt);
      run_once(session);
      work(session);
    });
  }

  std::optional<CompiledModel> model_;
  const void* weights_ = nullptr;
  int threads_;
  int device_id_;
  std::list<Seat> free_seats_;  // The warmest first.
};

// What np.from_dlpack() refuses. None unless the tensor is that.
nb::object view_bfloat16(nb::handle tensor) {
  nb::ndarray<nb::ro, nb::device::cpu> array;
  const DLDataType type = to_dlpack(DType::bf16);
  if (!nb::try_cast(tensor, array, /*convert=*/false) ||
      array.dtype() != nb::dlpack::dtype{type.code, type.bits, 1})
    return nb::none();
  const std::vector<size_t> shape(array.shape_ptr(), array.shape_ptr() + array.ndim());
  return nb::ndarray<nb::numpy, const uint16_t>(array.data(), shape.size(), shape.data(),
                                                array.cast(), array.stride_ptr())
      .cast();
}

}  // namespace

void bind_running(nb::module_& core) {
  nb::class_<Runner>(core, "Runner")
      .def(nb::init<const Path&, std::optional<int>, int>())
      .def("inputs", [](const Runner& runner) { return runner.describe(true); })
      .def("outputs", [](const Runner& runner) { return runner.describe(false); })
      .def("target", [](const Runner& runner) { return to_str(runner.module().target); })
      .def("threads", &Runner::threads)
      .def("run", &Runner::run)
      .def("time", &Runner::time)
      .def("profile", &Runner::profile);
  core.def("view_bfloat16", view_bfloat16);
}

}  // namespace burnish::python
