#include "core/cuda/loaded_object.hpp"

#include <unistd.h>

#include <algorithm>
#include <exception>
#include <tuple>

#include "core/cuda/fork_gate.hpp"
#include "core/processor/processor.hpp"

namespace cudnnspy::cuda {
namespace {

constexpr ElfW(Versym) kHiddenVersion = 0x8000;

struct GnuHash {
  explicit GnuHash(const uint32_t* table)
      : bucket_count(table[0]),
        first_symbol(table[1]),
        buckets(table + 4 + table[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t))) {}

  [[nodiscard]] bool ends_chain(size_t symbol) const {
    return (buckets[bucket_count + symbol - first_symbol] & 1) != 0;
  }

  uint32_t bucket_count;
  uint32_t first_symbol;
  const uint32_t* buckets;
};

std::pair<uintptr_t, uintptr_t> bounds_of(const dl_phdr_info& info) {
  uintptr_t begin = UINTPTR_MAX;
  uintptr_t end = 0;
  for (const ElfW(Phdr) & header : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    if (header.p_type != PT_LOAD) continue;
    begin = std::min(begin, info.dlpi_addr + header.p_vaddr);
    end = std::max(end, info.dlpi_addr + header.p_vaddr + header.p_memsz);
  }
  return {begin, end};
}

template <class Predicate>
std::optional<LoadedObject> first_of(Predicate matches) {
  std::optional<LoadedObject> found;
  std::exception_ptr error;
  const HoldsOffFork holds_off_fork;
  auto step = [&](const dl_phdr_info& info) {
    try {
      if (matches(info)) found.emplace(info);
    } catch (const std::exception&) {
      error = std::current_exception();  // It may not unwind through the loader's lock.
    }
    return found || error;
  };
  dl_iterate_phdr([](dl_phdr_info* info, size_t,
                     void* data) -> int { return (*static_cast<decltype(step)*>(data))(*info); },
                  &step);
  if (error) std::rethrow_exception(error);
  return found;
}

}  // namespace

