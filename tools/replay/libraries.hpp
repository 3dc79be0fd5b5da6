// Finds and loads the traced libraries. No path is ever taken from a replay file.
#pragma once

#include <filesystem>
#include <map>
#include <memory>

#include "core/cuda/library.hpp"
#include "tools/replay/outcome.hpp"

namespace cudnnspy::replay {

struct OpenLibrary {
  // Replayed calls go through dlsym, as an application's would, so a preloaded shim sees them.
  void* handle = nullptr;
  std::unique_ptr<cuda::Library> library;

  explicit operator bool() const { return library != nullptr; }
};

// Each is empty where it was not loaded.
using OpenLibraries = std::map<api::LibraryId, OpenLibrary>;

// Starting cuDNN can abort the process, which a replay of such a crash must leave to its calls.
// kAlone is later too, and loads nothing on its behalf.
enum class Start { kNow, kLater, kAlone };

// In the active Python or conda environment, then on the loader's path, then in other Python
// installations and the toolkit. The recorded version's major is preferred. Empty if there is none.
OpenLibrary find_library(api::LibraryId library, const std::string& recorded_version,
                         Start start = Start::kNow);

// cuDNN, from the options' file if they name one, and cudart, since they are part of every
// environment; and the others if they are called. Throws plan::CannotRun.
OpenLibraries load_libraries(const model::Recording& recording, const Options& options);

// The library file in a folder, an installation or a Python environment; of several, the newest.
std::optional<std::filesystem::path> cudnn_in(const std::filesystem::path& folder);

// A library's own folder and, if it is from one of NVIDIA's wheels, those of the others.
std::vector<std::filesystem::path> folders_near(const std::filesystem::path& library);

// Each part of cuDNN after those that it links to.
std::vector<std::filesystem::path> in_order_of_need(std::vector<std::filesystem::path> files);

// The release line of a version as a file gives it, such as 9.19.0 or 10.2.
std::optional<api::VersionId> release_line(api::LibraryId library, const std::string& version);

}  // namespace cudnnspy::replay
