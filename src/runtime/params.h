// The file that holds a library's weights in a package, or when they are too large to lie inside
// the library.
//
//   0      "BURNISHP", the version as a little-endian int64, and zeros
//   4096   the weights, as Module::weights_bytes counts them
//   then   their hash, as Module::params_hash has it: 32 hexadecimal digits
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "runtime/abi.h"
#include "support/file.h"

namespace burnish {

inline constexpr std::string_view params_suffix = ".params";

// "model.so.params", beside the file that `library` names or links to.
Path params_path(const Path& library);

class ParamsWriter {
 public:
  explicit ParamsWriter(const Path& library);

  void append(std::span<const std::byte> weights);
  std::string finish();  // Returns the hash.
  void commit() { file_.commit(); }

 private:
  AtomicFile file_;
  std::string hashes_;  // Of each piece.
};

MappedFile open_params(const Path& library);

// Contents that are cut short or another library's are a UserError. The weights themselves are not
// read.
std::span<const std::byte> weights_in(std::string_view contents, const abi::Module& module);

}  // namespace burnish
