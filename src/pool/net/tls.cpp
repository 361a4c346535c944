#include "pool/net/tls.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "support/console.h"
#include "support/dynamic_library.h"
#include "support/error.h"
#include "support/file.h"
#include "support/platform.h"

namespace burnish {
namespace {

constexpr std::string_view identity = "burnish";
constexpr size_t shortest_sound_secret = 16;

// OpenSSL's names and numbers, which have been the same from 1.1.1 on.
struct Ssl;
struct Context;
struct Bio;
struct Method;
constexpr int set_min_proto_version = 123, tls_1_3 = 0x0304, verify_peer = 1, want_read = 2;

using CallerKey = unsigned (*)(Ssl*, const char*, char*, unsigned, unsigned char*, unsigned);
using ListenerKey = unsigned (*)(Ssl*, const char*, unsigned char*, unsigned);

DynamicLibrary open_part(std::string_view part) {
  const auto names = [&]() -> std::vector<std::string> {
    const auto name = [&](const char* folder, const char* ending) {
      return fmt::format("{}lib{}{}", folder, part, ending);
    };
    if (this_platform.system == System::windows)
      return {name("", "-3-x64.dll"), name("", "-4-x64.dll")};
    if (this_platform.system == System::macos)
      return {name("/opt/homebrew/lib/", ".3.dylib"), name("/usr/local/lib/", ".3.dylib")};
    return {name("", ".so.3"), name("", ".so.4"), name("", ".so.1.1")};
  }();
  for (const std::string& name : names)
    if (std::optional<DynamicLibrary> library = DynamicLibrary::of_system(name)) return *library;
  throw UserError({.where = "--secret-file",
                   .cause = fmt::format("it needs OpenSSL's {}, which is missing", names.front()),
                   .cure = "install OpenSSL 3"});
}

// Becomes a pointer to a function of whichever type is wanted.
struct Symbol {
  template <class Function>
  operator Function*() const {  // NOLINT(google-explicit-constructor)
    const void* address = library.find(name);
    if (address == nullptr)
      throw UserError({.where = "--secret-file",
                       .cause = fmt::format("this OpenSSL lacks {}", name),
                       .cure = "install OpenSSL 3"});
    return reinterpret_cast<Function*>(const_cast<void*>(address));
  }

  const DynamicLibrary& library;
  const char* name;
};

struct OpenSsl {
  DynamicLibrary crypto = open_part("crypto");
  unsigned char* (*sha256)(const void*, size_t, unsigned char*) = Symbol{crypto, "SHA256"};
  void (*clear_errors)() = Symbol{crypto, "ERR_clear_error"};
  const Method* (*in_memory)() = Symbol{crypto, "BIO_s_mem"};
  Bio* (*new_bio)(const Method*) = Symbol{crypto, "BIO_new"};
  int (*read_bio)(Bio*, void*, int) = Symbol{crypto, "BIO_read"};
  int (*write_bio)(Bio*, const void*, int) = Symbol{crypto, "BIO_write"};

  DynamicLibrary ssl = open_part("ssl");
  const Method* (*tls_method)() = Symbol{ssl, "TLS_method"};
  Context* (*new_context)(const Method*) = Symbol{ssl, "SSL_CTX_new"};
  Ssl* (*make)(Context*) = Symbol{ssl, "SSL_new"};
  void (*free)(Ssl*) = Symbol{ssl, "SSL_free"};
  long (*control)(Ssl*, int, long, void*) = Symbol{ssl, "SSL_ctrl"};
  int (*set_suites)(Ssl*, const char*) = Symbol{ssl, "SSL_set_ciphersuites"};
  int (*set_tickets)(Ssl*, size_t) = Symbol{ssl, "SSL_set_num_tickets"};
  void (*set_verify)(Ssl*, int, void*) = Symbol{ssl, "SSL_set_verify"};
  void (*set_caller_key)(Ssl*, CallerKey) = Symbol{ssl, "SSL_set_psk_client_callback"};
  void (*set_listener_key)(Ssl*, ListenerKey) = Symbol{ssl, "SSL_set_psk_server_callback"};
  void (*be_caller)(Ssl*) = Symbol{ssl, "SSL_set_connect_state"};
  void (*be_listener)(Ssl*) = Symbol{ssl, "SSL_set_accept_state"};
  void (*set_bios)(Ssl*, Bio*, Bio*) = Symbol{ssl, "SSL_set_bio"};
  int (*set_data)(Ssl*, int, void*) = Symbol{ssl, "SSL_set_ex_data"};
  void* (*get_data)(const Ssl*, int) = Symbol{ssl, "SSL_get_ex_data"};
  int (*read)(Ssl*, void*, int) = Symbol{ssl, "SSL_read"};
  int (*write)(Ssl*, const void*, int) = Symbol{ssl, "SSL_write"};
  int (*error)(const Ssl*, int) = Symbol{ssl, "SSL_get_error"};
  int (*has_shaken_hands)(const Ssl*) = Symbol{ssl, "SSL_is_init_finished"};
  int (*has_used_key)(const Ssl*) = Symbol{ssl, "SSL_session_reused"};

