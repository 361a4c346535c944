// libarchive and zlib would each have to be built for every system that the runner is. This needs
// only a header, stb's, for inflating.
#include "support/zip.h"

#include <algorithm>
#include <array>
#include <utility>

#include "support/checksum.h"
#include "support/fields.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_ZLIB
#define STBI_SUPPORT_ZLIB
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#include <stb_image.h>

namespace burnish {
namespace {

constexpr std::string_view member_mark = "PK\3\4", entry_mark = "PK\1\2", end_mark = "PK\5\6",
                           wide_end_mark = "PK\6\6", locator_mark = "PK\6\7";
constexpr uint64_t locator_bytes = 20;
constexpr uint16_t deflated = 8, wide_extra = 1;

// In a narrow field: the value is among the member's wide ones.
constexpr uint32_t see_wide = UINT32_MAX;

UserError damaged_zip() { return UserError({.cause = "it is truncated or damaged"}); }

void require_mark(const Fields& file, uint64_t offset, std::string_view mark) {
  if (file.text(offset, mark.size()) != mark) throw damaged_zip();
}

// Through stb's own state, since its public calls count in int, and an array may be larger.
bool inflate(std::string_view stored, std::string& output) {
  stbi__zbuf state{};
  state.zbuffer = reinterpret_cast<stbi_uc*>(const_cast<char*>(stored.data()));
  state.zbuffer_end = state.zbuffer + stored.size();
  state.zout = state.zout_start = output.data();
  state.zout_end = output.data() + output.size();
  return stbi__parse_zlib(&state, /*parse_header=*/0) != 0 && state.zout == state.zout_end;
}

// Those of `values` that did not fit their fields are among the extras, in this order.
void widen(const Fields& extras, std::initializer_list<uint64_t*> values) {
  for (uint64_t at = 0; at < extras.size(); at += 4 + extras.u16(at + 2)) {
    if (extras.u16(at) != wide_extra) continue;
    uint64_t field = at + 4;
    for (uint64_t* value : values)
      if (*value == see_wide) *value = extras.u64(std::exchange(field, field + 8));
  }
}

struct Field {
  uint64_t value;
  int width;
};

std::string record(std::string_view start, std::initializer_list<Field> fields) {
  std::string bytes(start);
  for (const auto [value, width] : fields) append_number(bytes, value, width);
  return bytes;
}

}  // namespace

std::vector<ZipMember> list_zip(std::string_view archive) {
  const Fields file(archive, damaged_zip);
  const uint64_t end = archive.rfind(end_mark);
  if (end == std::string_view::npos) throw damaged_zip();
  uint64_t count = file.u16(end + 10), at = file.u32(end + 16);
  if (end >= locator_bytes && file.text(end - locator_bytes, 4) == locator_mark) {
    const uint64_t wide_end = file.u64(end - locator_bytes + 8);
    require_mark(file, wide_end, wide_end_mark);
    count = file.u64(wide_end + 32);
    at = file.u64(wide_end + 48);
  }

  std::vector<ZipMember> members;
  while (members.size() < count) {
    require_mark(file, at, entry_mark);
    const uint16_t method = file.u16(at + 10), name_bytes = file.u16(at + 28),
                   extra_bytes = file.u16(at + 30);
    if (method != 0 && method != deflated)
      throw UserError({.cause = "it is compressed in a way that NumPy does not use"});
    uint64_t stored_bytes = file.u32(at + 20), size = file.u32(at + 24), start = file.u32(at + 42);
    widen(file.part(at + 46 + name_bytes, extra_bytes), {&size, &stored_bytes, &start});
    require_mark(file, start, member_mark);
    start += 30 + file.u16(start + 26) + file.u16(start + 28);
    file.require(start, stored_bytes);
    // With what follows it, since stb reads a little ahead.
    const uint64_t kept_bytes = method == deflated ? file.size() - start : stored_bytes;
    // A few bytes can claim any size, and it is allocated before it is read.
    constexpr uint64_t best_compression = 1032;
    if (size > best_compression * stored_bytes || size > PTRDIFF_MAX) throw damaged_zip();
    members.push_back({std::string(file.text(at + 46, name_bytes)), file.text(start, kept_bytes),
                       method == deflated, size, file.u32(at + 16)});
    at += 46 + name_bytes + extra_bytes + file.u16(at + 32);
  }
  return members;
}

std::string_view extract(const ZipMember& member, std::string& buffer) {
  if (member.is_deflated) {
    buffer.resize(member.size);
    if (!inflate(member.stored, buffer)) throw damaged_zip();
  }
  const std::string_view bytes = member.is_deflated ? buffer : member.stored;
  if (extend_checksum<zip_polynomial>(0, std::as_bytes(std::span(bytes))) != member.checksum)
    throw damaged_zip();
  return bytes;
}

// Every member has the wide fields, as NumPy's do.
void ZipWriter::add(std::string_view name,
                    std::initializer_list<std::span<const std::byte>> pieces) {
  constexpr uint64_t version = 45, utf8_flag = 0x800, first_of_1980 = 0x21;
  uint64_t size = 0;
  uint32_t checksum = 0;
  for (const auto piece : pieces) {
    size += piece.size();
    checksum = extend_checksum<zip_polynomial>(checksum, piece);
  }
  // clang-format off
  const std::string common = record("", {
      {version, 2}, {utf8_flag, 2}, {0, 4}, {first_of_1980, 2}, {checksum, 4}, {see_wide, 4},
      {see_wide, 4}, {name.size(), 2}});
  const std::string header =
      std::string(member_mark) + record(common, {{20, 2}}) +
      record(name, {{wide_extra, 2}, {16, 2}, {size, 8}, {size, 8}});
  directory_ +=
      record(entry_mark, {{version, 2}}) + record(common, {{28, 2}, {0, 6}, {0, 4}, {see_wide, 4}}) +
      record(name, {{wide_extra, 2}, {24, 2}, {size, 8}, {size, 8}, {written_bytes_, 8}});
  // clang-format on
  file_.append(header);
  for (const auto piece : pieces) file_.append(piece);
  written_bytes_ += header.size() + size;
  ++count_;
}

void ZipWriter::finish() {
  const uint64_t size = directory_.size();
  const auto narrow = [](uint64_t value, int width) {
    return Field{std::min(value, (uint64_t{1} << 8 * width) - 1), width};
  };
  // clang-format off
  if (count_ >= UINT16_MAX || written_bytes_ >= see_wide)
    directory_ +=
        record(wide_end_mark, {{44, 8}, {45, 2}, {45, 2}, {0, 8}, {count_, 8}, {count_, 8},
                               {size, 8}, {written_bytes_, 8}}) +
        record(locator_mark, {{0, 4}, {written_bytes_ + size, 8}, {1, 4}});
  file_.append(directory_ + record(end_mark, {
      {0, 4}, narrow(count_, 2), narrow(count_, 2), narrow(size, 4), narrow(written_bytes_, 4),
      {0, 2}}));
  // clang-format on
}

}  // namespace burnish
