// What a server keeps of one session's uploads, so that the next need not send them again.
#pragma once

#include <cstdint>
#include <list>
#include <optional>
#include <span>
#include <string>

#include "device/protocol.h"

namespace burnish {

// They are kept in memory, and only if their names are the hashes of their contents.
class Uploads {
 public:
  explicit Uploads(int64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  // Valid until the next call of any of these.
  std::optional<std::span<const std::byte>> find(const protocol::Allocate& allocate);

  // Shown each request on its way to the worker, it puts the blobs together.
  void overhear(const protocol::Request& request, std::span<const std::byte> payload);

 private:
  struct Upload {
    std::string name;
    int64_t size_bytes;
    protocol::Payload bytes;
  };

  void begin(const protocol::Allocate& allocate);

  int64_t capacity_bytes_;
  std::list<Upload> kept_;  // The latest to be used comes first.
  std::optional<Upload> arriving_;
};

}  // namespace burnish
