#include "runtime/params.h"

#include <fmt/format.h>

#include <cstring>

#include "support/fields.h"
#include "support/hash.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr std::string_view params_magic = "BURNISHP";
constexpr int64_t params_version = 1;
constexpr size_t header_bytes = 4096;

UserError unusable(std::string cause) {
  return UserError({.cause = std::move(cause),
                    .cure = "copy the library and its .params file together, or compile again"});
}

}  // namespace

Path params_path(const Path& library) {
  std::error_code error;
  const bool is_link = std::filesystem::is_symlink(library, error);
  const Path target = is_link ? std::filesystem::canonical(library, error) : Path();
  return Path(target.empty() ? library : target) += params_suffix;
}

ParamsWriter::ParamsWriter(const Path& library) : file_(params_path(library)) {
  std::string header(params_magic);
  append_number(header, params_version, sizeof params_version);
  header.resize(header_bytes);
  file_.append(header);
}

void ParamsWriter::append(std::span<const std::byte> weights) {
  file_.append(weights);
  hashes_ += hash_hex(weights);
}

std::string ParamsWriter::finish() {
  std::string hash = hash_hex(hashes_);
  file_.append(hash);
  return hash;
}

MappedFile open_params(const Path& library) {
  const Path path = params_path(library);
  if (std::error_code error; !std::filesystem::exists(path, error) && !error)
    throw unusable("the library's weights belong in this file, and it is missing")
        .within(name_of(path));
  return MappedFile(path);
}

std::span<const std::byte> weights_in(std::string_view contents, const abi::Module& module) {
  if (!params_magic.starts_with(contents.substr(0, params_magic.size())))
    throw unusable("it is not a file of weights that Burnish wrote");
  int64_t version = params_version;
  if (contents.size() >= header_bytes)
    std::memcpy(&version, &contents[params_magic.size()], sizeof version);
  if (version != params_version)
    throw unusable(fmt::format("its weights have version {}, and this Burnish reads version {}",
                               version, params_version));
  const std::string_view hash = module.params_hash;
  const uint64_t size = header_bytes + module.weights_bytes + hash.size();
  if (contents.size() != size)
    throw unusable(fmt::format(
        "its weights have {} bytes and not {}, so they are truncated or belong to another library",
        contents.size(), size));
  if (!contents.ends_with(hash)) throw unusable("it holds the weights of another library");
  return std::as_bytes(std::span(contents)).subspan(header_bytes, module.weights_bytes);
}

}  // namespace burnish
