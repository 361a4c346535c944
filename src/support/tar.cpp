#include "support/tar.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "support/fields.h"

namespace burnish {
namespace {

constexpr uint64_t block_bytes = 512;

struct TarField {
  size_t offset;
  size_t bytes;
};

constexpr TarField name_field{0, 100}, mode_field{100, 8}, owner_field{108, 8}, group_field{116, 8},
    size_field{124, 12}, date_field{136, 12}, checksum_field{148, 8}, kind_field{156, 1},
    magic_field{257, 8}, prefix_field{345, 155};

UserError damaged_tar() {
  return UserError({.cause = "the archive is truncated or damaged", .cure = "copy it again"});
}

uint64_t padded(uint64_t bytes) { return (bytes + block_bytes - 1) / block_bytes * block_bytes; }

std::string_view text_of(std::string_view header, TarField field) {
  const std::string_view text = header.substr(field.offset, field.bytes);
  return text.substr(0, text.find('\0'));
}

// Octal. One of 8 GiB or more has its top bit set, and is in big-endian bytes.
uint64_t number_of(std::string_view header, TarField field) {
  uint64_t value = 0;
  if ((header[field.offset] & 0x80) != 0) {
    for (const char byte : header.substr(field.offset + 1, field.bytes - 1))
      value = value << 8 | static_cast<uint8_t>(byte);
    return value;
  }
  for (const char digit : text_of(header, field))
    if (digit != ' ') value = value << 3 | (digit & 7);
  return value;
}

// Its own field counts as spaces.
uint64_t checksum_of(std::string_view header) {
  uint64_t sum = 0;
  for (size_t i = 0; i < header.size(); ++i)
    sum += i - checksum_field.offset < checksum_field.bytes ? ' ' : static_cast<uint8_t>(header[i]);
  return sum;
}

// What an earlier header says of the next one, whose own fields are too short.
struct Overrides {
  std::optional<std::string> path;
  std::optional<uint64_t> size;

  // Each record reads "30 path=a/very/long/name\n", and begins with its whole length.
  void read_pax(std::string_view records) {
    while (!records.empty()) {
      const size_t space = records.find(' '), equals = records.find('=');
      const auto length =
          static_cast<uint64_t>(parse_integer(records.substr(0, space)).value_or(0));
      if (equals < space || length > records.size() || equals >= length || equals + 1 == length)
        throw damaged_tar();
      const std::string_view key = records.substr(space + 1, equals - space - 1),
                             value = records.substr(equals + 1, length - equals - 2);
      if (key == "path") path = value;
      if (key == "size") size = parse_integer(value).value_or(-1);
      records.remove_prefix(length);
    }
  }
};

std::string path_of(std::string_view header) {
  // GNU's format keeps dates where POSIX has the prefix.
  const bool has_prefix =
      text_of(header, magic_field) == "ustar" && !text_of(header, prefix_field).empty();
  return (has_prefix ? std::string(text_of(header, prefix_field)) + "/" : "") +
         std::string(text_of(header, name_field));
}

UserError unsafe_member(std::string_view path, std::string_view fault) {
  return UserError({.cause = fmt::format("its member {} {}", quote(path), fault),
                    .cure = "do not unpack it; Burnish writes no such archive"});
}

std::string confined(const std::string& path) {
  std::vector<std::string> parts = split(path, "/\\");
  const bool is_absolute = path.find_first_of("/\\") == 0 || path.find(':') == 1;
  if (is_absolute || std::ranges::count(parts, "..") > 0)
    throw unsafe_member(path, "has a path that escapes the archive");
  std::erase(parts, ".");
  std::string plain;
  for (const std::string& part : parts) plain += (plain.empty() ? "" : "/") + part;
  return plain;
}

std::string header_for(const TarMember& member) {
  ensure(member.path.size() < name_field.bytes, "a member's path fits its field");
  std::string header(block_bytes, '\0');
  const auto set = [&](TarField field, std::string_view text) {
    header.replace(field.offset, text.size(), text);
  };
  const auto set_number = [&](TarField field, uint64_t value) {
    std::string text = fmt::format("{:0{}o}", value, field.bytes - 1);
    if (text.size() >= field.bytes) {
      text.clear();
      append_number(text, value, sizeof value);
      text.append(field.bytes - 1 - sizeof value, '\0').push_back('\x80');
      std::ranges::reverse(text);
    }
    set(field, text);
  };
  set(name_field, member.path);
  set_number(mode_field, 0644);
  for (const TarField field : {owner_field, group_field, date_field}) set_number(field, 0);
  set_number(size_field, member.contents.size());
  set(kind_field, "0");
  set(magic_field, std::string("ustar") + '\0' + "00");
  set_number(checksum_field, checksum_of(header));
  return header;
}

}  // namespace

bool looks_like_tar(std::string_view contents) {
  return contents.size() >= block_bytes && text_of(contents, magic_field).starts_with("ustar");
}

std::vector<TarMember> read_tar(std::string_view archive) {
  const Fields file(archive, damaged_tar);
  std::vector<TarMember> members;
  Overrides next;
  for (uint64_t at = 0;;) {
    const std::string_view header = file.text(at, block_bytes);
    if (header.find_first_not_of('\0') == std::string_view::npos) return members;
    if (number_of(header, checksum_field) != checksum_of(header)) throw damaged_tar();
    const Overrides overrides = std::exchange(next, {});
    const std::string path = overrides.path.value_or(path_of(header));
    const std::string_view contents =
        file.text(at + block_bytes, overrides.size.value_or(number_of(header, size_field)));
    at += block_bytes + padded(contents.size());
    switch (header[kind_field.offset]) {
      case '\0':
      case '0': members.push_back({confined(path), contents}); break;
      case '5': confined(path); break;
      case 'x': next.read_pax(contents); break;
      case 'L': next.path = contents.substr(0, contents.find('\0')); break;
      case 'g': break;
      default: throw unsafe_member(path, "is a link or a device");
    }
  }
}

void write_tar(AtomicFile& file, std::span<const TarMember> members) {
  for (const TarMember& member : members) {
    file.append(header_for(member));
    file.append(member.contents);
    file.append(std::string(padded(member.contents.size()) - member.contents.size(), '\0'));
  }
  file.append(std::string(2 * block_bytes, '\0'));
}

}  // namespace burnish
