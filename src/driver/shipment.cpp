#include "driver/shipment.h"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

#include "codegen/header.h"
#include "driver/graph_json.h"
#include "runtime/package.h"
#include "runtime/params.h"
#include "support/host.h"
#include "support/tar.h"
#include "target/triple.h"
#include "tune/emitter.h"

namespace burnish {
namespace {

struct Suffix {
  std::string_view text;
  Form form;
  std::optional<System> system;
};

constexpr auto suffixes = std::to_array<Suffix>({
    {".tar", Form::package},
    {".so", Form::shared_library, System::gnu_linux},
    {".dll", Form::shared_library, System::windows},
    {".dylib", Form::shared_library, System::macos},
    {".a", Form::static_library},
    {".lib", Form::static_library, System::windows},
});

const Suffix& suffix_of(const Path& output) {
  std::string ending = to_text(output.extension());
  for (char& letter : ending)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const Suffix& suffix : suffixes)
    if (ending == suffix.text) return suffix;
  throw UserError({.cause = fmt::format("{} does not say what to write", quote(to_text(output))),
                   .cure = "give a name that ends in .tar, .so, .dll, .dylib or .a"});
}

Form choose_form(const CompileOptions& options, const Target& target) {
  const Suffix suffix =
      options.is_temporary ? Suffix{"", Form::shared_library} : suffix_of(options.output);
  if (target.system == System::bare_metal && suffix.form != Form::static_library)
    throw UserError({.where = "target " + quote(to_string(target)),
                     .cause = "bare metal loads no libraries",
                     .cure = "compile to an --output that ends in .a, and link that"});
  if (!suffix.system || suffix.system == target.system) return suffix.form;
  const Arch arch = triple_of({target.arch, *suffix.system}) ? target.arch : Arch::x86_64;
  throw UserError({.where = name_of(options.output),
                   .cause = fmt::format("a {} is for {}, and the target is {}", suffix.text,
                                        to_string(*suffix.system), to_string(target.platform())),
                   .cure = fmt::format(
                       "end the name in {}, or give --target \"llvm -mtriple={}\"",
                       suffix.form == Form::static_library ? ".a" : library_suffix(target.system),
                       usual_triple(arch, suffix.system))});
}

// A header's name is one that the user's own sources may have.
void require_own_header(const Path& path) {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(path, ignored) &&
      !MappedFile(path).text().starts_with(header_opening) && !MappedFile(path).text().empty())
    throw UserError(
        {.where = name_of(path),
         .cause = "the library's header would replace a file that Burnish did not write",
         .cure = "name another with --header"});
}

void require_import_library(const Path& path) {
  if (std::error_code ignored;
      std::filesystem::is_regular_file(path, ignored) &&
      MappedFile(path).text().find("__NULL_IMPORT_DESCRIPTOR") == std::string_view::npos)
    throw UserError({.where = name_of(path),
                     .cause = "the import library would replace a file that is not one",
                     .cure = "move it, or choose another --output"});
}

}  // namespace

void require_output_suffix(const Path& output) { suffix_of(output); }

Shipment::Shipment(const CompileOptions& options, const Target& target)
    : target_(target),
      form_(choose_form(options, target)),
      output_(options.output),
      wants_header_(options.header.has_value()),
      files_{options.output} {
  if (form_ == Form::package && wants_header_)
    throw UserError({.where = "--header",
                     .cause = "a package is loaded, and never linked",
                     .cure = "leave it out, or compile to a library"});
  const bool has_import_library =
      form_ == Form::shared_library && target.system == System::windows && !options.is_temporary;
  if (has_import_library) {
    require_import_library(import_library_path(options.output));
    import_library_.emplace(import_library_path(options.output));
  }
  if (wants_header_ || has_import_library || form_ == Form::static_library) {
    const Path header = options.header.value_or(Path(options.output).replace_extension(".h"));
    const auto is_header = [&](const Path& file) {
      return std::filesystem::absolute(file).lexically_normal() ==
             std::filesystem::absolute(header).lexically_normal();
    };
    if (is_header(options.output) || (import_library_ && is_header(import_library_->destination())))
      throw UserError({.where = "--header",
                       .cause = "the library has a file of that name",
                       .cure = "give one that ends in .h"});
    require_own_header(header);
    header_.emplace(header);
  }
}

void Shipment::write_library(const Assembly& assembly, LibraryOptions library) {
  const int64_t weights_bytes = assembly.program.weights.span().constant();
  std::optional<ParamsWriter> params;
  if (weights_bytes > most_embedded_bytes) {
    if (form_ == Form::static_library || wants_header_)
      throw UserError({.where = name_of(output_.destination()),
                       .cause = fmt::format("{} of weights are too many to link into a program",
                                            format_bytes(weights_bytes)),
                       .cure = "compile to a .tar, and load that"});
    library.params = &params.emplace(output_.destination());
    files_.push_back(params_path(output_.destination()));
    import_library_.reset();
    header_.reset();
  }

  const Path built = folder_.path() / output_.destination().filename();
  library.is_static = form_ == Form::static_library;
  build_library({&assembly, 1}, target_, built, library);
  output_.take(built);
  if (import_library_) import_library_->take(import_library_path(built));
  if (header_) header_->append(write_header(assembly.program, target_, !library.is_static));
  if (params) params->commit();
}

void Shipment::write_package(const Assembly& assembly, const Graph& graph, LibraryOptions library) {
  const std::string name = package_library_name(target_.system);
  const Path built = folder_.path() / name;
  ParamsWriter params(built);
  library.params = &params;
  // In a process of its own, LLVM can be interrupted, and cannot take the host down with it.
  if (current_host())
    library.emit = [&](std::string_view bitcode) {
      return emit_apart({}, target_, bitcode, INFINITY);
    };
  build_library({&assembly, 1}, target_, built, library);
  params.commit();

  const std::string json = graph_json(graph, assembly.program, target_);
  const MappedFile code(built), weights(params_path(built));
  write_tar(output_, std::vector<TarMember>{{std::string(package_graph_name), json},
                                            {name, code.text()},
                                            {name + std::string(params_suffix), weights.text()}});
}

std::vector<Path> Shipment::write(const Assembly& assembly, const Graph& graph,
                                  LibraryOptions library) && {
  if (form_ == Form::package)
    write_package(assembly, graph, std::move(library));
  else
    write_library(assembly, std::move(library));
  for (std::optional<AtomicFile>* companion : {&import_library_, &header_}) {
    if (!*companion) continue;
    (*companion)->commit();
    files_.push_back((*companion)->destination());
  }
  output_.commit();
  return std::move(files_);
}

}  // namespace burnish
