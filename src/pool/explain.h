// Saying who was at the other end when something went wrong.
#pragma once

#include <string>

#include "device/framing.h"
#include "support/error.h"

namespace burnish {

// Whatever `step` throws becomes a UserError about `peer`. It gets this cure if it has none.
template <class Step>
auto explaining(const std::string& peer, const std::string& cure, const Step& step) {
  try {
    return step();
  } catch (const protocol::Broken& broken) {
    throw UserError({.where = peer, .cause = broken.what(), .cure = cure});
  } catch (const UserError& error) {
    const Diagnosis& own = error.diagnosis();
    throw UserError(
        {.where = peer, .cause = own.cause, .cure = own.cure.empty() ? cure : own.cure});
  }
}

}  // namespace burnish
