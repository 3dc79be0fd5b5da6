#include "tools/search/bisect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "tools/explain/gpu_support.hpp"
#include "tools/plan/replayability.hpp"
#include "tools/read/bad_input.hpp"
#include "tools/replay/replay.hpp"
#include "tools/transform/profiles.hpp"

namespace cudnnspy::search {
namespace {

using replay::Outcome;
using replay::Verdict;

// Each costs a download, and what stops one release often stops all before it.
constexpr int kMostSkipsInARow = 5;

// Whether the release itself does not work here, whatever the file holds.
bool cannot_start(const Outcome& outcome) {
  const std::string status = outcome.status.value_or("");
  return outcome.is(Verdict::kCannotRun) ||
         (outcome.is(Verdict::kDifferent) &&
          (outcome.call == "cudnnCreate" || status.find("SUBLIBRARY") != std::string::npos));
}

class Bisector {
 public:
  Bisector(const model::Recording& recording, Releases& releases, const replay::Options& options,
           const Say& say, Bisection& result)
      : recording_(recording), releases_(releases), options_(options), say_(say), result_(result) {}

  void run(const Bounds& bounds) {
    const auto good = place_of(bounds.good);
    const auto bad = place_of(bounds.bad);
    if (good && good == bad) throw read::BadInput("--good and --bad are the same release");
    const auto named = good && bad ? std::min(good, bad) : good ? good : bad;
    const int last = good && bad ? std::max(*good, *bad) : static_cast<int>(all_.size()) - 1;
    first_ = good && bad ? *named : 0;
    announce(last);

    newer_ = last;
    while (trial(newer_).skipped) {
      if (newer_ == first_ || skips_ == kMostSkipsInARow || lacks_gpu(trial(newer_).outcome)) {
        throw plan::CannotRun(fmt::format("no release that was tried can run it; {} says: {}",
                                          trial(last).release, trial(last).outcome.message));
      }
      --newer_;
    }
    older_ = first_ - 1;
    // Without a hint, a fault that came and has since gone would be stepped over.
    if (const auto hint = named ? named : installed_if_unlike(); hint && *hint < newer_)
      step(*hint);
    // The two ends agree, and nothing says where between them to look.
    if (newer_ == first_) return;
    for (auto next = choose(); next && skips_ < kMostSkipsInARow; next = choose()) step(*next);
    if (older_ < first_) return;
    result_.older = trial(older_);
    result_.newer = trial(newer_);
    for (const auto& [one, other] : {std::pair(older_, newer_), std::pair(newer_, older_)}) {
      if (!trial(one).outcome.is(Verdict::kPassed)) continue;
      result_.good = trial(one).release;
      result_.bad = trial(other).release;
    }
    for (int place = older_ + 1; place < newer_; ++place)
      result_.between.push_back(release_text(all_[place]));
  }

 private:
  [[nodiscard]] std::optional<int> place_of(const std::string& release) const {
    return newest_match(all_, release_number(release));
  }

  void announce(int last) const {
    const std::vector<ReleaseNumber> cached = releases_.cached();
    const auto missing = std::count_if(
        all_.begin() + first_, all_.begin() + last + 1,
        [&](const auto& release) { return std::ranges::count(cached, release) == 0; });
    const size_t steps = 2 + std::bit_width(static_cast<size_t>(last - first_));
    if (missing > 0) releases_.announce(std::min<size_t>(missing, steps));
  }

  static bool lacks_gpu(const Outcome& outcome) {
    const model::MaybeText& why = outcome.environment.no_devices_because;
    return why && outcome.message.ends_with(*why);
  }

  // This machine's own cuDNN costs no download.
  std::optional<int> installed_if_unlike() {
    const Outcome own = replay::replay(recording_, options_).outcome;
    if (cannot_start(own) || own.verdict == trial(newer_).outcome.verdict) return {};
    return place_of(own.environment.cudnn.version.value_or(""));
  }

