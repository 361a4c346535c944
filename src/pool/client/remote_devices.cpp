#include "pool/client/remote_devices.h"

#include <fmt/format.h>

#include <future>
#include <list>
#include <utility>

#include "pool/chore.h"
#include "pool/client/source.h"
#include "support/console.h"
#include "support/error.h"
#include "support/host.h"

namespace burnish {
namespace {

constexpr double look_seconds = 0.3;

// A shorter wait is not worth a word.
constexpr double quiet_seconds = 1;

// A scout fills the shelf from the source, and those who measure take from the shelf.
class RemoteDevices : public Devices {
 public:
  RemoteDevices(std::unique_ptr<Source> source, double wait_seconds, Needs needs)
      : wait_seconds_(wait_seconds), needs_(std::move(needs)), source_(std::move(source)) {}

  const protocol::Machine& machine() const override { return source_->machine(); }
  bool are_remote() const override { return true; }

  int count() const override {
    const std::scoped_lock lock(mutex_);
    return held_;
  }

  std::unique_ptr<Device> take() override {
    std::unique_lock lock(mutex_);
    if (!scout_) {
      had_one_at_ = Deadline::clock::now();
      scout_.emplace(for_this_host([this] { return scout(); }));
    }
    while (shelf_.empty()) {
      require_patience();
      poll_host();
      has_changed_.wait_until(lock, deadline_after(look_seconds));
    }
    std::unique_ptr<Device> device = std::move(shelf_.back());
    shelf_.pop_back();
    return device;
  }

  void give_back(std::unique_ptr<Device> device) override {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(others_wait_, false) && held_ > 1) {
      --held_;
      return;
    }
    shelf_.push_back(std::move(device));
    has_changed_.notify_one();
  }

  void write_off(const Lost& lost) override {
    notice(fmt::format("lost {}: {}; its work will be done again", lost.diagnosis().where,
                       lost.diagnosis().cause));
    const std::scoped_lock lock(mutex_);
    if (--held_ == 0) had_one_at_ = Deadline::clock::now();
    has_announced_ = false;
    obstacle_.clear();
  }

  // What troubles one run's only device is the user's to hear of: it may be their model or inputs.
  void shun(const Trouble& trouble) override {
    const std::scoped_lock lock(mutex_);
    shunned_.insert(trouble.diagnosis().where);
    if (--held_ == 0) had_one_at_ = Deadline::clock::now();
    if (--usable_ <= 0 || needs_.most_devices == 1) {
      has_changed_.notify_all();
      throw Trouble(last_trouble_.emplace(trouble));
    }
    notice(fmt::format("leaving out {}", trouble.what()));
  }

  void give_up_all() {
    const std::scoped_lock lock(mutex_);
    shelf_.clear();
  }

 private:
  void require_patience() {
    if (last_trouble_) throw Trouble(*last_trouble_);
    const Deadline now = Deadline::clock::now();
    const double seconds = std::chrono::duration<double>(now - had_one_at_).count();
    const std::string why = obstacle_.empty() ? state_ : obstacle_;
    const bool is_late = now >= needs_.deadline;
    if (is_late && has_had_one_) throw OutOfTime();
    if (held_ > 0) return;
    if (seconds >= wait_seconds_ || is_late)
      throw UserError(
          {.cause = fmt::format("timed out after {:.3g} s of waiting for {} ({})", seconds,
                                source_->name(), why.empty() ? "it does not answer" : why),
           .cure = is_late ? "give a longer --time-budget"
                           : "run the command again, or with a longer --rpc-timeout"});
    if (seconds >= quiet_seconds && !why.empty() && !std::exchange(has_announced_, true))
      notice(fmt::format("waiting up to {:g} s for {} ({})", wait_seconds_, source_->name(), why));
  }

  double scout() {
    check_shelf();
    // Each is counted as held before its call has ended, so this never counts too few.
    calls_.remove_if([](const std::future<void>& call) {
      return call.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    });
    const int held = count() + static_cast<int>(calls_.size());
    try {
      std::unique_lock lock(mutex_);
      const std::set<std::string> shunned = shunned_;
      lock.unlock();
      const Source::Prospects prospects =
          source_->look(held, std::max(needs_.most_devices - held, 0), shunned);
      lock.lock();
      usable_ = prospects.usable - std::ssize(shunned_) + std::ssize(shunned);
      for (const Source::Offer& offer : prospects.offers)
        calls_.push_back(
            std::async(std::launch::async, for_this_host([this, offer] { take_up(offer); })));
      if (std::exchange(state_, prospects.state) != prospects.state) obstacle_.clear();
      others_wait_ = prospects.others_wait;
      if (others_wait_ && held_ > 1 && !shelf_.empty()) {
        shelf_.pop_front();
        --held_;
        others_wait_ = false;
      }
    } catch (const std::exception& error) {
      note_obstacle(error);
    }
    return look_seconds;
  }

  void check_shelf() {
    std::vector<Lost> losses;
    std::unique_lock lock(mutex_);
    shelf_.remove_if([&](const std::unique_ptr<Device>& device) {
      try {
        device->link().require_alive();
        return false;
      } catch (const Lost& lost) {
        losses.push_back(lost);
        return true;
      }
    });
    lock.unlock();
    for (const Lost& lost : losses) write_off(lost);
  }

  void take_up(const Source::Offer& offer) {
    try {
      std::unique_ptr<Link> link = offer();
      notice("using " + link->name());
      auto device = std::make_unique<Device>(
          std::move(link), DeviceOptions{.deadline = needs_.deadline, .doubts_deaths = true});
      const std::scoped_lock lock(mutex_);
      shelf_.push_front(std::move(device));
      ++held_;
      has_had_one_ = true;
      has_changed_.notify_one();
    } catch (const std::exception& error) {
      note_obstacle(error);
    }
  }

  void note_obstacle(const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    obstacle_ = error.what();
  }

  double wait_seconds_;
  Needs needs_;
  std::unique_ptr<Source> source_;

  mutable std::mutex mutex_;
  std::condition_variable has_changed_;
  std::list<std::unique_ptr<Device>> shelf_;  // The last to be used, which holds the most, is last.
  int held_ = 0;                              // On the shelf or taken.
  int64_t usable_ = 0;
  std::set<std::string> shunned_;        // By name.
  std::optional<Trouble> last_trouble_;  // Once there is no other device to turn to.
  bool others_wait_ = false;
  bool has_had_one_ = false;
  Deadline had_one_at_;
  bool has_announced_ = false;  // This wait.
  std::string state_;
  std::string obstacle_;

  std::list<std::future<void>> calls_;  // The scout's own.
  std::optional<Chore> scout_;
};

}  // namespace

std::shared_ptr<Devices> devices_from(std::unique_ptr<Source> source, double wait_seconds,
                                      Needs needs) {
  return std::make_shared<RemoteDevices>(std::move(source), wait_seconds, std::move(needs));
}

std::shared_ptr<Devices> find_remote_devices(const RemoteOptions& options, Needs needs) {
  // The scout may be waiting for a peer that has frozen. Then it is left to end by itself.
  const auto dismiss = [](RemoteDevices* devices) {
    devices->give_up_all();
    std::packaged_task<void()> end([devices] { delete devices; });
    const std::future<void> has_ended = end.get_future();
    std::thread(std::move(end)).detach();
    has_ended.wait_until(deadline_after(2 * look_seconds));
  };
  std::unique_ptr<Source> source = open_source(options, needs);
  return {new RemoteDevices(std::move(source), options.wait_seconds, std::move(needs)), dismiss};
}

}  // namespace burnish
