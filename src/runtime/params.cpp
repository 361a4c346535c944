#include "runtime/params.h"

#include <fmt/core.h>

#include <array>
#include <cstring>

#include "support/error.h"
#include "support/hash.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr std::string_view magic = "BURNISHP";
constexpr int64_t version = 1;
constexpr size_t header_bytes = 4096;

UserError unusable(const Path& path, std::string cause) {
  return UserError({.where = printable(path.string()),
                    .cause = std::move(cause),
                    .cure = "copy the library and its .params file together, or compile again"});
}

MappedFile open_checked(const Path& path, const abi::Module& module) {
  if (std::error_code error; !std::filesystem::exists(path, error) && !error)
    throw unusable(path, "the library's weights belong in this file, and it is missing");
  MappedFile file(path);
  const std::string_view contents = file.text(), hash = module.params_hash;
  if (!magic.starts_with(contents.substr(0, magic.size())))
    throw unusable(path, "it is not a file of weights that Burnish wrote");
  int64_t written_version = version;
  if (contents.size() >= header_bytes)
    std::memcpy(&written_version, &contents[magic.size()], sizeof written_version);
  if (written_version != version)
    throw unusable(path, fmt::format("it has version {}, and this Burnish reads version {}",
                                     written_version, version));
  const size_t size = header_bytes + module.weights_bytes + hash.size();
  if (contents.size() != size)
    throw unusable(path, fmt::format("it has {} bytes and not {}, so it is truncated or belongs to "
                                     "another library",
                                     contents.size(), size));
  if (!contents.ends_with(hash)) throw unusable(path, "it holds the weights of another library");
  return file;
}

}  // namespace

Path params_path(const Path& library) {
  std::error_code error;
  const bool is_link = std::filesystem::is_symlink(library, error);
  const Path target = is_link ? std::filesystem::canonical(library, error) : Path();
  return Path(target.empty() ? library : target) += ".params";
}

ParamsWriter::ParamsWriter(const Path& library) : file_(params_path(library)) {
  std::array<std::byte, header_bytes> header{};
  std::memcpy(header.data(), magic.data(), magic.size());
  std::memcpy(&header[magic.size()], &version, sizeof version);
  file_.append(header);
}

void ParamsWriter::append(std::span<const std::byte> weights) {
  file_.append(weights);
  hashes_ += hash_hex(weights);
}

std::string ParamsWriter::finish() {
  std::string hash = hash_hex(hashes_);
  file_.append(std::as_bytes(std::span(hash)));
  return hash;
}

Params::Params(const Path& library, const abi::Module& module)
    : file_(open_checked(params_path(library), module)) {}

const void* Params::weights() const { return &file_.bytes()[header_bytes]; }

}  // namespace burnish
