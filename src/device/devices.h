// Like devices, which those who measure take turns with.
#pragma once

#include <memory>

#include "device/device.h"

namespace burnish {

class Devices {
 public:
  virtual ~Devices() = default;

  virtual const protocol::Machine& machine() const = 0;

  virtual bool are_remote() const = 0;

  // If they are, any number of threads may use them, and this machine may build meanwhile.
  virtual bool are_undisturbed() const { return are_remote(); }

  // Those that are in hand just now.
  virtual int count() const = 0;

  // Waits for one. Throws OutOfTime, or a UserError if none comes. A Lease does the rest.
  virtual std::unique_ptr<Device> take() = 0;
  virtual void give_back(std::unique_ptr<Device> device) = 0;
  virtual void write_off(const Lost& lost) = 0;
  virtual void shun(const Trouble& trouble) = 0;  // Throws it, if no other device could do better.
};

std::shared_ptr<Devices> one_device(Device device);

// Workers on this machine whose times are simulated, and so do not depend on what else runs.
std::shared_ptr<Devices> simulators(std::vector<std::unique_ptr<Device>> devices);

// Keeps to one device, from its first use, for as long as that lasts.
class Lease {
 public:
  explicit Lease(Devices& devices) : devices_(devices) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  // If the device is lost, all of `step` is done again on another. So the times that one step takes
  // may be compared. A step that seems to bring down every device is a Failure.
  template <class Step>
  auto use(const Step& step) {
    for (int losses = 0;;) {
      if (!device_) device_ = devices_.take();
      const int64_t answers = device_->answers();
      try {
        return step(*device_);
      } catch (const Lost& lost) {
        // One that had gone already is not this step's doing.
        write_off(lost, losses += device_->answers() > answers ? 1 : 0);
      } catch (const Trouble& trouble) {
        device_.reset();
        devices_.shun(trouble);
      }
    }
  }

 private:
  void write_off(const Lost& lost, int losses);

  Devices& devices_;
  std::unique_ptr<Device> device_;
};

}  // namespace burnish
