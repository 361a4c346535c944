// The parts of `burnish._core`. burnish/_core.pyi describes them, and the package's Python checks
// what it passes them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string_view>

#include "support/error.h"

namespace burnish {
struct Cluster;
}

namespace burnish::python {

namespace nb = nanobind;

// It becomes a burnish.InputError.
struct BadInput : UserError {
  using UserError::UserError;
};

void bind_compiling(nb::module_& core);
void bind_running(nb::module_& core);
void bind_tuning(nb::module_& core);
void bind_cluster(nb::module_& core);
void bind_operators(nb::module_& core);

// Over a burnish._ray.Cluster, which outlives it.
Cluster to_cluster(nb::handle cluster, double wait_seconds);

// A model's names need not be UTF-8.
inline nb::object to_str(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

}  // namespace burnish::python
