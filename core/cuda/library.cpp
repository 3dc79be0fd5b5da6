#include "core/cuda/library.hpp"

#include <memory>

namespace cudnnspy::cuda {
namespace {

// A wheel's copy may have a hash after the stem, as in libcudart-5d6d23a3.so.9.0.
bool is_soname_of(const api::Version& version, std::string_view soname) {
  const std::string_view stem = api::library(version.library).file_stem;
  const std::string_view suffix = version.soname + stem.size();
  if (!soname.starts_with(stem)) return false;
  soname.remove_prefix(stem.size());
  return soname == suffix || (soname.starts_with('-') && soname.ends_with(suffix));
}

// A copy linked into a framework has no tag, but can say what it is. A sub-library could too,
// though only its dispatcher may call it.
std::optional<api::VersionId> ask_cudnn_version(const LoadedObject& object, std::string_view tag) {
  const auto getter = object.find("cudnnGetVersion");
  if (!getter || tag.starts_with("libcudnn")) return {};
  const uint64_t release = normalised_release(api::invoke<>(getter->address, nullptr));
  return api::version_by_label(api::LibraryId::cudnn, std::to_string(release / 10000));
}

}  // namespace

uint64_t normalised_release(uint64_t version) {
  return version >= 90000 ? version : version / 1000 * 10000 + version % 1000;
}

void* Library::address(const api::Function& function) const {
  if (moved_ != nullptr) return moved_[static_cast<size_t>(function.id)];
  std::atomic<void*>& known = addresses_[static_cast<size_t>(function.id)];
  if (known.load(std::memory_order_relaxed) == nullptr && function.exists_in(version_)) {
    if (const auto symbol = object_.find(function.name)) known = symbol->address;
  }
  return known.load(std::memory_order_relaxed);
}

void Library::start() const {
  cudnn_release_ = normalised_release(result(api::Fn::cudnnGetVersion).value_or(0));
}

std::string Library::take_last_error() const {
  const auto reader = api::library(id()).last_error;
  if (!reader) return {};
  // On the heap, because the application chose this thread's stack size.
  constexpr size_t kLongest = 16384;
  std::string text(kLongest, '\0');
  call(*reader, text.data(), kLongest - 1);
  // The library has now cleared it, so nothing from here on may fail for lack of memory.
  text.resize(text.find('\0'));
  text.shrink_to_fit();
  return text;
}

std::optional<api::VersionId> version_of(const LoadedObject& object, std::string_view function) {
  const auto symbol = object.find(function);
  const auto rows = api::functions_named(function);
  if (!symbol || rows.empty()) return {};
  if (const auto version = api::version_by_tag(symbol->tag)) return version;
  const api::LibraryId library = rows.front().library;
  if (library == api::LibraryId::cudnn) return ask_cudnn_version(object, symbol->tag);
  for (size_t id = 0; id < api::kVersionCount; ++id) {
    const api::Version& version = api::kVersions[id];
    const bool has_foreign_tag = !symbol->tag.empty() && *version.tag != '\0';
    if (version.library == library && !has_foreign_tag && is_soname_of(version, object.soname()))
      return static_cast<api::VersionId>(id);
  }
  return {};
}

}  // namespace cudnnspy::cuda
