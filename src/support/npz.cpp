#include "support/npz.h"

#include "support/npy.h"
#include "support/zip.h"

namespace burnish {
namespace {

constexpr std::string_view npy_suffix = ".npy";
constexpr const char* save_it = "save the arrays by name: numpy.savez('in.npz', data=array)";

}  // namespace

std::vector<NamedTensor> parse_npz(std::string_view contents) {
  if (contents.empty()) throw UserError({.cause = "the file is empty"});
  if (!contents.starts_with("PK")) throw UserError({.cause = "it is not an .npz file"});
  std::vector<NamedTensor> arrays;
  for (const ZipMember& member : list_zip(contents)) {
    std::string name = member.name, buffer;
    if (name.ends_with(npy_suffix)) name.resize(name.size() - npy_suffix.size());
    try {
      arrays.push_back({name, read_npy(extract(member, buffer))});
    } catch (const UserError& error) {
      throw error.within("array " + quote(name));
    }
  }
  return arrays;
}

std::vector<NamedTensor> read_npz(const Path& path) {
  const MappedFile file(path);
  try {
    return parse_npz(file.text());
  } catch (const UserError& error) {
    Diagnosis diagnosis = error.within(name_of(path)).diagnosis();
    if (diagnosis.cure.empty()) diagnosis.cure = save_it;
    throw UserError(diagnosis);
  }
}

void write_npz(AtomicFile& file, std::span<const NamedTensor> arrays) {
  ZipWriter zip(file);
  for (const auto& [name, tensor] : arrays) {
    const std::string header = npy_header(tensor);
    zip.add(name + std::string(npy_suffix), {std::as_bytes(std::span(header)), tensor.bytes()});
  }
  zip.finish();
}

}  // namespace burnish
