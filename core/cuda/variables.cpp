#include "core/cuda/variables.hpp"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace cudnnspy::cuda {
namespace {

[[gnu::tls_model("initial-exec")]] thread_local const Variables* own_copy = nullptr;

}  // namespace

const char* variable(const char* name) {
  if (own_copy == nullptr) return std::getenv(name);
  const size_t length = std::strlen(name);
  for (const std::string& entry : *own_copy) {
    if (entry.starts_with(name) && entry[length] == '=') return entry.c_str() + length + 1;
  }
  return nullptr;
}

Variables copy_variables() {
  Variables copy;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry)
    copy.emplace_back(*entry);
  return copy;
}

void read_variables_from(const Variables* copy) { own_copy = copy; }

}  // namespace cudnnspy::cuda
