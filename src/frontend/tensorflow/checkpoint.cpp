// The index is a sorted table in LevelDB's format. Its footer locates a block that locates the
// other blocks, and their entries say where each tensor lies in the data files.
#include "frontend/tensorflow/checkpoint.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>

#include "frontend/tensorflow/tensors.h"
#include "support/checksum.h"
#include "support/text.h"
#include "tensorflow.pb.h"

namespace burnish::tensorflow {
namespace {

constexpr std::string_view table_magic = "\x57\xfb\x80\x8b\x24\x75\x47\xdb";
constexpr size_t footer_bytes = 48;
constexpr size_t longest_key = 4096;

UserError damaged_index() { return damaged_model("it is truncated or damaged"); }

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) throw damaged_index();
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

uint64_t take_varint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(take(bytes, 1)[0]);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  throw damaged_index();
}

// The block whose offset and size are at the front of `handle`.
std::string_view take_block(std::string_view& handle, std::string_view file) {
  take(file, take_varint(handle));
  const std::string_view block = take(file, take_varint(handle));
  if (take(file, 1)[0] != 0) throw unsupported("a compressed index");
  return block;
}

// Each key is stored as what it adds to a part of the one before. The block ends in a list of
// places to start from, and then their number.
template <class Visit>
void for_each_entry(std::string_view block, Visit visit) {
  uint32_t starts = 0;
  if (block.size() < sizeof starts) throw damaged_index();
  std::memcpy(&starts, &block[block.size() - sizeof starts], sizeof starts);
  if (starts >= block.size() / sizeof starts) throw damaged_index();
  block.remove_suffix((size_t{starts} + 1) * sizeof starts);
  for (std::string key; !block.empty();) {
    const uint64_t kept = take_varint(block), added = take_varint(block), size = take_varint(block);
    if (kept > key.size() || added > longest_key - kept) throw damaged_index();
    key.resize(kept);
    key += take(block, added);
    visit(key, take(block, size));
  }
}

std::map<std::string, std::string_view> read_table(std::string_view file) {
  if (!is_checkpoint_index(file)) throw damaged_index();
  std::string_view footer = file.substr(file.size() - footer_bytes);
  take_block(footer, file);  // Of metadata.
  std::map<std::string, std::string_view> entries;
  for_each_entry(take_block(footer, file), [&](const std::string&, std::string_view handle) {
    for_each_entry(take_block(handle, file), [&](const std::string& key, std::string_view value) {
      if (!entries.emplace(key, value).second) throw damaged_index();
    });
  });
  return entries;
}

template <class Message>
Message parse_entry(std::string_view bytes) {
  Message message;
  if (!message.ParseFromString(std::string(bytes))) throw damaged_index();
  return message;
}

class Shards {
 public:
  Shards(Path prefix, int count) : prefix_(std::move(prefix)), count_(count) {}

  Tensor read(const proto::CheckpointEntry& entry) {
    if (!entry.slices().empty()) throw unsupported("a partitioned variable");
    const DType dtype = to_element_type(entry.element_type()).need();
    Path path = prefix_;
    path += fmt::format(".data-{:05}-of-{:05}", entry.shard(), count_);
    std::shared_ptr<const MappedFile>& file = files_[entry.shard()];
    if (!file) file = std::make_shared<const MappedFile>(path);
    const std::string_view contents = file->text();
    if (entry.offset() < 0 || entry.size() < 0 ||
        entry.size() > std::ssize(contents) - entry.offset())
      throw damaged_model(fmt::format("{} is cut short", name_of(path)));
    const std::string_view bytes = contents.substr(entry.offset(), entry.size());
    // It is stored rotated, and with a constant added.
    const uint32_t checksum =
        extend_checksum<castagnoli_polynomial>(0, std::as_bytes(std::span(bytes)));
    if (std::rotr(checksum, 15) + 0xa282ead8 != entry.checksum())
      throw damaged_model(fmt::format("{} is damaged: a checksum differs", name_of(path)));
    return to_tensor(dtype, sizes_of(entry.shape()),
                     {bytes, static_cast<size_t>(size_bytes(dtype)), file});
  }

 private:
  Path prefix_;
  int count_;
  std::map<int, std::shared_ptr<const MappedFile>> files_;
};

}  // namespace

std::map<std::string, StoredTensor> read_checkpoint(const Path& prefix) {
  Path path = prefix;
  path += ".index";
  const MappedFile index(path);
  return at_place(name_of(path), [&] {
    std::map<std::string, std::string_view> entries = read_table(index.text());
    const auto header = parse_entry<proto::CheckpointHeader>(entries[""]);
    if (header.is_big_endian()) throw unsupported("a checkpoint from a big-endian machine");
    entries.erase("");
    Shards shards(prefix, header.shard_count());
    std::map<std::string, StoredTensor> tensors;
    for (const auto& [name, bytes] : entries) {
      const auto entry = parse_entry<proto::CheckpointEntry>(bytes);
      tensors.emplace(name, try_to_decode([&] { return shards.read(entry); }));
    }
    return tensors;
  });
}

bool is_checkpoint_index(std::string_view contents) {
  return contents.size() >= footer_bytes && contents.ends_with(table_magic);
}

}  // namespace burnish::tensorflow
