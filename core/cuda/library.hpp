#pragma once

#include <atomic>

#include "core/api/api.hpp"
#include "core/cuda/loaded_object.hpp"

namespace cudnnspy::cuda {

// One loaded copy of a traced library. Calls made through it reach the library itself,
// never a wrapper.
class Library {
 public:
  static constexpr int32_t kMissing = -1;

  // A copy whose entry points were redirected has `moved`: what to call instead, by function.
  Library(const LoadedObject& object, api::VersionId version, void* const* moved = nullptr)
      : object_(object), version_(version), moved_(moved) {}

  [[nodiscard]] const LoadedObject& object() const { return object_; }
  [[nodiscard]] api::VersionId version() const { return version_; }
  [[nodiscard]] api::LibraryId id() const { return api::kVersions[version_].library; }
  [[nodiscard]] bool has_moved_functions() const { return moved_ != nullptr; }

  // Null if this copy lacks the function.
  [[nodiscard]] void* address(const api::Function& function) const;

  // Nothing if this copy lacks the function.
  template <class... Args>
  [[nodiscard]] std::optional<api::Word> result(api::Fn fn, Args... args) const {
    const api::Function& function = api::function(fn);
    void* target = address(function);
    if (target == nullptr) return {};
    const api::Word words[] = {api::to_word(args)..., 0};
    return function.invoke(target, words);
  }

  // The status, or kMissing.
  template <class... Args>
  int32_t call(api::Fn fn, Args... args) const {
    return static_cast<int32_t>(result(fn, args...).value_or(kMissing));
  }

  // From 8, cuDNN's first call loads a sub-library, and aborts if it cannot. So no question is
  // harmless, not even for the version, until someone has decided to make that call.
  void start() const;
  [[nodiscard]] bool is_started() const { return cudnn_release() != 0; }

  // As cuDNN 9 encodes it, whatever the major: 7.6.5 is 70605. Zero until it is started.
  [[nodiscard]] uint64_t cudnn_release() const {
    return cudnn_release_.load(std::memory_order_relaxed);
  }

  // The last error text for this thread, which reading clears. Empty if this copy keeps none.
  [[nodiscard]] std::string take_last_error() const;

 private:
  LoadedObject object_;
  api::VersionId version_;
  void* const* moved_;
  mutable std::atomic<uint64_t> cudnn_release_ = 0;
  mutable std::atomic<void*> addresses_[api::kFunctionCount] = {};
};

// What cudnnGetVersion returns, as cuDNN 9 encodes it.
uint64_t normalised_release(uint64_t version);

// Which release line the object's definition of a function belongs to, if the spec covers it.
std::optional<api::VersionId> version_of(const LoadedObject& object, std::string_view function);

}  // namespace cudnnspy::cuda
