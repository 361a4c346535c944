#include "cli/subject.h"

#include <fmt/format.h>

#include "codegen/link.h"
#include "frontend/formats.h"
#include "runtime/package.h"
#include "support/library_format.h"
#include "tune/log/log_file.h"

namespace burnish::cli {
namespace {

Kind kind_of_file(const Path& path) {
  if (is_saved_model(path) || is_checkpoint(path)) return Kind::model;
  if (is_package(path)) return Kind::library;
  const MappedFile file(path);
  const Path suffix = path.extension();
  if (file.text().starts_with("!<arch>\n")) return Kind::static_library;
  if (looks_like_library(file.text()) || suffix == ".so" || suffix == ".dll" || suffix == ".dylib")
    return Kind::library;
  if (suffix == ".a" || suffix == ".lib") return Kind::static_library;
  if (is_mxnet_graph(file.text())) return Kind::model;
  const bool is_log = looks_like_records(file.text()) || suffix == ".json";
  return is_log && suffix != ".onnx" ? Kind::records : Kind::model;
}

}  // namespace

Kind kind_of(const Subject& subject) {
  const std::string& name = subject.name();
  const Kind kind = is_built_in(name) ? Kind::model : kind_of_file(name);
  if (kind != Kind::model && subject.model_flag)
    throw UsageError(
        {.where = *subject.model_flag,
         .cause = fmt::format("it applies to a model, and {} is {}", quote(name),
                              kind == Kind::records ? "a record log" : "compiled already"),
         .cure = "leave it out, or name the model"});
  return kind;
}

Path loadable(const Subject& subject, std::optional<TempDir>& folder) {
  const Kind kind = kind_of(subject);
  if (kind == Kind::library) return subject.name();
  if (kind == Kind::records)
    throw UserError(
        {.where = printable(subject.name()),
         .cause = "it is neither a library nor a model",
         .cure = "if it is a record log, give it to --tuning-records beside the model"});
  CompileOptions options = subject.compile;
  options.output = folder.emplace().path() / package_library_name(this_platform.system);
  options.is_temporary = true;
  if (kind == Kind::static_library)
    relink_static_library(subject.name(), options.output);
  else
    compile(options);
  return options.output;
}

}  // namespace burnish::cli
