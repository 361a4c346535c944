// Operators of the user's own: src/api, for burnish/operators.py.
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "api/graphs.h"
#include "errand.h"
#include "frontend/load.h"
#include "ir/print.h"

namespace burnish::python {
namespace {

using api::Element;
using api::Elements;
using api::Tracer;

// nanobind cannot hold what is const.
struct HeldArray {
  api::ArrayPointer array;
};

api::Arrays arrays_of(const std::vector<HeldArray>& held) {
  api::Arrays arrays;
  for (const HeldArray& one : held) arrays.push_back(one.array);
  return arrays;
}

api::Formula formula_of(nb::handle function) {
  return [function](const Elements& at) { return nb::cast<Element>(function(at)); };
}

// It borrows `define`, so that any thread may copy or drop it.
OwnConverter converter_of(nb::handle define) {
  return api::own_converter([define](const api::Arrays& inputs, const OwnAttributes& attributes) {
    return Errand::current()->in_python([&] {
      nb::list tensors;
      for (const api::ArrayPointer& input : inputs) tensors.append(HeldArray{input});
      nb::dict named;
      for (const auto& [name, value] : attributes) {
        const auto* text = std::get_if<std::string>(&value);
        named[to_str(name)] = text ? to_str(*text) : nb::cast(value);
      }
      return arrays_of(nb::cast<std::vector<HeldArray>>(define(tensors, named)));
    });
  });
}

// By the names that the IR prints.
template <class Enum>
Enum named(const std::string& name, Enum last) {
  for (int i = 0; i <= static_cast<int>(last); ++i)
    if (to_string(static_cast<Enum>(i)) == name) return static_cast<Enum>(i);
  throw InternalError("nothing is called " + name);
}

DType type_named(const std::string& name) { return named(name, DType::f64); }

void bind_elements(nb::module_& operators) {
  nb::class_<Element>(operators, "Element")
      .def("dtype", [](const Element& x) { return to_str(to_string(api::settled(x).dtype())); })
      .def("as_integer", api::as_integer)
      .def("text", [](const Element& x) { return to_str(to_string(api::settled(x))); });
  operators.def("integer", api::integer_literal);
  operators.def("real", api::real_literal);
  operators.def("dimension", api::dimension);
  operators.def("floor_divide", api::floor_divide);
  operators.def("remainder", api::remainder);
  operators.def("where", api::where);
  operators.def("convert", [](const Element& x, const std::string& type) {
    return api::convert(x, type_named(type));
  });
  operators.def("apply", [](const std::string& fn, const Elements& arguments) {
    return api::apply(named(fn, Fn::bit_xor), arguments);
  });
  operators.def("reduce", [](const std::string& reducer, const Elements& extents, nb::handle term) {
    return api::reduce_over(named(reducer, Reducer::first_min), extents, formula_of(term));
  });
}

void bind_arrays(nb::module_& operators) {
  nb::class_<HeldArray>(operators, "Array")
      .def("name", [](const HeldArray& self) { return to_str(self.array->buffer.name()); })
      .def("dtype",
           [](const HeldArray& self) { return to_str(to_string(self.array->buffer.dtype())); })
      .def("shape",
           [](const HeldArray& self) { return api::elements_of(self.array->buffer.shape()); })
      .def("read",
           [](const HeldArray& self, const Elements& at) { return api::read(self.array, at); });
  operators.def("input",
                [](const std::string& name, const Elements& shape, const std::string& type) {
                  return HeldArray{api::make_input(name, shape, type_named(type))};
                });
  operators.def("constant", [](const nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>& data,
                               const std::string& type) {
    ensure(std::cmp_equal(data.itemsize(), size_bytes(type_named(type))), "the data has that type");
    return HeldArray{api::make_constant(
        type_named(type), {data.shape_ptr(), data.shape_ptr() + data.ndim()}, data.data())};
  });
  operators.def(
      "compute",
      [](const std::string& name, const Elements& shape, nb::handle element, nb::handle schedule) {
        api::ScheduleFunction trace;
        if (!schedule.is_none())
          trace = [&](const std::shared_ptr<Tracer>& tracer) { schedule(tracer); };
        return HeldArray{api::compute_array(name, shape, formula_of(element), trace)};
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

void bind_schedules(nb::module_& operators) {
  const nb::class_<Tracer::Loop> loop(operators, "Loop");
  nb::class_<Tracer>(operators, "Tracer")
      .def("knob", &Tracer::knob)
      .def("knobs", &Tracer::knobs)
      .def("skip", &Tracer::skip)
      .def("axes", &Tracer::axes)
      .def("reduction_axes", &Tracer::reduction_axes)
      .def("split", &Tracer::split)
      .def("fuse", &Tracer::fuse)
      .def("reorder", &Tracer::reorder)
      .def("unroll", &Tracer::unroll)
      .def("vectorize", &Tracer::vectorize)
      .def("parallel", &Tracer::parallel)
      .def("cache", [](Tracer& self, const HeldArray& operand, Tracer::Loop at) {
        self.cache(operand.array->buffer, at);
      });
}

void bind_models(nb::module_& operators) {
  operators.def(
      "source", [](const std::vector<HeldArray>& inputs, const std::vector<HeldArray>& outputs) {
        ModelSource source{std::string(api::own_model_name)};
        source.own =
            std::make_shared<const OwnParts>(api::own_model(arrays_of(inputs), arrays_of(outputs)));
        return source;
      });
  operators.def(
      "set_operators",
      [](ModelSource& source, const nb::dict& definitions) {
        OwnParts parts;
        for (const auto& [op, define] : definitions)
          parts.converters.emplace(nb::cast<std::string>(op), converter_of(define));
        source.own = std::make_shared<const OwnParts>(std::move(parts));
      },
      nb::keep_alive<1, 2>());
}

}  // namespace

void bind_operators(nb::module_& core) {
  nb::module_ operators = core.def_submodule("operators");
  bind_elements(operators);
  bind_arrays(operators);
  bind_schedules(operators);
  bind_models(operators);
}

}  // namespace burnish::python
