#include "device/devices.h"

#include <fmt/format.h>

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

}  // namespace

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
