// cuDNN's text on the engines that it refused.

#include "tools/replay/refusals.hpp"

#include "tests/fuzz/input.hpp"
#include "tests/fuzz/require.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudnnspy;
  using fuzz::require;
  const std::string reason(fuzz::text_at(data, size));
  replay::Refusals of_success;
  of_success.note("CUDNN_STATUS_SUCCESS", true, reason);
  replay::Refusals of_failure;
  of_failure.note("CUDNN_STATUS_NOT_SUPPORTED", false, reason);
  require(of_failure.usual().has_value(), "a failure always has a reason");
  const model::MaybeText usual = of_success.usual();
  require(usual.has_value() == (reason.find("Warning: ") != std::string::npos),
          "a success has a reason exactly if it warns");
  if (usual) {
    require(usual->find('\n') == std::string::npos &&
                (reason + '\n').find("Warning: " + *usual + '\n') != std::string::npos,
            "a reason is one whole warning");
    require(of_failure.usual() == usual, "warnings come before the status");
  }
  return 0;
}
