// The CUDNNSPY_* variables, and those that fill in a path. An input is their values in turn.

#include "shim/process/settings.hpp"

#include <algorithm>
#include <vector>

#include "core/model/recording.hpp"
#include "tests/fuzz/input.hpp"
#include "tests/fuzz/require.hpp"

namespace {

constexpr const char* kNames[] = {"CUDNNSPY_DIR",
                                  "CUDNNSPY_LOG",
                                  "CUDNNSPY_CAPTURE",
                                  "CUDNNSPY_MAX_FILES",
                                  "CUDNNSPY_DATA_LIMIT",
                                  "CUDNNSPY_SIGNAL",
                                  "CUDNNSPY_IDENTIFY",
                                  "CUDNNSPY_SYNC",
                                  "CUDNNSPY_DATA",
                                  "CUDNNSPY_CHECK",
                                  "CUDNNSPY_PRINT",
                                  "SLURM_JOB_ID",
                                  "RANK"};

// Not setenv, which keeps every value for good.
void set_variables(std::string_view values) {
  static std::vector<std::string> entries(std::size(kNames));
  for (size_t i = 0; i < entries.size(); ++i) {
    unsetenv(kNames[i]);
    entries[i] = std::string(kNames[i]).append("=").append(cudnnspy::fuzz::take_text(values));
    putenv(entries[i].data());
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudnnspy;
  using fuzz::require;
  set_variables(fuzz::text_at(data, size));
  std::string warnings;
  const process::Settings settings = process::parse_settings(warnings);
  require(settings.data_limit_mb <= model::kMostDataMb, "no file holds more data than can be read");
  for (std::string_view rest = warnings; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(line.size() + 1);
    const auto is_control = [](unsigned char c) { return c < ' ' || c == 0x7f; };
    require(line.starts_with("ignoring CUDNNSPY_") && std::ranges::none_of(line, is_control),
            "a warning is one printable line that names its setting");
  }
  require(std::ranges::count(process::expand_path(settings.folder), '/') ==
              std::ranges::count(settings.folder, '/'),
          "a job id or a rank adds no folder");
  return 0;
}
