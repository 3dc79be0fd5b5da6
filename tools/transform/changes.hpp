// The recording with one thing changed. Each function gives the changes that apply to it.
#pragma once

#include "tools/transform/edit.hpp"

namespace cudnnspy::transform {

struct Change {
  std::string what;  // One of the names below.
  std::string to;
  Recording recording;
};

namespace change {
inline constexpr const char* kAlgorithm = "algorithm";
inline constexpr const char* kEngine = "engine";
inline constexpr const char* kWorkspace = "workspace";
inline constexpr const char* kAlignment = "alignment";
inline constexpr const char* kMathMode = "math mode";
inline constexpr const char* kBeta = "beta";
inline constexpr const char* kAccumulation = "accumulation type";
inline constexpr const char* kLayout = "layout";
inline constexpr const char* kDataType = "data type";
inline constexpr const char* kWithoutOperation = "no";
}  // namespace change

inline constexpr const char* kContiguous = "contiguous";
inline constexpr const char* kChannelsLast = "channels-last";

using Changes = std::vector<Change>;

bool ends_in_blas(const Recording& recording);
// That of its first tensor of real numbers. Empty if it has none.
std::string data_type_of(const Recording& recording);
// Empty if it has none to choose.
std::string algorithm_of(const Recording& recording);
// The recorded one among them.
Changes every_algorithm(const Recording& recording);

Changes other_layouts(const Recording& recording);
Changes other_data_types(const Recording& recording);
Changes other_accumulation_types(const Recording& recording);
Changes other_math_modes(const Recording& recording);
Changes zero_beta(const Recording& recording);
Changes aligned_buffers(const Recording& recording);
Changes without_data(const Recording& recording);

// Each leaves a plainer case, and none undoes another.
Changes simplifications(const Recording& recording);

}  // namespace cudnnspy::transform
