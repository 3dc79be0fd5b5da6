// The framework's script gets a paragraph for each position, and answers with one. Each line is
// fields between tabs, and a paragraph ends with the line "end".
//
//   Question   here FILE LINE FUNCTION SELF TYPE      A frame, innermost first. 0 is no address
//              forward FILE LINE FUNCTION SELF TYPE
//              backward
//   Answer     frame FILE LINE FUNCTION
//              layer PATH CLASS                       Several are candidates
//              backward

#include "shim/report/places.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <utility>

#include "core/model/private_paths.hpp"
#include "shim/python/ask.hpp"
#include "shim/python/attach.hpp"
#include "shim/python/memory.hpp"

namespace cudnnspy::report {
namespace {

using model::Frame;
using model::Place;
using python::Site;

constexpr size_t kMostFramesOfPlace = 4;

// Not of a package, of Python itself, or generated.
bool is_users(const Frame& frame) {
  const auto has = [&](const char* part) { return frame.file.find(part) != std::string::npos; };
  if (frame.file.starts_with('<')) {
    return has("<string>") || has("<stdin") || has("<ipython-input") || has("<python-input");
  }
  return !has("site-packages/") && !has("dist-packages/") && !has("/lib/python3") &&
         !has("/lib64/python3");
}

std::optional<Place> fit_to_post(Place place) {
  if (std::ranges::any_of(place.frames, is_users))
    std::erase_if(place.frames, std::not_fn(is_users));
  place.frames.resize(std::min(place.frames.size(), kMostFramesOfPlace));
  for (Frame& frame : place.frames)
    frame.file = std::string(model::source_path_to_post(frame.file));
  return place != Place() ? std::optional(std::move(place)) : std::nullopt;
}

std::vector<Frame> frames_of(const Site& site) {
  std::vector<Frame> frames;
  if (site.stack == nullptr) return frames;
  for (const python::KnownFrame* frame : site.stack->frames) {
    if (frame->source) frames.push_back(*frame->source);
  }
  return frames;
}

void add_site(std::string& question, const char* kind, const Site& site, python::Memory& memory) {
  if (site.stack == nullptr) return;
  size_t next = 0;
  for (size_t index = 0; index < site.stack->frames.size(); ++index) {
    const bool has_self = next < site.count && site.frames[next] == index;
    const uintptr_t self = has_self ? site.objects[next++] : 0;
    const auto& frame = site.stack->frames[index]->source;
    if (!frame) continue;
    question += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", kind, frame->file, frame->line,
                            frame->function, self, self != 0 ? memory.type_of(self) : 0);
  }
}

std::string take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return std::string(taken);
}

Places read_answer(std::string_view answer) {
  Places places;
  Place place;
  while (!answer.empty()) {
    const std::string line = take_until(answer, '\n');
    std::string_view rest = line;
    const auto field = [&] { return take_until(rest, '\t'); };
    if (const std::string kind = field(); kind == "frame") {
      place.frames.push_back({field(), std::strtoll(field().c_str(), nullptr, 10), field()});
    } else if (kind == "layer") {
      if (std::string path = field(); !path.empty()) place.candidates.push_back(std::move(path));
      place.layer_type = field();
    } else if (kind == "backward") {
      place.backward = true;
    } else {
      if (place.candidates.size() == 1) place.layer = std::exchange(place.candidates, {}).front();
      if (place.layer_type == "") place.layer_type.reset();
      places.push_back(fit_to_post(std::exchange(place, {})));
    }
  }
  return places;
}

}  // namespace

Places plain_places(std::span<const python::Position> positions) {
  Places places;
  for (const python::Position& position : positions) {
    Place place{frames_of(position.here)};
    // The user's code that a backward pass runs, as for a checkpoint, is its own best place.
    if (position.backward && std::ranges::none_of(place.frames, is_users)) {
      place = {.frames = frames_of(position.forward), .backward = true};
    }
    places.push_back(fit_to_post(std::move(place)));
  }
  return places;
}

std::optional<Places> named_places(std::span<const python::Position> positions) {
  if (python::attached_framework() == nullptr) return {};
  python::Memory memory(*python::attached_runtime()->layout);
  std::string question;
  for (const python::Position& position : positions) {
    add_site(question, "here", position.here, memory);
    add_site(question, "forward", position.forward, memory);
    question += position.backward ? "backward\nend\n" : "end\n";
  }
  Places places = read_answer(python::ask(std::move(question)).value_or(""));
  return places.size() == positions.size() ? std::optional(std::move(places)) : std::nullopt;
}

std::optional<model::Place> place_here() {
  const python::Position here[] = {python::locate_call()};
  const std::optional<Places> named = named_places(here);
  return named ? named->front() : plain_places(here).front();
}

}  // namespace cudnnspy::report
