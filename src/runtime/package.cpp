#include "runtime/package.h"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/params.h"
#include "support/library_format.h"
#include "support/tar.h"

namespace burnish {
namespace {

// This machine's comes first.
constexpr std::array package_systems{this_platform.system, System::gnu_linux, System::windows,
                                     System::macos};
constexpr std::string_view tvm_graph_name = "mod.json";
constexpr const char* compile_again = "compile the model with 'burnish compile'";

// An archive that was packed again may have the package in a folder, and other files further down.
std::string folder_of_package(const std::vector<TarMember>& members) {
  std::multimap<int64_t, std::string> by_depth;
  for (const TarMember& member : members) {
    const std::string folder = member.path.substr(0, member.path.rfind('/') + 1);
    const std::string name = member.path.substr(folder.size());
    if (name == package_graph_name || name == tvm_graph_name)
      by_depth.emplace(std::ranges::count(folder, '/'), folder);
  }
  if (by_depth.empty()) return "";
  const auto& [depth, folder] = *by_depth.begin();
  for (const auto& [other_depth, other] : by_depth)
    if (other_depth == depth && other != folder)
      throw UserError(
          {.cause = fmt::format("it holds packages in both {} and {}", quote(folder), quote(other)),
           .cure = "unpack it, and name one of those folders"});
  return folder;
}

std::map<std::string, std::string_view> read_archive(std::string_view contents) {
  if (contents.empty()) throw UserError({.cause = "the file is empty", .cure = compile_again});
  if (contents.starts_with("\x1f\x8b"))
    throw UserError({.cause = "it is compressed", .cure = "decompress it with gunzip"});
  if (!looks_like_tar(contents))
    throw UserError({.cause = "it is truncated, or no tar archive", .cure = compile_again});
  std::map<std::string, std::string_view> members;
  const std::vector<TarMember> all = read_tar(contents);
  const std::string folder = folder_of_package(all);
  for (const TarMember& member : all)
    if (member.path.starts_with(folder))
      members[member.path.substr(folder.size())] = member.contents;
  return members;
}

// The runtime reads nothing else of the graph, and so needs no JSON parser.
void require_version(std::string_view graph) {
  const size_t colon = graph.find(':', graph.find(fmt::format("\"{}\"", package_version_key)));
  const std::vector<std::string> words =
      split(graph.substr(std::min(colon, graph.size()), 32), ":,} \t\r\n");
  const int64_t version = words.empty() ? 0 : parse_integer(words[0]).value_or(0);
  if (version < 1)
    throw UserError(
        {.cause = fmt::format("its {} is not one that Burnish wrote", package_graph_name),
         .cure = compile_again});
  if (version > package_version)
    throw UserError({.cause = fmt::format("it has version {}, and this Burnish reads up to {}",
                                          version, package_version),
                     .cure = "upgrade Burnish, or compile the model again"});
}

}  // namespace

std::string package_library_name(System system) {
  return "model" + std::string(library_suffix(system));
}

bool is_package(const Path& path) {
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) return true;
  const MappedFile file(path);
  if (looks_like_library(file.text())) return false;
  return looks_like_tar(file.text()) || path.extension() == ".tar" ||
         path.stem().extension() == ".tar" || path.extension() == ".tgz";
}

Package::Package(const Path& path) {
  const bool is_folder = std::filesystem::is_directory(path);
  const Members unpacked = is_folder ? read_folder(path) : Members();
  if (!is_folder) files_.emplace_back(path);
  at_place(name_of(path),
           [&] { find_parts(is_folder ? unpacked : read_archive(files_.front().text())); });
}

Package::Members Package::read_folder(const Path& folder) {
  Members members;
  const auto add = [&](std::string_view name) {
    if (std::error_code ignored; std::filesystem::exists(folder / name, ignored))
      members.emplace(name, files_.emplace_back(folder / name).text());
  };
  add(package_graph_name);
  add(tvm_graph_name);
  for (const System system : package_systems) {
    add(package_library_name(system));
    add(package_library_name(system) + std::string(params_suffix));
  }
  return members;
}

void Package::find_parts(const Members& members) {
  const auto has = [&](std::string_view name) { return members.contains(std::string(name)); };
  const auto part = [&](std::string_view name, const char* what) {
    if (has(name)) return members.at(std::string(name));
    throw UserError({.cause = fmt::format("it lacks {}, a package's {}", name, what),
                     .cure = "keep a package's three files together, or compile the model again"});
  };
  if (has(tvm_graph_name) && !has(package_graph_name))
    throw UserError({.cause = "Apache TVM built it, and Burnish runs only its own packages",
                     .cure = compile_again});
  library_name_ = package_library_name(this_platform.system);
  for (const System system : package_systems)
    if (!has(library_name_) && has(package_library_name(system)))
      library_name_ = package_library_name(system);

  graph_ = part(package_graph_name, "graph");
  require_version(graph_);
  library_ = part(library_name_, "library");
  params_ = part(library_name_ + std::string(params_suffix), "weights");
}

}  // namespace burnish
