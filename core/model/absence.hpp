// Why an environment lists no GPU. Files hold these very words, so they cannot change.
#pragma once

#include <optional>
#include <string>

namespace cudnnspy::model::absence {

inline constexpr const char* kDriverNotLoaded = "no driver was loaded";
inline constexpr const char* kDriverNotFound = "no NVIDIA driver (libcuda.so.1) was found";
inline constexpr const char* kNoneFound = "the driver found none";
inline constexpr const char* kDriverSaid = "the driver said ";  // And then its status.
inline constexpr const char* kNotInitialised = "CUDA was not initialised";
inline constexpr const char* kNoneInUse = "none was seen in use";
inline constexpr const char* kNotCounted = "cuDNN could not count the GPUs";

using Reason = std::optional<std::string>;

inline bool lacks_driver(const Reason& why) {
  return why == kDriverNotLoaded || why == kDriverNotFound;
}
inline bool is_drivers_answer(const Reason& why) {
  return why && (why == kNoneFound || why->starts_with(kDriverSaid));
}
// Not merely that it could not tell.
inline bool driver_found_none(const Reason& why) {
  return why == kNoneFound || why == std::string(kDriverSaid) + "CUDA_ERROR_NO_DEVICE";
}

}  // namespace cudnnspy::model::absence
