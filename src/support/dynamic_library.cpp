#include "support/dynamic_library.h"

#include <dlfcn.h>
#include <elf.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cstring>

#include "support/cpu.h"
#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

constexpr const char* compile_it = "make one with 'burnish compile'";

UserError truncated() {
  return UserError({.cause = "the library is truncated", .cure = "copy or compile it again"});
}

UserError foreign() {
  return UserError({.cause = "it is not a library that Burnish compiled", .cure = compile_it});
}

void require_range(std::string_view file, uint64_t offset, uint64_t size) {
  if (offset > file.size() || size > file.size() - offset) throw truncated();
}

template <class T>
T read_at(std::string_view file, uint64_t offset) {
  require_range(file, offset, sizeof(T));
  T value;
  std::memcpy(&value, file.data() + offset, sizeof(T));
  return value;
}

void require_this_machine(const Elf64_Ehdr& header) {
  const bool ours =
      header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_ident[EI_DATA] == ELFDATA2LSB;
  const std::string_view arch = ours && header.e_machine == EM_X86_64    ? "x86_64"
                                : ours && header.e_machine == EM_AARCH64 ? "aarch64"
                                                                         : "another architecture";
  if (arch != host_cpu().arch)
    throw UserError({.cause = fmt::format("the library is for {}, and this machine is {}", arch,
                                          host_cpu().arch),
                     .cure = "run it there, or compile the model again with --target llvm"});
}

void require_freestanding(std::string_view file, const Elf64_Phdr& dynamic) {
  for (uint64_t at = 0; at + sizeof(Elf64_Dyn) <= dynamic.p_filesz; at += sizeof(Elf64_Dyn)) {
    switch (read_at<Elf64_Dyn>(file, dynamic.p_offset + at).d_tag) {
      case DT_NULL: return;
      case DT_NEEDED:
      case DT_AUXILIARY:
      case DT_FILTER:
      case DT_INIT:
      case DT_INIT_ARRAY:
      case DT_FINI:
      case DT_FINI_ARRAY: throw foreign();
      default: break;
    }
  }
}

// The system's loader trusts its file: it maps what lies beyond the end, and dies on touching it.
void check_elf(std::string_view file) {
  if (file.empty()) throw UserError({.cause = "the file is empty", .cure = compile_it});
  if (!file.starts_with(ELFMAG)) throw foreign();
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  require_this_machine(header);
  if (header.e_type != ET_DYN || header.e_phentsize != sizeof(Elf64_Phdr)) throw foreign();
  require_range(file, header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto segment = read_at<Elf64_Phdr>(file, header.e_phoff + i * sizeof(Elf64_Phdr));
    require_range(file, segment.p_offset, segment.p_filesz);
    if (segment.p_type == PT_INTERP) throw foreign();
    if (segment.p_type == PT_DYNAMIC) require_freestanding(file, segment);
  }
}

// The loader searches for a bare name, and hands back the library that it already has under a name
// even when the file has been replaced. So we give it an absolute path, behind a prefix that leads
// nowhere and spells the file's inode in binary.
std::string loader_name(const Path& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  std::string name;
  for (ino_t bits = status.st_ino; bits != 0; bits >>= 1) name += (bits & 1) != 0 ? "/." : "//.";
  return name + std::filesystem::absolute(path).string();
}

}  // namespace

bool looks_like_library(std::string_view contents) { return contents.starts_with(ELFMAG); }

DynamicLibrary::DynamicLibrary(const Path& path) {
  const MappedFile file(path);
  try {
    check_elf(file.text());
  } catch (const UserError& error) {
    throw error.within(printable(path.string()));
  }

  const std::string name = loader_name(path);
  void* handle = ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    std::string_view reason = ::dlerror();
    if (reason.starts_with(name + ": ")) reason.remove_prefix(name.size() + 2);
    throw UserError({.where = printable(path.string()),
                     .cause = fmt::format("the system cannot load it ({})", printable(reason)),
                     .cure = "compile it again, into a folder where programs may run"});
  }
  handle_ = {handle, ::dlclose};
}

const void* DynamicLibrary::find(const std::string& symbol) const {
  return ::dlsym(handle_.get(), symbol.c_str());
}

}  // namespace burnish
