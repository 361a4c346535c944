// A package: a library, its weights and its graph, in a .tar or in the folder that one was unpacked
// into.
//
//   model.so          or .dll or .dylib
//   model.so.params   as params.h describes
//   model.json        the graph, for people and their tools, under the package's version
#pragma once

#include <deque>
#include <map>
#include <string>
#include <string_view>

#include "support/file.h"
#include "support/platform.h"

namespace burnish {

inline constexpr int64_t package_version = 1;
inline constexpr std::string_view package_version_key = "burnish_package";
inline constexpr std::string_view package_graph_name = "model.json";

std::string package_library_name(System system);

// A folder, a tar archive, or any other file that is named like one and is no library.
bool is_package(const Path& path);

// Nothing is ever unpacked: the parts are read where they lie.
class Package {
 public:
  // One that is damaged, lacks a part, is of a later version or is not ours is a UserError.
  explicit Package(const Path& path);

  // These last as long as the package.
  std::string_view graph() const { return graph_; }
  std::string_view library() const { return library_; }
  std::string_view params() const { return params_; }

  const std::string& library_name() const { return library_name_; }

 private:
  using Members = std::map<std::string, std::string_view>;

  Members read_folder(const Path& folder);
  void find_parts(const Members& members);

  std::deque<MappedFile> files_;
  std::string library_name_;
  std::string_view graph_;
  std::string_view library_;
  std::string_view params_;
};

}  // namespace burnish
