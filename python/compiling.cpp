// Reading a model, and compiling it.
#include "driver/compile.h"
#include "driver/fingerprint.h"
#include "errand.h"
#include "ir/print.h"
#include "tune/log/log_file.h"
#include "tune/replay.h"

namespace burnish::python {
namespace {

nb::list describe_ports(const Graph& graph, const std::vector<Port>& ports) {
  nb::list described;
  for (const auto& [name, value] : ports) {
    const TensorType& type = graph.type(value);
    nb::list shape;
    for (const Index& dim : type.shape)
      shape.append(dim.is_constant()
                       ? nb::int_(dim.constant())
                       : to_str(dim.as_var() ? dim.as_var()->name() : to_string(dim)));
    described.append(nb::make_tuple(to_str(name), to_str(to_string(type.dtype)), nb::tuple(shape)));
  }
  return described;
}

nb::tuple describe_model(const ModelSource& source) {
  const Graph graph = on_errand(nb::none(), [&] { return load_model(source); });
  return nb::make_tuple(describe_ports(graph, graph.inputs()),
                        describe_ports(graph, graph.outputs()));
}

nb::dict compile_model(const CompileOptions& options, nb::handle console) {
  const CompileSummary summary = on_errand(console, [&] { return compile(options); });
  nb::dict fields;
  fields["target"] = summary.target;
  fields["kernels"] = summary.kernels;
  fields["tunable_kernels"] = summary.tunable_kernels;
  fields["recorded_kernels"] = summary.recorded_kernels;
  fields["borrowing_kernels"] = summary.borrowing_kernels;
  fields["weights_bytes"] = summary.weights_bytes;
  fields["arena_bytes"] = summary.arena_bytes;
  nb::dict errors;
  for (const QuantizationErrors::Output& output : summary.quantization.outputs)
    errors[to_str(output.name)] = output.rms_share;
  fields["rms_errors"] = errors;
  return fields;
}

}  // namespace

void bind_compiling(nb::module_& core) {
  nb::enum_<DType>(core, "Precision")
      .value("fp32", DType::f32)
      .value("bf16", DType::bf16)
      .value("fp16", DType::f16)
      .value("int8", DType::i8);

  nb::class_<ModelSource>(core, "Source")
      .def("__init__",
           [](ModelSource* self, const Path& model) { new (self) ModelSource{to_text(model)}; })
      .def_rw("format", &ModelSource::format)
      .def_rw("input_shapes", &ModelSource::input_shapes)
      .def_rw("output_names", &ModelSource::output_names)
      .def_rw("typical_sizes", &ModelSource::typical_sizes)
      .def_rw("input_values", &ModelSource::input_values)
      .def_rw("signature", &ModelSource::signature)
      .def_rw("precision", &ModelSource::precision)
      .def_rw("calibration_data", &ModelSource::calibration_data)
      .def("describe", describe_model)
      .def("fingerprint", [](const ModelSource& source) {
        return on_errand(nb::none(), [&] { return fingerprint(source); });
      });

  nb::class_<CompileOptions>(core, "CompileOptions")
      .def("__init__", [](CompileOptions* self,
                          const ModelSource& source) { new (self) CompileOptions{source}; })
      .def_rw("target", &CompileOptions::target)
      .def_rw("threads", &CompileOptions::threads)
      .def_rw("output", &CompileOptions::output)
      .def_rw("header", &CompileOptions::header)
      .def_rw("records", &CompileOptions::records)
      .def_rw("requires_records", &CompileOptions::requires_records)
      .def_rw("module_name", &CompileOptions::module_name);

  core.def("compile", compile_model, nb::arg(), nb::arg().none());
  core.def("target_of_log", [](const Path& log) {
    return on_errand(nb::none(), [&] { return sole_target(read_log(log).records); });
  });
  core.def("resolve_target", [](const std::string& text, std::optional<int> threads) {
    return on_errand(nb::none(), [&] { return to_string(Target::parse(text, threads)); });
  });
}

}  // namespace burnish::python
