// The dynamic section of a loaded library.

#include <map>
#include <string>
#include <vector>

#include "core/cuda/loaded_object.hpp"
#include "tests/fuzz/input.hpp"
#include "tests/fuzz/require.hpp"

namespace cudnnspy::fuzz {
namespace {

uint32_t gnu_hash(std::string_view name) {
  uint32_t hash = 5381;
  for (const unsigned char c : name) hash = hash * 33 + c;
  return hash;
}

// The loader has used these tables before the reader sees them, so they are well formed. The input
// picks their names, kinds, versions and sizes.
class SymbolTables {
 public:
  explicit SymbolTables(std::string_view input) : buckets_(take_byte(input) % 8 + 1) {
    std::map<std::pair<uint32_t, std::string>, uint8_t> traits;
    while (!input.empty()) {
      const uint8_t trait = take_byte(input);
      std::string name;
      for (uint8_t c = 0; (c = take_byte(input)) > ' ';) name += static_cast<char>(c);
      traits[{gnu_hash(name) % buckets_, name}] = trait;
    }
    // The counts, a filter of one word, and the buckets.
    hash_ = {buckets_, 1, 1, 0, ~0U, ~0U};
    hash_.resize(hash_.size() + buckets_);
    for (const auto& [key, trait] : traits) add(key.first, key.second, trait);
    if (!traits.empty()) hash_.back() |= 1;
  }

  void look_up_all(bool old_style) const {
    const uint32_t old_hash[] = {1, static_cast<uint32_t>(symbols_.size())};
    struct {
      ElfW(Verdef) definition;
      ElfW(Verdaux) name;
    } const tag{{.vd_ndx = 2, .vd_aux = sizeof(ElfW(Verdef))}, {.vda_name = 1}};
    const auto entry = [](ElfW(Sxword) kind, const void* table) {
      return ElfW(Dyn){kind, {reinterpret_cast<ElfW(Addr)>(table)}};
    };
    const ElfW(Dyn)
        dynamic[] = {entry(DT_SYMTAB, symbols_.data()),
                     entry(DT_STRTAB, strings_.data()),
                     entry(DT_VERSYM, versions_.data()),
                     entry(DT_VERDEF, &tag),
                     old_style ? entry(DT_HASH, old_hash) : entry(DT_GNU_HASH, hash_.data()),
                     entry(DT_NULL, nullptr)};
    const ElfW(Phdr) header{.p_type = PT_DYNAMIC, .p_vaddr = reinterpret_cast<ElfW(Addr)>(dynamic)};
    const cuda::LoadedObject object({0, "", &header, 1});
    for (size_t i = 1; i < symbols_.size(); ++i) {
      const ElfW(Sym)& symbol = symbols_[i];
      const std::string name = &strings_[symbol.st_name];
      const bool offered =
          symbol.st_shndx != SHN_UNDEF && symbol.st_info == STT_FUNC && versions_[i] <= 2;
      for (const auto& found :
           {object.find(name), object.symbol_at(reinterpret_cast<void*>(symbol.st_value + 1))}) {
        require(found.has_value() == offered, "exactly the default functions are found");
        require(!found || (found->name == name && found->tag == (versions_[i] == 2 ? "tag" : "")),
                "a symbol has its own name and version");
      }
      require(!object.find(name + " "), "an absent name is not found");
    }
  }

 private:
  void add(uint32_t bucket, const std::string& name, uint8_t trait) {
    constexpr size_t kFirstBucket = 6;
    constexpr ElfW(Versym) kVersions[] = {0, 1, 2, 0x8002};
    if (uint32_t& first = hash_[kFirstBucket + bucket]; first == 0) {
      first = symbols_.size();
      if (first > 1) hash_.back() |= 1;
    }
    hash_.push_back(gnu_hash(name) & ~1U);
    versions_.push_back(kVersions[trait & 3]);
    symbols_.push_back({.st_name = static_cast<uint32_t>(strings_.size()),
                        .st_info = static_cast<uint8_t>((trait & 4) != 0 ? STT_OBJECT : STT_FUNC),
                        .st_shndx = static_cast<uint16_t>((trait & 8) != 0 ? SHN_UNDEF : 1),
                        .st_value = 16 * symbols_.size(),
                        .st_size = 16});
    strings_ += name + '\0';
  }

  uint32_t buckets_;
  std::vector<uint32_t> hash_;
  std::vector<ElfW(Sym)> symbols_{1};
  std::vector<ElfW(Versym)> versions_{0};
  std::string strings_{"\0tag\0", 5};
};

}  // namespace
}  // namespace cudnnspy::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudnnspy::fuzz;
  std::string_view input = text_at(data, size);
  const bool old_style = take_byte(input) % 2 != 0;
  SymbolTables(input).look_up_all(old_style);
  return 0;
}
