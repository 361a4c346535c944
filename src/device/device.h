// A machine that checks and times compiled modules, as its client sees it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/link.h"
#include "support/tensor.h"

namespace burnish {

// Bytes that are made and sent only if the device does not hold them already.
struct Blob {
  struct Piece {
    int64_t offset_bytes;
    std::function<Tensor()> make;
  };

  // Named by its content.
  static Blob of(const Tensor& tensor);
  static Blob of(std::span<const std::byte> bytes);
  static Blob over(std::string_view bytes);  // Which outlive it.

  std::string name;  // Blobs of one name are equal.
  int64_t size_bytes = 0;
  std::vector<Piece> pieces;  // The gaps hold zeros.
  bool is_named_by_content = false;
};

// A module, with all that a call of it needs.
struct Job {
  Blob library;
  std::string module;
  Blob weights;
  std::vector<Blob> inputs;
  int threads = 1;
  bool rounds = false;  // As find_difference() takes it.
};

// What `run` is given, as protocol::Perform describes it.
struct WholeModel {
  std::string name;
  Blob library;
  Blob params;
  Blob inputs;
};

// The device cannot do its work, for want of disk for one. It is no candidate's fault.
class Trouble : public UserError {
 public:
  using UserError::UserError;
};

struct DeviceOptions {
  Deadline deadline = no_deadline;
  // The worker lets go of the blobs that were used longest ago, to stay near this.
  int64_t capacity_bytes = int64_t{1} << 30;
  // A job whose worker dies is tried once more. On a machine that is being shut down or shared, the
  // worker may be the first to go.
  bool doubts_deaths = false;
};

// A job that cannot be loaded, crashes, outlasts its timeout, exhausts memory or gives wrong values
// throws a Failure, and the next one runs as if nothing had happened. A worker that cannot be
// started, or has no disk to work on, is a UserError. They also throw what the link does.
class Device {
 public:
  explicit Device(std::unique_ptr<Link> link, DeviceOptions options = {});

  Link& link() const { return *link_; }
  int64_t answers() const { return answers_; }

  // Raises the capacity, for large jobs that take turns.
  void widen(int64_t capacity_bytes);

  // Returns the outputs, in which the places that the job skipped are `unwritten`.
  std::vector<Blob> run(const Job& job, double timeout_seconds);

  void check(const Job& job, std::span<const Blob> expected, double timeout_seconds);

  // The timeout is on top of the time that the sample must last.
  protocol::Sample sample(const Job& job, const protocol::Sampling& sampling,
                          double timeout_seconds);

  // It may take any time. A model or inputs that the worker refuses are a UserError.
  RunResult perform(const WholeModel& model, const RunSettings& settings);

 private:
  struct Held {
    int64_t size_bytes;
    int64_t last_job;
  };

  protocol::Reply ask(const protocol::Question& question, std::span<const std::byte> payload = {});
  protocol::Reply carry_out(const std::function<protocol::Request()>& prepare,
                            double timeout_seconds);
  std::vector<Tensor> read_outputs(std::span<const int64_t> sizes);
  protocol::Call prepare(const Job& job);
  const std::string& hold(const Blob& blob);
  void make_room(int64_t size_bytes);

  std::unique_ptr<Link> link_;
  DeviceOptions options_;
  protocol::Payload received_;
  std::map<std::string, Held> held_;
  int64_t jobs_ = 0;
  int64_t answers_ = 0;
};

}  // namespace burnish
