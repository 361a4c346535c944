#include "support/npz.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <memory>

#include "support/npy.h"
#include "support/text.h"

namespace burnish {
namespace {

using Archive = std::unique_ptr<archive, int (*)(archive*)>;

constexpr std::string_view suffix = ".npy";
constexpr int64_t best_compression = 1032;  // Of deflate, the only method that NumPy uses.
constexpr const char* save_it = "save the arrays by name: numpy.savez('in.npz', data=array)";

// libarchive converts names to the thread's locale. Ours are UTF-8 whatever the user's is.
class Utf8Locale {
 public:
  Utf8Locale()
      : utf8_(::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), before_(::uselocale(utf8_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    ::uselocale(before_);
    if (utf8_ != nullptr) ::freelocale(utf8_);
  }

 private:
  locale_t utf8_;
  locale_t before_;
};

UserError damaged() { return UserError({.cause = "it is truncated or damaged", .cure = save_it}); }

Tensor read_member(archive* reader, int64_t size_bytes) {
  const auto read = [&](std::span<std::byte> bytes) {
    while (!bytes.empty()) {
      const la_ssize_t count = archive_read_data(reader, bytes.data(), bytes.size());
      if (count <= 0) throw damaged();
      bytes = bytes.subspan(count);
    }
  };
  Tensor tensor = read_npy(read, size_bytes);
  // The checksum is tested on reaching the end.
  if (std::byte extra{}; archive_read_data(reader, &extra, 1) != 0) throw damaged();
  return tensor;
}

std::vector<NamedTensor> read_archive(std::string_view contents) {
  if (contents.empty()) throw UserError({.cause = "the file is empty", .cure = save_it});
  if (contents.starts_with("PK\5\6")) return {};  // An archive of nothing.
  if (!contents.starts_with("PK"))
    throw UserError({.cause = "it is not an .npz file", .cure = save_it});

  const Utf8Locale locale;
  const Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(reader.get());
  if (archive_read_open_memory(reader.get(), contents.data(), contents.size()) != ARCHIVE_OK)
    throw damaged();

  std::vector<NamedTensor> arrays;
  for (;;) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader.get(), &entry);
    if (status == ARCHIVE_EOF) return arrays;
    if (status != ARCHIVE_OK || archive_entry_pathname(entry) == nullptr) throw damaged();
    std::string name = archive_entry_pathname(entry);
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
    // A few bytes can claim any size, and the array is allocated before it is read.
    const int64_t size =
        std::min(archive_entry_size(entry), best_compression * std::ssize(contents));
    try {
      arrays.push_back({name, read_member(reader.get(), size)});
    } catch (const UserError& error) {
      throw error.within("array " + quote(name));
    }
  }
}

// Carries an exception around libarchive, which is C.
struct Sink {
  AtomicFile& file;
  std::exception_ptr failure;

  static la_ssize_t write(archive* /*writer*/, void* self, const void* data, size_t size) {
    Sink& sink = *static_cast<Sink*>(self);
    try {
      sink.file.append({static_cast<const std::byte*>(data), size});
      return static_cast<la_ssize_t>(size);
    } catch (...) {
      sink.failure = std::current_exception();
      return -1;
    }
  }
};

}  // namespace

std::vector<NamedTensor> read_npz(const Path& path) {
  const MappedFile file(path);
  try {
    return read_archive(file.text());
  } catch (const UserError& error) {
    throw error.within(printable(path.string()));
  }
}

void write_npz(AtomicFile& file, std::span<const NamedTensor> arrays) {
  const Utf8Locale locale;
  Sink sink{file};
  const Archive writer(archive_write_new(), archive_write_free);
  const auto require = [&](bool done) {
    if (sink.failure) std::rethrow_exception(sink.failure);
    ensure(done, "libarchive writes a zip file");
  };
  const auto write = [&](std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
      const la_ssize_t count = archive_write_data(writer.get(), bytes.data(), bytes.size());
      require(count > 0);
      bytes = bytes.subspan(count);
    }
  };

  archive_write_set_format_zip(writer.get());
  archive_write_zip_set_compression_store(writer.get());
  archive_write_set_bytes_per_block(writer.get(), 0);  // No buffer and no padding.
  require(archive_write_open(writer.get(), &sink, nullptr, Sink::write, nullptr) == ARCHIVE_OK);
  for (const NamedTensor& array : arrays) {
    const Tensor& tensor = array.tensor;
    const std::string header = npy_header(tensor);
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_copy_pathname(entry.get(), (array.name + std::string(suffix)).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(header) + std::ssize(tensor.bytes()));
    require(archive_write_header(writer.get(), entry.get()) == ARCHIVE_OK);
    write(std::as_bytes(std::span(header)));
    write(tensor.bytes());
  }
  require(archive_write_close(writer.get()) == ARCHIVE_OK);
}

}  // namespace burnish
