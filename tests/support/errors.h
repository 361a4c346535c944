// Matching what the user is told.
#pragma once

#include <gmock/gmock.h>

#include <string>

#include "support/error.h"

namespace burnish {

// Matches a call that throws a UserError whose message has all of `parts`.
template <class... Parts>
auto Refuses(const Parts&... parts) {
  return testing::ThrowsMessage<UserError>(testing::AllOf(testing::HasSubstr(parts)...));
}

}  // namespace burnish
