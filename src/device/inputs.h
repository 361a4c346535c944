// The inputs of a run: the user's, and made-up ones for the rest.
#pragma once

#include <span>
#include <string>

#include "device/perform.h"
#include "runtime/session.h"

namespace burnish {

// TensorFlow's names mean the same with and without ":0". A name that is equal comes first.
bool is_alias(const std::string& name, const std::string& other);

// A made-up input takes its dynamic dimensions from the given ones, or else the typical sizes.
void set_inputs(Session& session, const abi::Module& module, std::span<const NamedTensor> arrays,
                const RunSettings& settings, const Notify& notify);

}  // namespace burnish
