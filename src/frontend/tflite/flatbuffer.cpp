#include "frontend/tflite/flatbuffer.h"

#include "frontend/common/errors.h"

namespace burnish::tflite {
namespace {

constexpr int64_t most_readings_of_a_byte = 16;
constexpr int64_t offset_bytes = sizeof(uint32_t);

UserError damaged() { return damaged_model("the TFLite model is truncated or damaged"); }

}  // namespace

FlatBuffer::FlatBuffer(std::string_view bytes)
    : bytes_(bytes), allowance_bytes_(most_readings_of_a_byte * std::ssize(bytes)) {}

std::string_view FlatBuffer::at(int64_t position, int64_t size) const {
  if (position < 0 || size < 0 || size > std::ssize(bytes_) - position) throw damaged();
  return bytes_.substr(position, size);
}

std::string_view FlatBuffer::take(int64_t position, int64_t size) {
  const std::string_view taken = at(position, size);
  allowance_bytes_ -= size;
  if (allowance_bytes_ < 0) throw damaged();
  return taken;
}

std::string_view Table::text(int field) const {
  const auto [first, count] = find_vector(field);
  return buffer_->take(first, count);
}

std::string_view Table::bytes(int field) const {
  const auto [first, count] = find_vector(field);
  return buffer_->at(first, count);
}

Table Table::table(int field) const {
  const std::optional<int64_t> place = find(field);
  return {*buffer_, place ? std::optional(follow(*place)) : std::nullopt};
}

std::vector<Table> Table::tables(int field) const {
  const auto [first, count] = find_vector(field);
  buffer_->take(first, count * offset_bytes);
  std::vector<Table> all;
  for (int64_t i = 0; i < count; ++i) all.push_back({*buffer_, follow(first + i * offset_bytes)});
  return all;
}

// A table starts with the distance back to a list of 16-bit numbers: the list's size, the table's
// size, and then where in the table each field lies, or 0.
std::optional<int64_t> Table::find(int field) const {
  if (!position_) return std::nullopt;
  const int64_t list = *position_ - buffer_->read<int32_t>(*position_), entry = 2 * (2 + field);
  const int64_t offset =
      entry < buffer_->read<uint16_t>(list) ? buffer_->read<uint16_t>(list + entry) : 0;
  return offset != 0 ? std::optional(*position_ + offset) : std::nullopt;
}

std::pair<int64_t, int64_t> Table::find_vector(int field) const {
  const std::optional<int64_t> place = find(field);
  if (!place) return {0, 0};
  const int64_t start = follow(*place);
  return {start + offset_bytes, buffer_->read<uint32_t>(start)};
}

}  // namespace burnish::tflite