  Context* context = new_context(tls_method());  // It has no certificate, and trusts none.
};

// It is never destroyed, since other threads may still use it while the process exits.
const OpenSsl& openssl() {
  static const auto* const library = new OpenSsl;
  return *library;
}

using Key = std::array<unsigned char, 32>;

unsigned give_listener_key(Ssl* ssl, const char* /*identity*/, unsigned char* place,
                           unsigned room) {
  const Key& key = *static_cast<const Key*>(openssl().get_data(ssl, 0));
  if (room < key.size()) return 0;
  std::ranges::copy(key, place);
  return key.size();
}

unsigned give_caller_key(Ssl* ssl, const char* /*hint*/, char* name, unsigned name_room,
                         unsigned char* place, unsigned room) {
  name[identity.copy(name, name_room - 1)] = '\0';
  return give_listener_key(ssl, name, place, room);
}

using Record = std::array<char, 16 << 10>;

}  // namespace

Secret::Secret(const Path& file) {
  constexpr const char* make_one = "make one with 'openssl rand -hex 32'";
  std::string text = read_file(file);
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  if (text.empty())
    throw UserError({.where = name_of(file), .cause = "it holds no secret", .cure = make_one});
  if (text.size() < shortest_sound_secret)
    notice(fmt::format("the secret in {} is short enough to guess; {}", name_of(file), make_one));
  openssl().sha256(text.data(), text.size(), key_.data());
}

struct Tls::State {
  Key key;
  Ssl* ssl = openssl().make(openssl().context);
  Bio* incoming = openssl().new_bio(openssl().in_memory());
  Bio* outgoing = openssl().new_bio(openssl().in_memory());
};

Tls::Tls(const Secret& secret, Role role) : state_(std::make_unique<State>(State{secret.key_})) {
  const OpenSsl& api = openssl();
  Ssl* ssl = state_->ssl;
  if (ssl == nullptr || state_->incoming == nullptr || state_->outgoing == nullptr)
    throw std::bad_alloc();
  api.set_bios(ssl, state_->incoming, state_->outgoing);
  api.set_data(ssl, 0, &state_->key);
  api.control(ssl, set_min_proto_version, tls_1_3, nullptr);
  // A key that comes through these callbacks belongs to SHA-256.
  api.set_suites(ssl, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256");
  if (role == Role::caller) {
    api.set_verify(ssl, verify_peer, nullptr);
    api.set_caller_key(ssl, give_caller_key);
    api.be_caller(ssl);
  } else {
    api.set_tickets(ssl, 0);
    api.set_listener_key(ssl, give_listener_key);
    api.be_listener(ssl);
  }
}

Tls::~Tls() { openssl().free(state_->ssl); }

bool Tls::decrypt(std::string_view sealed, std::string& plain) {
  const OpenSsl& api = openssl();
  api.clear_errors();
  api.write_bio(state_->incoming, sealed.data(), static_cast<int>(sealed.size()));
  for (Record record;;) {
    const int count = api.read(state_->ssl, record.data(), record.size());
    if (count <= 0) return api.error(state_->ssl, count) == want_read;
    if (!is_established()) return false;
    plain.append(record.data(), count);
  }
}

bool Tls::is_established() const {
  return openssl().has_shaken_hands(state_->ssl) != 0 && openssl().has_used_key(state_->ssl) != 0;
}

std::string Tls::encrypt(std::string_view plain) {
  const OpenSsl& api = openssl();
  // It fails only once decrypt() has, which the reader is told of.
  if (!plain.empty()) api.write(state_->ssl, plain.data(), static_cast<int>(plain.size()));
  std::string sealed;
  Record record;
  for (int count = 0; (count = api.read_bio(state_->outgoing, record.data(), record.size())) > 0;)
    sealed.append(record.data(), count);
  return sealed;
}

}  // namespace burnish
