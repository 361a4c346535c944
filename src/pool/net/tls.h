// TLS 1.3 with a key that both ends hold already, so there are no certificates.
//
// OpenSSL is opened at run time, and only if there is a secret. So a device's programs need no
// library to be built or started, and use the copy that the device's own system keeps up to date.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "support/path.h"

namespace burnish {

class Secret {
 public:
  // The key is the SHA-256 of the file, without the white space at its end. Throws a UserError.
  explicit Secret(const Path& file);

 private:
  friend class Tls;
  std::array<unsigned char, 32> key_{};
};

enum class Role : uint8_t { caller, listener };

// One end of a connection. It only turns bytes into other bytes, and is for one thread at a time.
class Tls {
 public:
  Tls(const Secret& secret, Role role);
  Tls(const Tls&) = delete;
  Tls& operator=(const Tls&) = delete;
  ~Tls();

  // Whether a connection that starts with this byte is TLS.
  static bool may_start_with(char byte) { return byte == '\x15' || byte == '\x16'; }

  // Takes in what came, which may be nothing, and appends what it says to `plain`. False means that
  // the peer has ended the connection, or lacks the key.
  [[nodiscard]] bool decrypt(std::string_view sealed, std::string& plain);

  // The peer has shown that it holds the key.
  bool is_established() const;

  // Returns all that is to be sent: these bytes, and whatever the handshake needs.
  std::string encrypt(std::string_view plain);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace burnish
