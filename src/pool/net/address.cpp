#include "pool/net/address.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace burnish {
namespace {

UserError no_address(std::string_view text, const char* cure) {
  return UserError({.cause = fmt::format("{} is not an address", quote(text)), .cure = cure});
}

// Where the port begins, with its colon. An IPv6 number has two colons or more of its own.
size_t find_port(std::string_view text) {
  const bool has_port = text.starts_with('[') ? text.find("]:") != std::string_view::npos
                                              : std::ranges::count(text, ':') == 1;
  return has_port ? text.rfind(':') : text.size();
}

}  // namespace

std::string parse_host(std::string_view text) {
  const bool has_brackets = text.starts_with('[') && text.ends_with(']');
  const std::string_view host = has_brackets ? text.substr(1, text.size() - 2) : text;
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (host.empty() || host.size() > 255 || find_port(text) < text.size() ||
      host.find_first_of("[]/") != std::string_view::npos || !std::ranges::all_of(host, is_plain))
    throw no_address(text, "give a host's name or number alone");
  return std::string(host);
}

Endpoint parse_address(std::string_view text, uint16_t usual_port) {
  constexpr const char* cure = "write HOST:PORT or [IPV6]:PORT, with a port from 1 to 65535";
  const size_t colon = find_port(text);
  const int64_t port =
      colon < text.size() ? parse_integer(text.substr(colon + 1)).value_or(0) : usual_port;
  if (port < 1 || port > UINT16_MAX) throw no_address(text, cure);
  try {
    return {parse_host(text.substr(0, colon)), static_cast<uint16_t>(port)};
  } catch (const UserError&) {
    throw no_address(text, cure);
  }
}

std::string to_string(const Endpoint& address) {
  const std::string host = printable(address.host);
  return fmt::format("{}:{}", host.find(':') == std::string::npos ? host : "[" + host + "]",
                     address.port);
}

bool is_loopback(std::string_view host) {
  const bool is_number = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return (is_number && host.starts_with("127.")) || host == "::1" || host == "localhost";
}

bool is_wildcard(std::string_view host) { return host == "0.0.0.0" || host == "::"; }

}  // namespace burnish
