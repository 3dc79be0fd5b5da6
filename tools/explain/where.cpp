#include "tools/explain/where.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace cudnnspy::explain {
namespace {

constexpr size_t kMostSuspects = 3;
constexpr size_t kMostCandidates = 3;

// A line of a stack is "FILE:LINE in FUNCTION", and may have a note in brackets.
std::optional<model::Frame> parse_frame(std::string text) {
  text.resize(std::min(text.size(), text.rfind(" [")));
  const size_t in = text.rfind(" in ");
  const size_t colon = text.rfind(':', in);
  if (in == std::string::npos || colon == std::string::npos) return {};
  return model::Frame{text.substr(0, colon), std::strtoll(text.c_str() + colon + 1, nullptr, 10),
                      text.substr(in + 4)};
}

std::string layer_text(const model::Place& place) {
  std::string path = place.layer.value_or("");
  // In a Sequential, which would read as a count.
  if (!path.empty() && path[0] >= '0' && path[0] <= '9') path = "layer " + path;
  if (const size_t count = place.candidates.size(); count > 0) {
    const auto shown = std::span(place.candidates).first(std::min(count, kMostCandidates));
    path = fmt::format("one of {}", fmt::join(shown, ", "));
    if (count > shown.size()) path += fmt::format(" and {} more", count - shown.size());
  }
  if (!place.layer_type) return path;
  return path.empty() ? *place.layer_type : fmt::format("{} ({})", path, *place.layer_type);
}

std::string suspect_line(const RankedSuspect& suspect) {
  const std::string place = suspect.place ? place_text(*suspect.place) : "";
  return fmt::format("{}: {}", model::name_of(suspect.likelihood),
                     place.empty() ? suspect.name_and_library() : place + ": " + suspect.name);
}

}  // namespace

std::vector<std::string> user_frames(const model::Stack& stack) {
  std::vector<std::string> frames = stack.python;
  std::erase_if(frames, [](const std::string& frame) {
    return frame.starts_with("<frozen ") || frame.starts_with("<eval_with_key") ||
           frame.find('/') < frame.find(':');
  });
  return frames;
}

std::string place_text(const model::Place& place) {
  std::string text = layer_text(place);
  if (!place.frames.empty()) {
    const model::Frame& frame = place.frames.front();
    text += fmt::format("{}{}:{}", text.empty() ? "" : ", ", frame.file, frame.line);
    if (frame.function != "<module>") text += " in " + frame.function;
  }
  if (!place.backward) return text;
  return text.empty() ? "the backward pass" : "backward pass of " + text;
}

Where locate(const model::Recording& recording) {
  const model::Failure& failure = recording.failure;
  Where where{recording.place, failure.context_error && failure.blame != model::blame::kThisCall,
              rank_suspects(recording)};
  if (where.place && (!where.place->frames.empty() || where.place->layer_type)) return where;
  // This is where backward() was called, if it was, and no forward line.
  const std::vector<std::string> stack = user_frames(recording.stack);
  if (const auto frame = stack.empty() ? std::nullopt : parse_frame(stack.front())) {
    where.place = model::Place{{*frame}};
  }
  return where;
}

std::vector<std::string> Where::lines() const {
  std::vector<std::string> lines;
  lines.reserve(kMostSuspects + 1);
  const size_t best = std::ranges::count_if(suspects, [&](const RankedSuspect& suspect) {
    return suspect.likelihood == suspects.front().likelihood;
  });
  for (size_t i = 0; i < std::min(best, kMostSuspects); ++i) {
    lines.push_back(suspect_line(suspects[i]));
  }
  if (best > kMostSuspects) lines.back() += fmt::format("; and {:L} more", best - kMostSuspects);
  if (const std::string text = place ? place_text(*place) : ""; !text.empty()) {
    lines.push_back(only_noticed ? "only noticed later, at " + text : text);
  }
  return lines;
}

}  // namespace cudnnspy::explain
