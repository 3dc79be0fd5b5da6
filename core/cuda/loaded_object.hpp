// Reads the dynamic sections of what the loader has mapped. Unlike dlsym and dladdr, this takes
// no lock that a constructor could be holding, and leaves dlerror alone.
#pragma once

#include <link.h>

#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace cudnnspy::cuda {

class LoadedObject {
 public:
  struct Symbol {
    std::string_view name;
    std::string_view tag;  // Its ELF version; empty if it has none.
    void* address;
  };
  // A pointer that the loader fills in.
  struct Import {
    std::string_view name;
    bool versioned;
    void** slot;
  };

  explicit LoadedObject(const dl_phdr_info& info);

  // Empty for the program itself.
  [[nodiscard]] const char* path() const { return path_; }
  [[nodiscard]] std::string_view file_name() const;
  [[nodiscard]] std::string_view soname() const { return soname_; }
  [[nodiscard]] uintptr_t base() const { return base_; }
  [[nodiscard]] uintptr_t begin() const { return begin_; }
  [[nodiscard]] uintptr_t end() const { return end_; }
  [[nodiscard]] bool contains(const void* address) const;
  [[nodiscard]] bool is_read_only_after_loading(const void* address) const;

  // The default definition of a function, as dlsym would choose it.
  [[nodiscard]] std::optional<Symbol> find(std::string_view name) const;
  [[nodiscard]] std::optional<Symbol> symbol_at(const void* address) const;
  [[nodiscard]] bool defines_tag_starting(std::string_view prefix) const;
  // Whether it may leave such a symbol undefined and without a version. Far quicker than the next.
  [[nodiscard]] bool may_need_unversioned(bool (*matches)(std::string_view name)) const;
  void for_each_import(const std::function<void(const Import&)>& visit) const;

 private:
  [[nodiscard]] std::optional<Symbol> definition(size_t index) const;
  [[nodiscard]] size_t symbol_count() const;
  template <class Predicate>
  [[nodiscard]] std::string_view find_tag(Predicate matches) const;

  const char* path_;
  std::string_view soname_;
  uintptr_t base_;
  uintptr_t begin_ = UINTPTR_MAX;
  uintptr_t end_ = 0;
  std::pair<uintptr_t, uintptr_t> relro_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* strings_ = nullptr;
  const uint32_t* hash_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const ElfW(Versym) * versions_ = nullptr;
  const char* definitions_ = nullptr;
  std::span<const ElfW(Rela)> relocations_[2];
};

// The first in load order. The predicate runs under a lock of the loader's, so it may not dlopen.
std::optional<LoadedObject> find_object(const std::function<bool(const LoadedObject&)>& matches);
void for_each_object(const std::function<void(const LoadedObject&)>& visit);
std::optional<LoadedObject> object_at(const void* address);

// Grows whenever something is unloaded.
uint64_t unload_count();

}  // namespace cudnnspy::cuda
