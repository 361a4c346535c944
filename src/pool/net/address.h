// Where a program listens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace burnish {

struct Endpoint {
  std::string host;  // A name or a number, with no brackets.
  uint16_t port = 0;

  bool operator==(const Endpoint& other) const = default;
};

// Reads "board", "board:9190", "::1" or "[::1]:9190". Throws a UserError.
Endpoint parse_address(std::string_view text, uint16_t usual_port);

// A host with no port, and with or without brackets.
std::string parse_host(std::string_view text);

// "[::1]:9190", printable.
std::string to_string(const Endpoint& address);

// These go by the spelling alone, and look up no name.
bool is_loopback(std::string_view host);
bool is_wildcard(std::string_view host);  // "0.0.0.0" or "::".

}  // namespace burnish
