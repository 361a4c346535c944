// A module together with its weights, wherever those are kept.
#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "runtime/library.h"
#include "runtime/package.h"
#include "support/pages.h"

namespace burnish {

// Any number of threads may use one. Every failure is a UserError.
class CompiledModel {
 public:
  // A library or a package. No weight is read yet.
  explicit CompiledModel(const Path& path);

  // The contents of those files, which outlive it. `params` may be empty. The name is for messages.
  CompiledModel(std::string_view library, std::string_view params, const std::string& name);

  // One that is linked into the program.
  explicit CompiledModel(const abi::Module& module);

  const abi::Module& module() const { return *module_; }

  // Weights stream through the TLB on every run, which is far cheaper on huge pages. So the first
  // call moves them there if it can.
  const void* weights() const;

 private:
  void find_weights(std::string_view params, const std::string& name);

  std::optional<Package> package_;
  std::optional<Library> library_;
  std::optional<MappedFile> params_;
  const abi::Module* module_ = nullptr;
  std::span<const std::byte> stored_;
  bool are_in_file_ = false;  // Then their pages can be let go, once they are moved.

  mutable std::mutex mutex_;
  mutable std::optional<Pages> moved_;  // Empty pages, if they are to stay where they are stored.
};

}  // namespace burnish
