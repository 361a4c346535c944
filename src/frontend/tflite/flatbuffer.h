// Reads tables in the FlatBuffers format, by the numbers of their fields. Every read is checked,
// and one that leaves the file is a UserError.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace burnish::tflite {

class FlatBuffer {
 public:
  explicit FlatBuffer(std::string_view bytes);

  std::string_view at(int64_t position, int64_t size) const;
  // The same for what is to be copied. Many tables may share one long vector, so this keeps count.
  std::string_view take(int64_t position, int64_t size);

  template <class T>
  T read(int64_t position) const {
    T value{};
    std::memcpy(&value, &at(position, sizeof value).front(), sizeof value);
    return value;
  }

 private:
  std::string_view bytes_;
  int64_t allowance_bytes_;
};

class Table {
 public:
  static Table root_of(FlatBuffer& buffer) { return {buffer, buffer.read<uint32_t>(0)}; }

  template <class T>
  T scalar(int field, T otherwise = {}) const {
    const std::optional<int64_t> place = find(field);
    return place ? buffer_->read<T>(*place) : otherwise;
  }

  // A vector that is absent is empty, and a table has no fields.
  template <class T, class Wide = T>
  std::vector<Wide> vector(int field) const {
    const auto [first, count] = find_vector(field);
    buffer_->take(first, count * int64_t{sizeof(T)});
    std::vector<Wide> elements;
    for (int64_t i = 0; i < count; ++i)
      elements.push_back(buffer_->read<T>(first + i * int64_t{sizeof(T)}));
    return elements;
  }

  std::string_view text(int field) const;
  std::string_view bytes(int field) const;  // To be used where they lie.
  Table table(int field) const;
  std::vector<Table> tables(int field) const;
  bool has(int field) const { return find(field).has_value(); }

 private:
  Table(FlatBuffer& buffer, std::optional<int64_t> position)
      : buffer_(&buffer), position_(position) {}

  std::optional<int64_t> find(int field) const;
  int64_t follow(int64_t place) const { return place + buffer_->read<uint32_t>(place); }
  std::pair<int64_t, int64_t> find_vector(int field) const;  // Its first element, and its length.

  FlatBuffer* buffer_;
  std::optional<int64_t> position_;
};

}  // namespace burnish::tflite
