// Every reader of what comes over the network. The first byte says which.
#include <algorithm>

#include "pool/server/uploads.h"
#include "pool/session.h"
#include "pool/tracker/ledger.h"
#include "support/error.h"

using namespace burnish;

namespace {

class Recording : public Channel {
 public:
  explicit Recording(std::span<const std::byte> bytes) : rest_(bytes) {}

  Result write(std::span<const std::byte> /*bytes*/, Deadline /*deadline*/) override {
    return Result::done;
  }

  Result read(std::span<std::byte> bytes, Deadline /*deadline*/) override {
    if (bytes.size() > rest_.size()) return Result::closed;
    std::copy_n(rest_.begin(), bytes.size(), bytes.begin());
    rest_ = rest_.subspan(bytes.size());
    return Result::done;
  }

  std::span<const std::byte> rest() const { return rest_; }

 private:
  std::span<const std::byte> rest_;
};

// What is read is also sent on, as the daemons do.
void be_tracker(Recording& caller) {
  tracker::Ledger ledger;
  for (tracker::Ledger::Account account(ledger);;) {
    const tracker::Request request = tracker::receive_request(caller);
    if (const auto* put = std::get_if<tracker::Put>(&request)) account.offer(put->key, put->offer);
    if (const auto* what = std::get_if<tracker::Describe>(&request)) account.describe(what->server);
    if (const auto* claim = std::get_if<tracker::Claim>(&request))
      account.claim(claim->key, claim->priority);
    tracker::send(caller, tracker::Answer(ledger.summarize(std::nullopt)));
  }
}

void call_tracker(Recording& tracker) { tracker::send(tracker, tracker::receive_answer(tracker)); }

void be_server(Recording& client) {
  receive_ticket(client);
  Uploads uploads(1 << 16);
  for (protocol::Payload payload;;) {
    const protocol::Question question = protocol::receive_question(client, payload, no_deadline);
    uploads.overhear(question.request, payload);
    protocol::send(client, question, payload, no_deadline);
  }
}

void call_server(Recording& server) {
  protocol::Payload payload;
  const protocol::Reply reply = protocol::receive_reply(server, payload, no_deadline);
  if (reply.machine) to_string(*reply.machine);
}

void read_result(Recording& server) {
  const Tensor elements(DType::u8, {24}), text(DType::u8, {std::ssize(server.rest())});
  std::ranges::copy(server.rest(), text.bytes().begin());
  protocol::assemble_result(std::array{elements, text});
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr std::array readers{be_tracker, call_tracker, be_server, call_server, read_result};
  if (size == 0) return 0;
  Recording peer(std::as_bytes(std::span(data + 1, size - 1)));
  try {
    readers[data[0] % readers.size()](peer);
  } catch (const protocol::Broken&) {
    return 0;
  } catch (const UserError&) {
    return 0;
  }
  return 0;
}
