#include "runtime/compiled_model.h"

#include "runtime/params.h"
#include "support/error.h"

namespace burnish {
namespace {

// More may not fit in memory, and stay mapped.
constexpr size_t most_moved_bytes = size_t{1} << 30;

std::span<const std::byte> embedded_weights(const abi::Module& module) {
  if (module.weights == nullptr && module.weights_bytes > 0)
    throw UserError({.cause = "its weights are not inside it",
                     .cure = "load its package, or compile the model to a library"});
  return {static_cast<const std::byte*>(module.weights), static_cast<size_t>(module.weights_bytes)};
}

}  // namespace

CompiledModel::CompiledModel(const Path& path) {
  if (is_package(path)) {
    const Package& package = package_.emplace(path);
    library_.emplace(package.library(), name_of(path) + ": " + package.library_name());
  } else {
    library_.emplace(path);
  }
  module_ = &library_->module();
  find_weights(path);
}

CompiledModel::CompiledModel(const abi::Module& module) : module_(&module) {
  require_readable(module);
  require_runnable(module);
  stored_ = embedded_weights(module);
}

void CompiledModel::find_weights(const Path& path) {
  const bool are_beside = module_->params_hash != nullptr && !package_;
  if (are_beside) params_ = open_params(path);
  try {
    stored_ = module_->params_hash == nullptr
                  ? embedded_weights(*module_)
                  : weights_in(package_ ? package_->params() : params_->text(), *module_);
  } catch (const UserError& error) {
    throw error.within(name_of(are_beside ? params_path(path) : path));
  }
}

const void* CompiledModel::weights() const {
  const std::scoped_lock lock(mutex_);
  if (!moved_) {
    moved_.emplace();
    try {
      if (stored_.size() <= most_moved_bytes && gets_huge_pages(stored_.size()))
        // A program's own constants may have no file behind them, so those cannot be let go.
        moved_ = library_ ? Pages::moved_from_file(stored_) : Pages::copied_from(stored_);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): they work where they are, too.
    }
  }
  return moved_->size() > 0 ? moved_->data() : stored_.data();
}

}  // namespace burnish
