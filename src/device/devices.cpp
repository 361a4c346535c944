#include "device/devices.h"

#include <fmt/format.h>

#include <condition_variable>
#include <mutex>

namespace burnish {
namespace {

constexpr int most_losses = 12;

class OneDevice : public Devices {
 public:
  explicit OneDevice(Device device)
      : machine_(device.link().machine()), device_(std::make_unique<Device>(std::move(device))) {}

  const protocol::Machine& machine() const override { return machine_; }
  bool are_remote() const override { return false; }
  int count() const override { return 1; }

  std::unique_ptr<Device> take() override {
    ensure(device_ != nullptr, "a local device has one lease at a time");
    return std::move(device_);
  }
  void give_back(std::unique_ptr<Device> device) override { device_ = std::move(device); }
  void write_off(const Lost& lost) override { throw UserError(lost.diagnosis()); }
  void shun(const Trouble& trouble) override { throw UserError(trouble.diagnosis()); }

 private:
  protocol::Machine machine_;
  std::unique_ptr<Device> device_;
};

class Simulators : public Devices {
 public:
  explicit Simulators(std::vector<std::unique_ptr<Device>> devices)
      : machine_(devices.at(0)->link().machine()),
        count_(static_cast<int>(devices.size())),
        free_(std::move(devices)) {}

  const protocol::Machine& machine() const override { return machine_; }
  bool are_remote() const override { return false; }
  bool are_undisturbed() const override { return true; }
  int count() const override { return count_; }

  std::unique_ptr<Device> take() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return problem_ || !free_.empty(); });
    if (problem_) throw UserError(*problem_);
    std::unique_ptr<Device> device = std::move(free_.back());
    free_.pop_back();
    return device;
  }

  void give_back(std::unique_ptr<Device> device) override {
    const std::scoped_lock lock(mutex_);
    free_.push_back(std::move(device));
    changed_.notify_one();
  }

  void write_off(const Lost& lost) override { give_up(lost.diagnosis()); }
  void shun(const Trouble& trouble) override { give_up(trouble.diagnosis()); }

 private:
  // They share one machine, so the others would do no better.
  void give_up(const Diagnosis& problem) {
    const std::scoped_lock lock(mutex_);
    problem_ = problem;
    changed_.notify_all();
    throw UserError(problem);
  }

  protocol::Machine machine_;
  int count_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::unique_ptr<Device>> free_;
  std::optional<Diagnosis> problem_;
};

}  // namespace

std::shared_ptr<Devices> simulators(std::vector<std::unique_ptr<Device>> devices) {
  return std::make_shared<Simulators>(std::move(devices));
}

std::shared_ptr<Devices> one_device(Device device) {
  return std::make_shared<OneDevice>(std::move(device));
}

Lease::~Lease() {
  if (device_) devices_.give_back(std::move(device_));
}

void Lease::write_off(const Lost& lost, int losses) {
  device_.reset();
  devices_.write_off(lost);
  if (losses == most_losses)
    throw Failure(Cause::crash, fmt::format("its device was lost {} times in a row", losses));
}

}  // namespace burnish