  Outcome replay_with(const ReleaseNumber& release) {
    replay::Options options = options_;
    try {
      options.cudnn = releases_.fetch(release);
    } catch (const plan::CannotRun& lack) {
      return {.message = lack.what()};
    }
    Outcome outcome = replay::replay_repeatedly(recording_, options);
    const model::Device* gpu = outcome.environment.device();
    if (gpu == nullptr) return outcome;
    gpu_ = gpu->compute_capability;
    const auto why = explain::why_left_out(*gpu_, outcome.environment.cudnn);
    return why ? outcome.cannot_run(*why) : outcome;
  }

  const ReleaseTrial& trial(int place) {
    if (const auto known = tried_.find(place); known != tried_.end())
      return result_.trials[known->second];
    ReleaseTrial made{release_text(all_[place])};
    const model::CudnnFacts facts{made.release, fmt::format("{}.9", releases_.cuda())};
    // cuDNN would fail on a GPU that it has dropped, and that is not the file's failure.
    if (const auto left_out = gpu_ ? explain::why_left_out(*gpu_, facts) : std::nullopt) {
      made.outcome.message = *left_out;
    } else {
      made.outcome = replay_with(all_[place]);
      skips_ = cannot_start(made.outcome) ? skips_ + 1 : 0;
    }
    made.skipped = cannot_start(made.outcome);
    say_(fmt::format(
        "{}: {}", made.release,
        made.skipped ? "skipped: " + made.outcome.message : model::name_of(made.outcome.verdict)));
    tried_[place] = result_.trials.size();
    return result_.trials.emplace_back(std::move(made));
  }

  // Where one side passes, the change that matters is between passing and not.
  void step(int place) {
    if (trial(place).skipped) return;
    const Verdict here = trial(place).outcome.verdict;
    const bool older_passes = older_ >= first_ && trial(older_).outcome.is(Verdict::kPassed);
    const bool like_newer =
        older_passes ? here != Verdict::kPassed : here == trial(newer_).outcome.verdict;
    (like_newer ? newer_ : older_) = place;
  }

  // The middle of a run of untried releases: the longest, or until a change is seen, the newest.
  [[nodiscard]] std::optional<int> choose() const {
    int start = 0;
    int length = 0;
    for (int from = older_ + 1, place = from; place <= newer_; ++place) {
      if (!tried_.contains(place)) continue;
      if (place - from > (older_ < first_ ? 0 : length))
        std::tie(start, length) = std::pair(from, place - from);
      from = place + 1;
    }
    return length > 0 ? std::optional(start + length / 2) : std::nullopt;
  }

  const model::Recording& recording_;
  Releases& releases_;
  const replay::Options& options_;
  const Say& say_;
  Bisection& result_;
  const std::vector<ReleaseNumber> all_ = releases_.available();
  std::map<int, size_t> tried_;
  int first_ = 0;
  // The change is after the one, which is before the first until it is seen, and up to the other.
  int older_ = 0;
  int newer_ = 0;
  int skips_ = 0;
  model::MaybeText gpu_;  // Its compute capability.
};

}  // namespace

model::Recording fit_to_machine(model::Recording recording, const replay::Options& options,
                                std::vector<std::string>& notes) {
  plan::refuse_if_unreplayable(recording, options.trust);
  if (!plan::uses_library(recording, api::LibraryId::cudnn))
    throw plan::CannotRun("the file holds no call to cuDNN, so its release can change nothing");
  const bool launches = recording.calls.back().function->has(api::Function::kLaunches);
  if (!launches || recording.environment.devices.empty() || replay::count_gpus(options) > 0)
    return recording;
  const auto profile = transform::recorded_profile(recording);
  if (profile && recording.failure.kind == model::FailureKind::kRequested) {
    recording = transform::on_profile(std::move(recording), *profile);
    notes.push_back("there is no GPU, so each release only planned for the " + profile->device +
                    ", and no value was computed");
    if (transform::described_profile(recording)) return recording;
  }
  throw plan::CannotRun("its last call needs a GPU, and this machine has none");
}

Bisection bisect(const model::Recording& recording, const Bounds& bounds, Releases& releases,
                 const replay::Options& options, const Say& say) {
  Bisection result;
  Bisector(recording, releases, options, say, result).run(bounds);
  return result;
}

}  // namespace cudnnspy::search
