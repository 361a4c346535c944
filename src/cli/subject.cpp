#include "cli/subject.h"

#include <fmt/core.h>

#include "support/dynamic_library.h"
#include "support/text.h"
#include "tune/log/log_file.h"

namespace burnish::cli {
namespace {

Kind kind_of_file(const Path& path) {
  const MappedFile file(path);
  const Path suffix = path.extension();
  if (looks_like_library(file.text()) || suffix == ".so") return Kind::library;
  if (suffix == ".tar" || suffix == ".dll" || suffix == ".dylib" || suffix == ".a")
    throw UserError(
        {.where = printable(path.string()),
         .cause = fmt::format("this version of Burnish reads no {} files", suffix.string()),
         .cure = "compile the model to a .so"});
  const bool is_log = looks_like_records(file.text()) || suffix == ".json";
  return is_log && suffix != ".onnx" ? Kind::records : Kind::model;
}

}  // namespace

Kind kind_of(const Subject& subject) {
  const std::string& name = subject.name();
  const Kind kind =
      name.starts_with("zoo:") || name.starts_with("op:") ? Kind::model : kind_of_file(name);
  if (kind != Kind::model && subject.model_flag)
    throw UsageError(
        {.where = *subject.model_flag,
         .cause = fmt::format("it applies to a model, and {} is {}", quote(name),
                              kind == Kind::library ? "compiled already" : "a record log"),
         .cure = "leave it out, or name the model"});
  return kind;
}

}  // namespace burnish::cli
