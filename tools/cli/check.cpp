#include "tools/search/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/model/text.hpp"
#include "tools/cli/trials.hpp"
#include "tools/import/open.hpp"
#include "tools/read/bad_input.hpp"

namespace cudnnspy::cli {
namespace {

using transform::Profile;

Profile profile_from(const model::Recording& recording, const std::string& name) {
  std::optional<Profile> profile = transform::recorded_profile(recording);
  if (!profile)
    throw read::BadInput(fmt::format(
        "--gpu {}: the file has no GPU profile, and no built-in one is like its GPU", name));
  if (profile->name == transform::kRecordedProfile) profile->name = name;
  return *profile;
}

Profile profile_named(const std::string& name, const model::Recording& recording) {
  // As people write them: "RTX 2080 Ti", "rtx-4090".
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0) plain += static_cast<char>(std::tolower(letter));
  }
  std::vector<std::string> names;
  for (const Profile& profile : transform::built_in_profiles()) {
    if (profile.name == plain || profile.name == "rtx" + plain) return profile;
    names.push_back(profile.name);
  }
  if (name == transform::kRecordedProfile) return profile_from(recording, name);
  if (std::error_code unreadable; std::filesystem::exists(name, unreadable))
    return profile_from(importer::load(name), name);
  throw read::BadInput(
      fmt::format("--gpu {}: there is no such GPU or replay file; the GPUs are {}, and {}", name,
                  fmt::join(names, ", "), transform::kRecordedProfile));
}

const char* answer(std::optional<bool> yes) { return !yes ? "unknown" : *yes ? "yes" : "no"; }

std::string check_report(const search::Check& check) {
  std::vector<Row> rows{{"GPU", "", "", "Supported", "Engines"}};
  const bool is_inventory = !check.gpus.empty() && check.gpus.front().problems;
  if (is_inventory) rows.front().back() = "Problems";
  if (check.recorded_engine)
    rows.front().push_back(fmt::format("Engine {}", *check.recorded_engine));
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons;
  for (const search::Support& gpu : check.gpus) {
    rows.push_back({gpu.name, gpu.device, gpu.compute_capability, answer(gpu.supported),
                    gpu.supported ? std::to_string(gpu.engines) : "-"});
    if (const auto& counts = gpu.problems) {
      rows.back().back() = fmt::format("{} yes, {} no, {} unknown", counts->supported,
                                       counts->unsupported.size(), counts->unknown.size());
    }
    if (check.recorded_engine)
      rows.back().emplace_back(gpu.engines > 0 ? answer(gpu.has_recorded_engine) : "-");
    if (!gpu.reason) continue;
    const auto same = std::ranges::find_if(
        reasons, [&](const auto& reason) { return reason.first == gpu.reason; });
    (same != reasons.end() ? *same : reasons.emplace_back(*gpu.reason, std::vector<std::string>()))
        .second.push_back(gpu.name);
  }
  Page page{style_of(stdout)};
  page.line(fmt::format("Asked cuDNN {} ({})\n", check.cudnn.version.value_or("?"),
                        model::printable(check.cudnn.path.value_or("?"))));
  page.table(rows);
  page.line();
  for (const auto& [reason, names] : reasons)
    page.paragraph("  ", fmt::format("{}: {}", fmt::join(names, ", "), reason));
  page.notes(check.notes);
  return page.text;
}

int check_command(Arguments& arguments) {
  std::string path;
  std::vector<std::string> names;
  replay::Options options;
  const ReplayOptions shared{options};
  const Option gpus{"--gpu",
                    &names,
                    "Built-in GPUs, recorded, or replay files to take a GPU from",
                    {.shown_as = "NAME,..."}};
  arguments.parse({replay_file(path), gpus, shared.cudnn, shared.timeout, shared.trust});
  const model::Recording recording = importer::load(path);
  const auto recorded = transform::recorded_profile(recording);
  const bool has_own = recorded && recorded->name == transform::kRecordedProfile;
  std::vector<Profile> profiles;
  if (names.empty()) profiles = transform::built_in_profiles();
  if (names.empty() && has_own) profiles.insert(profiles.begin(), *recorded);
  for (const std::string& name : names) profiles.push_back(profile_named(name, recording));
  options.cudnn = search::cudnn_file_for(options.cudnn, say);
  search::Check check = [&] {
    if (recording.inventory.empty()) return search::check(recording, profiles, options);
    ProgressLine progress;
    return search::check_inventory(recording, profiles, options, std::ref(progress));
  }();
  if (const model::Device* gpu = recording.environment.device();
      names.empty() && !has_own && gpu != nullptr) {
    check.notes.insert(
        check.notes.begin(),
        fmt::format("the file has no profile of its {}; {} has its compute capability, {}",
                    gpu->name, recorded ? recorded->name : "no built-in GPU",
                    gpu->compute_capability));
  }
  arguments.json() ? print_json(model::to_value(check)) : print(check_report(check));
  return 0;
}

const Registration kCheck({"check",
                           60,
                           check_command,
                           "Ask cuDNN which GPUs support the problem; needs no GPU",
                           {"cudnnspy check cudnnspy-1.json",
                            "cudnnspy check cudnnspy-1.json --gpu a100,rtx4090,other.json"},
                           "Exit status: 0 answered, 2 bad input, 4 cuDNN could not be asked"});

}  // namespace
}  // namespace cudnnspy::cli
