#include "pool/server/uploads.h"

#include <algorithm>

#include "support/hash.h"

namespace burnish {
namespace {

// What an entry costs beyond its bytes, so that tiny ones are not kept without end.
constexpr int64_t entry_bytes = 4096;

}  // namespace

std::optional<std::span<const std::byte>> Uploads::find(const protocol::Allocate& allocate) {
  const auto found = std::ranges::find(kept_, allocate.blob, &Upload::name);
  if (found == kept_.end() || found->size_bytes != allocate.size_bytes) return std::nullopt;
  kept_.splice(kept_.begin(), kept_, found);
  return found->bytes;
}

void Uploads::begin(const protocol::Allocate& allocate) {
  arriving_.reset();
  int64_t room_bytes = capacity_bytes_ - entry_bytes - allocate.size_bytes;
  if (!allocate.is_named_by_content || room_bytes < 0) return;
  kept_.remove_if([&](const Upload& upload) {
    room_bytes -= entry_bytes + upload.size_bytes;
    return room_bytes < 0;
  });
  arriving_.emplace(Upload{allocate.blob, allocate.size_bytes}).bytes.reserve(allocate.size_bytes);
}

void Uploads::overhear(const protocol::Request& request, std::span<const std::byte> payload) {
  if (const auto* allocate = std::get_if<protocol::Allocate>(&request)) return begin(*allocate);
  const auto* write = std::get_if<protocol::Write>(&request);
  if (!arriving_ || write == nullptr || write->blob != arriving_->name) return;
  protocol::Payload& bytes = arriving_->bytes;
  bytes.insert(bytes.end(), payload.begin(), payload.end());
  if (std::ssize(bytes) < arriving_->size_bytes) return;
  if (std::ssize(bytes) == arriving_->size_bytes && hash_hex(bytes) == arriving_->name)
    kept_.push_front(std::move(*arriving_));
  arriving_.reset();
}

}  // namespace burnish
