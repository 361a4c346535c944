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

CompiledModel::CompiledModel(const Path& path) : are_in_file_(true) {
  if (is_package(path)) {
    const Package& package = package_.emplace(path);
    library_.emplace(package.library(), name_of(path) + ": " + package.library_name());
  } else {
    library_.emplace(path);
  }
  module_ = &library_->module();
  if (module_->params_hash != nullptr && !package_)
    find_weights(params_.emplace(open_params(path)).text(), name_of(params_path(path)));
  else
    find_weights(package_ ? package_->params() : "", name_of(path));
}

CompiledModel::CompiledModel(std::string_view library, std::string_view params,
                             const std::string& name)
    : library_(std::in_place, library, name), module_(&library_->module()) {
  find_weights(params, name);
}

CompiledModel::CompiledModel(const abi::Module& module) : module_(&module) {
  require_readable(module);
  require_runnable(module);
  stored_ = embedded_weights(module);
}

void CompiledModel::find_weights(std::string_view params, const std::string& name) {
  at_place(name, [&] {
    stored_ =
        module_->params_hash == nullptr ? embedded_weights(*module_) : weights_in(params, *module_);
  });
}

const void* CompiledModel::weights() const {
  const std::scoped_lock lock(mutex_);
  if (!moved_) {
    moved_.emplace();
    try {
      if (stored_.size() <= most_moved_bytes && gets_huge_pages(stored_.size()))
        moved_ = are_in_file_ ? Pages::moved_from_file(stored_) : Pages::copied_from(stored_);
    } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): they work where they are, too.
    }
  }
  return moved_->size() > 0 ? moved_->data() : stored_.data();
}

}  // namespace burnish
