#include "tools/replay/refusals.hpp"

#include <algorithm>

namespace cudnnspy::replay {

bool tells_of_no_driver(std::string_view text) {
  return text.find("RUNTIME_PREREQUISITE_MISSING") != std::string_view::npos ||
         text.find("SUBLIBRARY_LOADING_FAILED") != std::string_view::npos;
}

// The reason has a paragraph for each engine that was considered, with the first cause on top.
void Refusals::note(const std::string& status, bool succeeded, const std::string& reason) {
  lacked_compiler_ |= tells_of_no_driver(reason) || tells_of_no_driver(status);
  constexpr std::string_view kLabel = "Warning: ";
  size_t start = reason.find(kLabel);
  if (start == std::string::npos && !succeeded)
    ++counts_[status + (reason.empty() ? "" : ": " + reason)];
  for (; start != std::string::npos; start = reason.find(kLabel, reason.find("\n\n", start))) {
    start += kLabel.size();
    ++counts_[reason.substr(start, reason.find('\n', start) - start)];
  }
}

model::MaybeText Refusals::usual() const {
  const auto usual =
      std::ranges::max_element(counts_, {}, [](const auto& counted) { return counted.second; });
  return usual != counts_.end() ? model::MaybeText(usual->first) : std::nullopt;
}

// An engine asks for its compiler before it looks at the problem. Where the others mostly say that
// the hardware lacks a feature, such as bfloat16, a compiler would not help.
bool Refusals::lacked_compiler() const {
  const std::string reason = usual().value_or("");
  return lacked_compiler_ && (reason.find("ARCH_MISMATCH") == std::string::npos ||
                              reason.find("!hardware_") == std::string::npos);
}

}  // namespace cudnnspy::replay
