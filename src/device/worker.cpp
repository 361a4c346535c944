#include "device/worker.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "device/compare.h"
#include "device/protocol.h"
#include "device/stand.h"
#include "runtime/compiled_model.h"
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
    const protocol::Request request =
        protocol::receive_question(channel, received_, no_deadline).request;
    to_send_ = {};
    if (!std::holds_alternative<protocol::Read>(request)) outputs_.clear();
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
    reply.notices = std::exchange(notices_, {});
    protocol::send(channel, reply, to_send_);
  }

 private:
  struct Blob {
    Bytes bytes() const { return {pages.data(), pages.size()}; }
    std::string_view text() const {
      return {reinterpret_cast<const char*>(pages.data()), pages.size()};
    }

    Pages pages;
    std::optional<Library> library;  // Once it has been called.
  };

  static Reply answer(const protocol::Hello& /*hello*/) {
    return {.machine = {{protocol::version, host_cpu(), usable_cores()}}};
  }

  Reply answer(const protocol::Allocate& allocate) {
    if (blobs_.contains(allocate.blob)) stand_.forget();
    blobs_[allocate.blob] = {.pages = Pages(allocate.size_bytes)};
    return {};
  }

  Reply answer(const protocol::Write& write) {
    const Bytes part = part_of(find(write.blob).bytes(), write.offset_bytes, std::ssize(received_));
    std::ranges::copy(received_, part.begin());
    return {};
  }

  Reply answer(const protocol::Release& release) {
    stand_.forget();
    blobs_.erase(release.blob);
    return {};
  }

  Reply answer(const protocol::Run& run) {
    mount(run.call);
    stand_.run();
    outputs_ = stand_.outputs();
    return offer_outputs();
  }

  Reply answer(const protocol::Perform& request) {
    const std::string_view npz = find(request.inputs).text();
    const CompiledModel model(find(request.library).text(), find(request.params).text(),
                              request.name);
    result_ =
        perform(model, npz.empty() ? std::vector<NamedTensor>() : parse_npz(npz), request.settings,
                [&](std::string_view text) { notices_.emplace_back(text); });
    description_ = protocol::describe(result_);
    for (const NamedTensor& output : result_.outputs) outputs_.push_back(output.tensor.bytes());
    outputs_.push_back(std::as_writable_bytes(std::span(description_)));
    return offer_outputs();
  }

  Reply offer_outputs() const {
    Reply reply;
    for (const Bytes output : outputs_) reply.output_bytes.push_back(std::ssize(output));
    return reply;
  }

  Reply answer(const protocol::Read& read) {
    if (read.output < 0 || read.output >= std::ssize(outputs_) ||
        read.size_bytes > protocol::longest_part_bytes)
      throw Failure(Cause::load, "there is no such part of an output");
    to_send_ = part_of(outputs_[read.output], read.offset_bytes, read.size_bytes);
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
      if (const auto difference =
              find_difference(type, expected[i], stand_.outputs()[i], check.rounds))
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
      if (!blob.library) blob.library.emplace(blob.text(), "");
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
  std::vector<std::string> notices_;
  std::vector<Bytes> outputs_;  // For Read. They lie in the stand, or in these two.
  RunResult result_;
  std::string description_;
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
