#include <system_error>

#include "device/failure.h"
#include "errand.h"
#include "support/error.h"
#include "support/file.h"
#include "support/hash.h"

namespace burnish::python {
namespace {

void raise_ours(const char* kind, const Diagnosis& diagnosis) {
  const nb::object error = nb::module_::import_("burnish._errors")
                               .attr("from_core")(kind, to_str(diagnosis.where),
                                                  to_str(diagnosis.cause), to_str(diagnosis.cure));
  PyErr_SetObject(error.type().ptr(), error.ptr());
}

void raise_bug(const std::exception& error) {
  raise_ours("InternalError", {.where = "this is a bug in Burnish, which is worth reporting",
                               .cause = error.what()});
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Interrupted&) {
    PyErr_SetNone(PyExc_SystemExit);  // Otherwise the errand has an exception of Python's own.
  } catch (const OutOfMemory& error) {
    PyErr_SetObject(PyExc_MemoryError, to_str(error.what()).ptr());
  } catch (const BadInput& error) {
    raise_ours("InputError", error.diagnosis());
  } catch (const UserError& error) {
    raise_ours("Error", error.diagnosis());
  } catch (const std::system_error& error) {
    raise_ours("Error", {.cause = error.what()});
  } catch (const std::logic_error& error) {
    raise_bug(error);
  } catch (const Failure& error) {
    raise_bug(error);
  }
}

void bind_process(nb::module_& core) {
  core.attr("version") = BURNISH_VERSION;
  core.def("set_command", set_own_executable);
  core.def("end_errands", Errand::end_all);
  core.def("poll", poll_host);
  core.def("hash_file", [](const Path& path) {
    return on_errand(nb::none(), [&] { return hash_hex(MappedFile(path).bytes()); });
  });
  core.def("copy_file", [](const Path& from, const Path& to) {
    Errand::run(nb::none(), [&] { write_file(to, MappedFile(from).bytes()); });
  });
}

}  // namespace
}  // namespace burnish::python

NB_MODULE(_core, core) {
  using namespace burnish::python;
  nb::set_leak_warnings(false);  // Daemon threads and forked children keep what they hold.
  nb::register_exception_translator(translate);
  bind_process(core);
  bind_compiling(core);
  bind_running(core);
  bind_cluster(core);
  bind_tuning(core);
  bind_operators(core);
}
