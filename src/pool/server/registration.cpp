#include "pool/server/registration.h"

#include <algorithm>
#include <random>
#include <utility>

#include "pool/daemon.h"
#include "support/error.h"

namespace burnish {
namespace {

constexpr double poll_seconds = 1;
constexpr double unused_lease_seconds = 5;
constexpr double least_back_off_seconds = 0.1, most_back_off_seconds = 2;

}  // namespace

Registration::Registration(Endpoint tracker, std::optional<Secret> secret, tracker::Server server,
                           Door& door)
    : address_(std::move(tracker)),
      secret_(secret),
      server_(std::move(server)),
      door_(door),
      chore_([this] { return step(); }) {}

double Registration::step() {
  try {
    if (!tracker_) join();
    keep_offering();
    back_off_seconds_ = 0;
    return tracker_ ? poll_seconds : 0;
  } catch (const std::exception& error) {
    tracker_.reset();
    if (std::exchange(complaint_, error.what()) != error.what())
      log_event(complaint_ + " (trying again until it answers)");
  }
  back_off_seconds_ =
      std::clamp(2 * back_off_seconds_, least_back_off_seconds, most_back_off_seconds);
  // So that a whole farm does not call at once.
  std::random_device random;
  return back_off_seconds_ * std::uniform_real_distribution(0.5, 1.0)(random);
}

void Registration::join() {
  tracker_.emplace(address_, secret_).describe(server_);
  // The tracker may have granted it before it went.
  if (offered_) door_.revoke(*std::exchange(offered_, std::nullopt));
  complaint_.clear();
  log_event("registered with the tracker at " + to_string(address_) + " as " + quote(server_.key));
}

void Registration::keep_offering() {
  // In this order, so that a ticket which was granted and used in between is not taken for stale.
  const std::optional<std::string> ticket = door_.ticket();
  const bool is_on_offer = !tracker_->unclaimed().empty();
  if (ticket != offered_ && is_on_offer) {
    tracker_.reset();  // A client came directly, and only leaving withdraws an offer.
  } else if (ticket != offered_) {
    offered_ = ticket;
    lapses_at_ = no_deadline;
    if (ticket) tracker_->offer(server_.key, {server_.address, *ticket});
  } else if (ticket && !is_on_offer) {
    lapses_at_ = std::min(lapses_at_, deadline_after(unused_lease_seconds));
    if (Deadline::clock::now() < lapses_at_ || !door_.revoke(*ticket)) return;
    log_event("a lease has expired unused");
    keep_offering();
  }
}

}  // namespace burnish
