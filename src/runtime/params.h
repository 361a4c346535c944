// The file that holds a library's weights when they are too large to lie inside it.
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

class Params {
 public:
  // A file that is missing, cut short or another library's is a UserError. The weights themselves
  // are not read.
  Params(const Path& library, const abi::Module& module);

  const void* weights() const;

 private:
  MappedFile file_;
};

}  // namespace burnish
