// The events that the shims leave for `cudnnspy run`.

#include "tools/run/channel.hpp"

#include <algorithm>
#include <fstream>

#include "tests/fuzz/input.hpp"
#include "tests/fuzz/require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudnnspy;
  static const run::Channel channel;
  const std::string_view input = fuzz::text_at(data, size);
  std::ofstream(channel.folder() / model::run_channel::kEvents, std::ios::binary) << input;
  run::Events events = channel.events();
  for (std::string_view rest = input; !rest.empty();) {
    const std::string_view entry = fuzz::take_text(rest);
    if (entry.empty()) continue;
    const auto& texts = events[static_cast<model::run_channel::Event>(entry.front())];
    fuzz::require(std::ranges::count(texts, entry.substr(1)) == 1, "each event is there once");
  }
  return 0;
}