LoadedObject::LoadedObject(const dl_phdr_info& info)
    : path_(info.dlpi_name), base_(info.dlpi_addr) {
  std::tie(begin_, end_) = bounds_of(info);
  const ElfW(Dyn)* dynamic = nullptr;
  for (const ElfW(Phdr) & header : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
    const uintptr_t start = base_ + header.p_vaddr;
    if (header.p_type == PT_DYNAMIC) dynamic = reinterpret_cast<const ElfW(Dyn)*>(start);
    if (header.p_type == PT_GNU_RELRO) relro_ = {start, start + header.p_memsz};
  }
  const auto number = [&](ElfW(Sxword) tag) -> uintptr_t {
    for (const ElfW(Dyn)* entry = dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
  };
  // The loader has added the base to some entries and not to others.
  const auto address = [&](ElfW(Sxword) tag) {
    const uintptr_t value = number(tag);
    return reinterpret_cast<const void*>(value != 0 && value < base_ ? value + base_ : value);
  };
  symbols_ = static_cast<const ElfW(Sym)*>(address(DT_SYMTAB));
  strings_ = static_cast<const char*>(address(DT_STRTAB));
  hash_ = static_cast<const uint32_t*>(address(DT_HASH));
  gnu_hash_ = static_cast<const uint32_t*>(address(DT_GNU_HASH));
  versions_ = static_cast<const ElfW(Versym)*>(address(DT_VERSYM));
  definitions_ = static_cast<const char*>(address(DT_VERDEF));
  using Rela = const ElfW(Rela);
  relocations_[0] = {static_cast<Rela*>(address(DT_JMPREL)), number(DT_PLTRELSZ) / sizeof(Rela)};
  relocations_[1] = {static_cast<Rela*>(address(DT_RELA)), number(DT_RELASZ) / sizeof(Rela)};
  // The relative ones come first, and are most of a framework's million.
  relocations_[1] = relocations_[1].subspan(std::min(number(DT_RELACOUNT), relocations_[1].size()));
  if (number(DT_SONAME) != 0) soname_ = strings_ + number(DT_SONAME);
}

std::string_view LoadedObject::file_name() const {
  const std::string_view whole = path_;
  return whole.substr(whole.rfind('/') + 1);
}

bool LoadedObject::contains(const void* address) const {
  const auto at = reinterpret_cast<uintptr_t>(address);
  return at >= begin_ && at < end_;
}

bool LoadedObject::is_read_only_after_loading(const void* address) const {
  // The loader protects whole pages only.
  const uintptr_t page_mask = -static_cast<uintptr_t>(getpagesize());
  const auto at = reinterpret_cast<uintptr_t>(address);
  return at >= (relro_.first & page_mask) && at < (relro_.second & page_mask);
}

template <class Predicate>
std::string_view LoadedObject::find_tag(Predicate matches) const {
  for (const char* at = definitions_; at != nullptr;) {
    const auto* entry = reinterpret_cast<const ElfW(Verdef)*>(at);
    const char* name =
        strings_ + reinterpret_cast<const ElfW(Verdaux)*>(at + entry->vd_aux)->vda_name;
    if ((entry->vd_flags & VER_FLG_BASE) == 0 && matches(entry->vd_ndx, name)) return name;
    at = entry->vd_next != 0 ? at + entry->vd_next : nullptr;
  }
  return {};
}

bool LoadedObject::defines_tag_starting(std::string_view prefix) const {
  return !find_tag([&](int, std::string_view tag) { return tag.starts_with(prefix); }).empty();
}

std::optional<LoadedObject::Symbol> LoadedObject::definition(size_t index) const {
  const ElfW(Sym)& symbol = symbols_[index];
  const int version = versions_ != nullptr ? versions_[index] : 0;
  const int type = ELF64_ST_TYPE(symbol.st_info);
  const bool code = type == STT_FUNC || type == STT_NOTYPE;
  if (symbol.st_shndx == SHN_UNDEF || !code || (version & kHiddenVersion) != 0) return {};
  return Symbol{strings_ + symbol.st_name,
                find_tag([&](int number, std::string_view) { return number == version; }),
                reinterpret_cast<void*>(base_ + symbol.st_value)};
}

size_t LoadedObject::symbol_count() const {
  if (hash_ != nullptr) return hash_[1];
  if (gnu_hash_ == nullptr) return 0;
  const GnuHash table(gnu_hash_);
  size_t last = *std::max_element(table.buckets, table.buckets + table.bucket_count);
  if (last < table.first_symbol) return table.first_symbol;
  while (!table.ends_chain(last)) ++last;
  return last + 1;
}

std::optional<LoadedObject::Symbol> LoadedObject::find(std::string_view name) const {
  const auto named = [&](size_t index) {
    return name == strings_ + symbols_[index].st_name ? definition(index) : std::nullopt;
  };
  if (gnu_hash_ == nullptr) {
    for (size_t index = 0, count = symbol_count(); index < count; ++index) {
      if (auto found = named(index)) return found;
    }
    return {};
  }
  uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  const GnuHash table(gnu_hash_);
  for (size_t index = table.buckets[hash % table.bucket_count]; index != 0; ++index) {
    if (auto found = named(index)) return found;
    if (table.ends_chain(index)) break;
  }
  return {};
}

std::optional<LoadedObject::Symbol> LoadedObject::symbol_at(const void* address) const {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(address) - base_;
  for (size_t index = 0, count = symbol_count(); index < count; ++index) {
    if (offset - symbols_[index].st_value >= symbols_[index].st_size) continue;
    if (auto found = definition(index)) return found;
  }
  return {};
}

bool LoadedObject::may_need_unversioned(bool (*matches)(std::string_view name)) const {
  // Undefined symbols come before the hashed ones, but for those whose address a program takes.
  const bool is_sorted = gnu_hash_ != nullptr && *path_ != '\0';
  const size_t count = is_sorted ? GnuHash(gnu_hash_).first_symbol : symbol_count();
  if (count <= 1) return true;  // With no export, the hash table does not tell their number.
  for (size_t index = 1; index < count; ++index) {
    if (symbols_[index].st_shndx == SHN_UNDEF &&
        (versions_ == nullptr || versions_[index] <= VER_NDX_GLOBAL) &&
        matches(strings_ + symbols_[index].st_name)) {
      return true;
    }
  }
  return false;
}

void LoadedObject::for_each_import(const std::function<void(const Import&)>& visit) const {
  for (const auto& table : relocations_) {
    for (const ElfW(Rela) & relocation : table) {
      const auto [call, address] = processor::kImportRelocations;
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != call && type != address) continue;
      const size_t index = ELF64_R_SYM(relocation.r_info);
      visit({strings_ + symbols_[index].st_name,
             versions_ != nullptr && versions_[index] > VER_NDX_GLOBAL,
             reinterpret_cast<void**>(base_ + relocation.r_offset)});
    }
  }
}

std::optional<LoadedObject> find_object(const std::function<bool(const LoadedObject&)>& matches) {
  return first_of([&](const dl_phdr_info& info) { return matches(LoadedObject(info)); });
}

void for_each_object(const std::function<void(const LoadedObject&)>& visit) {
  find_object([&](const LoadedObject& object) {
    visit(object);
    return false;
  });
}

std::optional<LoadedObject> object_at(const void* address) {
  // Only the one that matches has its dynamic section read.
  return first_of([at = reinterpret_cast<uintptr_t>(address)](const dl_phdr_info& info) {
    // This spares most objects' headers, which are seldom in the cache.
    if (static_cast<intptr_t>(at) < static_cast<intptr_t>(info.dlpi_addr)) return false;
    const auto [begin, end] = bounds_of(info);
    return at >= begin && at < end;
  });
}

uint64_t unload_count() {
  const HoldsOffFork holds_off_fork;
  uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, size_t, void* data) {
        *static_cast<uint64_t*>(data) = info->dlpi_subs;
        return 1;
      },
      &count);
  return count;
}

}  // namespace cudnnspy::cuda
