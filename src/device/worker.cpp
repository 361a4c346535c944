#include "device/worker.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "device/compare.h"
#include "device/protocol.h"
#include "device/stand.h"
#include "runtime/library.h"
#include "support/cpu.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace burnish {
namespace {

using protocol::Reply;
using Bytes = Stand::Bytes;

Bytes part_of(Bytes whole, int64_t offset, int64_t size) {
  if (offset < 0 || size < 0 || offset > std::ssize(whole) || size > std::ssize(whole) - offset)
    throw Failure(Cause::load, "a request reaches outside its blob");
  return whole.subspan(offset, size);
}

class Worker {
 public:
  void serve(Channel& channel) {
    const protocol::Request request = protocol::receive_request(channel, received_);
    to_send_ = {};
    Reply reply;
    try {
      reply = std::visit([&](const auto& fields) { return answer(fields); }, request);
    } catch (const Failure& failure) {
      reply.failure = failure;
    } catch (const OutOfMemory& error) {
      reply.failure = Failure(Cause::memory, error.diagnosis().cause);
    } catch (const UserError& error) {
      reply.trouble = error.what();
    }
    protocol::send(channel, reply, to_send_);
  }

 private:
  struct Blob {
    Bytes bytes() const { return {pages.data(), pages.size()}; }

    Pages pages;
    std::optional<Library> library;  // Once it has been called.
  };

  static Reply answer(const protocol::Hello& /*hello*/) {
    return {.machine = {{protocol::version, host_cpu(), usable_cores()}}};
  }

  Reply answer(const protocol::Allocate& allocate) {
    blobs_[allocate.blob] = {.pages = Pages(allocate.size_bytes)};
    return {};
  }

  Reply answer(const protocol::Write& write) {
    const Bytes part = part_of(find(write.blob).bytes(), write.offset_bytes, std::ssize(received_));
    std::ranges::copy(received_, part.begin());
    return {};
  }

  Reply answer(const protocol::Release& release) {
    blobs_.erase(release.blob);
    return {};
  }

  Reply answer(const protocol::Run& run) {
    mount(run.call);
    stand_.run();
    Reply reply;
    for (const Bytes output : stand_.outputs()) reply.output_bytes.push_back(std::ssize(output));
    return reply;
  }

  Reply answer(const protocol::Read& read) {
    if (read.output < 0 || read.output >= std::ssize(stand_.outputs()) ||
        read.size_bytes > protocol::longest_part_bytes)
      throw Failure(Cause::load, "there is no such part of an output");
    to_send_ = part_of(stand_.outputs()[read.output], read.offset_bytes, read.size_bytes);
    return {};
  }

  Reply answer(const protocol::Check& check) {
    const abi::Module& module = mount(check.call);
    const std::vector<Bytes> expected = bytes_of(check.expected);
    if (!std::ranges::equal(expected, stand_.outputs(), {}, &Bytes::size, &Bytes::size))
      throw Failure(Cause::wrong_values, "its outputs have other sizes than the reference's");
    stand_.run();
    for (size_t i = 0; i < expected.size(); ++i) {
      const auto type = static_cast<DType>(module.outputs[i].dtype);
      if (const auto difference = find_difference(type, expected[i], stand_.outputs()[i]))
        throw Failure(Cause::wrong_values, fmt::format("in output {}, {}", i, *difference));
    }
    return {};
  }

  Reply answer(const protocol::Time& time) {
    mount(time.call);
    return {.sample = stand_.sample(time.sampling)};
  }

  Blob& find(const std::string& name) {
    const auto found = blobs_.find(name);
    if (found == blobs_.end()) throw Failure(Cause::load, "there is no blob " + quote(name));
    return found->second;
  }

  std::vector<Bytes> bytes_of(const std::vector<std::string>& names) {
    std::vector<Bytes> all;
    all.reserve(names.size());
    for (const std::string& name : names) all.push_back(find(name).bytes());
    return all;
  }

  static const abi::Module& load(Blob& blob, const std::string& module) {
    try {
      if (!blob.library)
        blob.library.emplace(
            std::string_view(reinterpret_cast<const char*>(blob.pages.data()), blob.pages.size()),
            "");
      return blob.library->module(module);
    } catch (const UserError& error) {
      // One that names a place is about a temporary file, and not about the library.
      if (!error.diagnosis().where.empty()) throw;
      throw Failure(Cause::load, error.diagnosis().cause);
    }
  }

  const abi::Module& mount(const protocol::Call& call) {
    const abi::Module& module = load(find(call.library), call.module);
    stand_.mount(module, find(call.weights).bytes(), bytes_of(call.inputs), call.threads);
    return module;
  }

  std::map<std::string, Blob> blobs_;
  Stand stand_;
  protocol::Payload received_;
  Bytes to_send_;
};

}  // namespace

int run_worker() {
  const std::unique_ptr<Channel> channel = become_child();
  Worker worker;
  try {
    for (;;) worker.serve(*channel);
  } catch (const protocol::Broken& broken) {
    return broken.reason == protocol::Broken::Reason::closed ? 0 : 1;
  }
}

}  // namespace burnish
