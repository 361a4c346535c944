#include "support/file.h"

#include <fmt/format.h>

#include <mutex>
#include <system_error>
#include <utility>

#include "support/cleanup.h"
#include "support/error.h"

namespace burnish {
namespace {

namespace fs = std::filesystem;
using Mode = native::File::Mode;

UserError file_error(const Path& path, std::string cause, std::string cure) {
  return UserError({.where = name_of(path), .cause = std::move(cause), .cure = std::move(cure)});
}

UserError cannot_read(const Path& path, std::error_code error) {
  if (error == std::errc::no_such_file_or_directory)
    return file_error(path, "no such file", "check the path");
  return file_error(path, fmt::format("cannot read it ({})", error.message()),
                    "check the path and its permissions");
}

UserError cannot_write(const Path& path, std::error_code error) {
  if (error == std::errc::no_such_file_or_directory && !path.empty())
    return file_error(path, "cannot write it, since its folder does not exist",
                      "create the folder or choose another path");
  const bool is_forbidden = error == std::errc::permission_denied ||
                            error == std::errc::read_only_file_system ||
                            error == std::errc::not_a_directory || path.empty();
  return file_error(path, fmt::format("cannot write it ({})", error.message()),
                    is_forbidden ? "choose a path that you may write to, and that is not in use"
                                 : "free some space, or choose another path");
}

// Runs `work`, and reports a failure of the system's as one to write `path`.
template <class Work>
auto writing(const Path& path, const Work& work) {
  try {
    return work();
  } catch (const std::system_error& error) {
    yield_to_cleanup();
    throw cannot_write(path, error.code());
  }
}

// Returns whether the file exists.
bool require_regular(const Path& path) {
  std::error_code unknown;  // Opening it will say why.
  const fs::file_status status = fs::status(path, unknown);
  if (fs::is_directory(status)) throw file_error(path, "it is a folder", "name a file");
  if (fs::exists(status) && !fs::is_regular_file(status))
    throw file_error(path, "it is a device, a pipe or a socket", "name an ordinary file");
  return fs::exists(status);
}

void remove_temporary(const Path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
  discharge_temporary(path);
}

}  // namespace

MappedFile::MappedFile(const Path& path) {
  require_regular(path);
  try {
    if (const native::File file(path, Mode::read); file.size() > 0) bytes_ = file.map();
  } catch (const std::system_error& error) {
    throw cannot_read(path, error.code());
  }
}

MappedFile::MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

MappedFile& MappedFile::operator=(MappedFile&& other) noexcept {
  std::swap(bytes_, other.bytes_);
  return *this;
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) native::unmap(bytes_);
}

std::string read_file(const Path& path) { return std::string(MappedFile(path).text()); }

void write_file(const Path& path, std::span<const std::byte> contents) {
  AtomicFile file(path);
  file.append(contents);
  file.commit();
}

void write_file(const Path& path, std::string_view contents) {
  write_file(path, std::as_bytes(std::span(contents)));
}

AtomicFile::AtomicFile(Path destination) : destination_(std::move(destination)) {
  const bool exists = require_regular(destination_);
  const auto create = [&] {
    for (int attempt = 0;; ++attempt) {
      Path path = resolved_.parent_path() /
                  fmt::format(".burnish-{}-{}.tmp", native::process_id(), attempt);
      try {
        const native::File created(path, Mode::create);
        return path;
      } catch (const std::system_error& error) {
        if (error.code() != std::errc::file_exists) throw;
      }
    }
  };
  writing(destination_, [&] {
    // Renaming would replace a file that is read-only, too.
    if (exists || !destination_.has_filename())
      const native::File writable(destination_, Mode::append);
    // Absolute, so that no program mistakes the temporary path for a flag.
    resolved_ = exists ? fs::canonical(destination_) : fs::absolute(destination_);
    temporary_ = enlist_temporary(create);
  });
}

AtomicFile::~AtomicFile() {
  if (!temporary_.empty()) remove_temporary(temporary_);
}

void AtomicFile::append(std::span<const std::byte> contents) {
  writing(destination_, [&] { native::File(temporary_, Mode::append).append(contents); });
}

void AtomicFile::append(std::string_view contents) { append(std::as_bytes(std::span(contents))); }

void AtomicFile::take(const Path& file) {
  std::error_code on_another_disk;
  fs::rename(file, temporary_, on_another_disk);
  if (on_another_disk)
    writing(destination_,
            [&] { fs::copy_file(file, temporary_, fs::copy_options::overwrite_existing); });
}

void AtomicFile::commit() {
  writing(destination_, [&] { native::replace(temporary_, resolved_); });
  discharge_temporary(std::exchange(temporary_, {}));
}

LineFile::LineFile(Path path) : path_(std::move(path)) {
  require_regular(path_);
  seen_bytes_ = writing(path_, [&] { return file_.emplace(path_, Mode::log).size(); });
}

void LineFile::append(std::string_view line) {
  yield_to_cleanup();
  writing(path_, [&] {
    const std::scoped_lock lock(*file_);
    const int64_t size = file_->size();
    const bool is_in_mid_line = size > 0 && file_->read(size - 1, size) != "\n";
    const std::string text = fmt::format("{}{}\n", is_in_mid_line ? "\n" : "", line);
    const int64_t end = file_->append(std::as_bytes(std::span(text)));
    others_ += file_->read(std::exchange(seen_bytes_, end), end - std::ssize(text));
  });
}

std::string LineFile::read_others() {
  std::string text = writing(path_, [&] { return file_->read(seen_bytes_, file_->size()); });
  text.resize(text.rfind('\n') + 1);
  seen_bytes_ += std::ssize(text);
  return std::exchange(others_, {}) + text;
}

TempDir::TempDir() {
  try {
    path_ = enlist_temporary(native::make_temporary_folder);
  } catch (const std::system_error& error) {
    throw file_error(
        native::temporary_root(),
        fmt::format("cannot make a temporary folder there ({})", error.code().message()),
        fmt::format("set {} to a folder that you may write to", native::temporary_variable));
  }
}

TempDir::~TempDir() { remove_temporary(path_); }

}  // namespace burnish
