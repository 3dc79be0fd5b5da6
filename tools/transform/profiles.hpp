// From 9.8, cuDNN plans for a GPU that is described to it, and then needs none.
#pragma once

#include "core/model/version.hpp"
#include "tools/transform/edit.hpp"

namespace cudnnspy::transform {

inline constexpr model::Version kFirstCudnnWithProfiles{9, 8};

struct Profile {
  std::string name;
  std::string device;
  std::string compute_capability;
  std::string json;  // As cuDNN takes it.
};

const std::vector<Profile>& built_in_profiles();

// Of the GPU that the calls describe or ran on. Where the file has none for it, a built-in one of
// the same compute capability stands in, under its own name.
inline constexpr const char* kRecordedProfile = "recorded";
std::optional<Profile> recorded_profile(const Recording& recording);

// The one that the calls themselves describe, if they do.
std::optional<Profile> described_profile(const Recording& recording);

// Without handles and streams, and planning for that GPU. What runs on a GPU is left out, which
// may be every call.
Recording on_profile(Recording recording, const Profile& profile);

// That by which a descriptor of this type is given a profile. Null if it takes none.
const char* profile_attribute(std::string_view kind);
// Gives the descriptor's name.
Value append_profile(std::vector<Call>& calls, const Profile& profile, const std::string& name);

}  // namespace cudnnspy::transform
