#include "device/device.h"

#include <algorithm>

#include "support/console.h"
#include "support/hash.h"
#include "support/text.h"

namespace burnish {

Blob Blob::of(const Tensor& tensor) {
  return {.name = hash_hex(tensor.bytes()),
          .size_bytes = std::ssize(tensor.bytes()),
          .pieces = {{0, [tensor] { return tensor; }}},
          .is_named_by_content = true};
}

Blob Blob::of(std::span<const std::byte> bytes) {
  const Tensor copy(DType::u8, {int64_t{std::ssize(bytes)}});
  std::ranges::copy(bytes, copy.bytes().begin());
  return of(copy);
}

Blob Blob::over(std::string_view bytes) {
  auto* first = reinterpret_cast<std::byte*>(const_cast<char*>(bytes.data()));
  return of(Tensor(DType::u8, {int64_t{std::ssize(bytes)}}, {std::shared_ptr<void>(), first}));
}

Device::Device(std::unique_ptr<Link> link, DeviceOptions options)
    : link_(std::move(link)), options_(options) {}

protocol::Reply Device::ask(const protocol::Question& question,
                            std::span<const std::byte> payload) {
  if (Deadline::clock::now() >= options_.deadline) throw OutOfTime();
  protocol::Reply reply = link_->ask(question, payload, received_, options_.deadline);
  ++answers_;
  if (reply.has_forgotten) held_.clear();
  std::ranges::for_each(reply.notices, notice);
  if (!reply.trouble.empty())
    throw Trouble({.where = link_->name(), .cause = printable(reply.trouble)});
  if (reply.failure) throw Failure(*reply.failure);
  return reply;
}

protocol::Reply Device::carry_out(const std::function<protocol::Request()>& prepare,
                                  double timeout_seconds) {
  ++jobs_;
  try {
    return ask({prepare(), timeout_seconds});
  } catch (const Failure& failure) {
    if (!options_.doubts_deaths || !held_.empty() || failure.cause() == Cause::wrong_values) throw;
    return ask({prepare(), timeout_seconds});
  }
}

void Device::widen(int64_t capacity_bytes) {
  options_.capacity_bytes = std::max(options_.capacity_bytes, capacity_bytes);
}

void Device::make_room(int64_t size_bytes) {
  for (const auto& [name, held] : held_) size_bytes += held.size_bytes;
  while (size_bytes > std::min(options_.capacity_bytes, link_->most_held_bytes()) &&
         !held_.empty()) {
    const auto oldest = std::ranges::min_element(
        held_, {}, [](const auto& entry) { return entry.second.last_job; });
    if (oldest->second.last_job == jobs_) return;
    size_bytes -= oldest->second.size_bytes;
    ask({protocol::Release{held_.extract(oldest).key()}});
  }
}

const std::string& Device::hold(const Blob& blob) {
  if (!held_.contains(blob.name)) {
    make_room(blob.size_bytes);
    if (!ask({protocol::Allocate{blob.name, blob.size_bytes, blob.is_named_by_content}}).is_filled)
      for (const Blob::Piece& piece : blob.pieces) {
        const Tensor tensor = piece.make();
        protocol::for_each_part(std::ssize(tensor.bytes()), [&](int64_t at, int64_t size) {
          ask({protocol::Write{blob.name, piece.offset_bytes + at}},
              tensor.bytes().subspan(at, size));
        });
      }
  }
  held_[blob.name] = {blob.size_bytes, jobs_};
  return blob.name;
}

protocol::Call Device::prepare(const Job& job) {
  protocol::Call call{hold(job.library), job.module, hold(job.weights), {}, job.threads};
  for (const Blob& input : job.inputs) call.inputs.push_back(hold(input));
  return call;
}

std::vector<Tensor> Device::read_outputs(std::span<const int64_t> sizes) {
  std::vector<Tensor> outputs;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const Tensor& output = outputs.emplace_back(DType::u8, std::vector{sizes[i]});
    protocol::for_each_part(sizes[i], [&](int64_t at, int64_t size) {
      ask({protocol::Read{i, at, size}});
      if (std::ssize(received_) != size) throw Failure(Cause::crash, "an output came back garbled");
      std::ranges::copy(received_, output.bytes().begin() + at);
    });
  }
  return outputs;
}

std::vector<Blob> Device::run(const Job& job, double timeout_seconds) {
  const protocol::Reply reply =
      carry_out([&] { return protocol::Run{prepare(job)}; }, timeout_seconds);
  std::vector<Blob> outputs;
  for (const Tensor& output : read_outputs(reply.output_bytes)) outputs.push_back(Blob::of(output));
  return outputs;
}

void Device::check(const Job& job, std::span<const Blob> expected, double timeout_seconds) {
  const auto prepare_check = [&] {
    protocol::Check request{.call = prepare(job), .rounds = job.rounds};
    for (const Blob& output : expected) request.expected.push_back(hold(output));
    return request;
  };
  carry_out(prepare_check, timeout_seconds);
}

protocol::Sample Device::sample(const Job& job, const protocol::Sampling& sampling,
                                double timeout_seconds) {
  return carry_out([&] { return protocol::Time{prepare(job), sampling}; },
                   timeout_seconds + sampling.least_ms / 1000)
      .sample;
}

RunResult Device::perform(const WholeModel& model, const RunSettings& settings) {
  const auto prepare_model = [&] {
    return protocol::Perform{model.name, hold(model.library), hold(model.params),
                             hold(model.inputs), settings};
  };
  const protocol::Reply reply = carry_out(prepare_model, protocol::longest_timeout_seconds);
  try {
    return protocol::assemble_result(read_outputs(reply.output_bytes));
  } catch (const protocol::Broken&) {
    throw Failure(Cause::crash, "the result came back garbled");
  }
}

}  // namespace burnish
