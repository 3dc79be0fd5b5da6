#include "tools/replay/libraries.hpp"

#include <dlfcn.h>
#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "core/cuda/cudnn_parts.hpp"

namespace cudnnspy::replay {
namespace {

namespace fs = std::filesystem;
using api::LibraryId;
using Folders = std::vector<fs::path>;

// Where libraries lie in a folder of Python packages, and in a whole environment.
constexpr const char* kInPackages = "{nvidia/*,torch}/lib";
constexpr const char* kInEnvironment =
    "{lib{,64}/python*/{site,dist}-packages/{nvidia/*,torch}/lib,lib}";

// The folder is taken literally. Nothing if it is empty.
Folders matching(const fs::path& folder, const std::string& pattern) {
  std::string escaped;
  for (const char c : folder.string()) escaped.append(c == '/' ? "" : "\\").push_back(c);
  glob_t found{};
  if (!folder.empty()) glob((escaped + "/" + pattern).c_str(), GLOB_BRACE, nullptr, &found);
  Folders paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

fs::path variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Folders folders_in(const char* list_variable) {
  std::istringstream list(variable(list_variable).string());
  Folders folders;
  for (std::string folder; std::getline(list, folder, ':');) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  return folders;
}

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

// Whoever runs the command from a wheel means its environment, activated or not.
fs::path own_packages() {
  std::error_code unreadable;
  const fs::path package =
      fs::read_symlink("/proc/self/exe", unreadable).parent_path().parent_path();
  return is_there(package / "__init__.py") ? package.parent_path() : "";
}

// Containers put their environment on PATH and never activate it.
fs::path prefix_of_python_on_path() {
  for (const fs::path& folder : folders_in("PATH")) {
    if (folder.is_absolute() && (is_there(folder / "python3") || is_there(folder / "python")))
      return (folder / "..").lexically_normal();
  }
  return {};
}

// An empty path stands for the loader's own search.
Folders search_folders() {
  Folders folders;
  const auto add = [&](const fs::path& root, const char* pattern) {
    std::ranges::move(matching(root, pattern), std::back_inserter(folders));
  };
  add(variable("VIRTUAL_ENV"), kInEnvironment);
  add(variable("CONDA_PREFIX"), kInEnvironment);
  add(own_packages(), kInPackages);
  const fs::path own_prefix = own_packages().parent_path().parent_path().parent_path();
  if (is_there(own_prefix / "conda-meta")) add(own_prefix, "lib");
  folders.emplace_back();
  add(prefix_of_python_on_path(), kInEnvironment);
  for (const fs::path& local : matching(variable("HOME"), ".local")) add(local, kInEnvironment);
  add("/usr/local", kInEnvironment);
  add(variable("CUDA_HOME"), "{lib64,lib}");
  add("/usr/local/cuda", "{lib64,lib}");
  return folders;
}

// Whether LD_LIBRARY_PATH leads to another file of that name.
bool is_shadowed(const fs::path& file) {
  std::error_code absent;
  for (const fs::path& folder : folders_in("LD_LIBRARY_PATH")) {
    if (is_there(folder / file.filename()))
      return !fs::equivalent(folder / file.filename(), file, absent);
  }
  return false;
}

// cuDNN 8 asks for its parts by name alone, and aborts unless they are loaded or on the path. 9
// finds its own, but takes those on LD_LIBRARY_PATH first, and would so run another release.
void load_parts_beside(const cuda::LoadedObject& dispatcher, bool only_shadowed) {
  const std::string suffix(dispatcher.soname().substr(dispatcher.soname().find('.')));
  Folders parts = matching(fs::path(dispatcher.path()).parent_path(), "libcudnn_*" + suffix);
  if (only_shadowed) std::erase_if(parts, std::not_fn(is_shadowed));
  for (const fs::path& part : in_order_of_need(parts)) dlopen(part.c_str(), RTLD_LAZY | RTLD_LOCAL);
}

// As PyTorch does. NVRTC 13.0 does not look beside itself for its built-ins, and cuDNN 8.9 to 9.1
// looks for NVRTC in a folder that its wheel does not have.
void load_compiler_near(const fs::path& dispatcher) {
  for (const fs::path& folder : folders_near(dispatcher)) {
    for (const fs::path& file : matching(folder, "libnvrtc{-builtins,}.so.*")) {
      const bool is_apart = folder != dispatcher.parent_path() && !is_shadowed(file);
      if (is_apart || file.filename().string().starts_with("libnvrtc-builtins"))
        dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    }
  }
}

OpenLibrary try_open(const fs::path& path, LibraryId library, Start start, std::string& why_not) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  link_map* map = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) {
    why_not = dlerror();
    return {};
  }
  const auto object = cuda::object_at(map->l_ld);
  const auto version =
      object ? cuda::version_of(*object, api::library(library).marker) : std::nullopt;
  if (!object || !version) {
    why_not = path.string() + " is not cuDNN 7, 8 or 9";
    return {};
  }
  if (library == LibraryId::cudnn && start != Start::kAlone) {
    if (object->soname() == "libcudnn.so.8") load_parts_beside(*object, false);
    load_compiler_near(object->path());
  }
  auto copy = std::make_unique<cuda::Library>(*object, *version);
  if (start == Start::kNow) copy->start();
  return {handle, std::move(copy)};
}

// One that is named comes with the parts that lie beside it.
OpenLibrary load_cudnn(const model::Recording& recording, const std::string& file) {
  const std::string version = recording.environment.cudnn.version.value_or("");
  // A recording knows the full version only if some call had returned.
  const bool first_call_crashed = recording.failure.kind == model::FailureKind::kCrash &&
                                  version.find('.') == std::string::npos;
  const Start start = first_call_crashed ? Start::kLater : Start::kNow;
  if (file.empty()) return find_library(LibraryId::cudnn, version, start);
  std::string why_not;
  OpenLibrary cudnn = try_open(fs::absolute(file), LibraryId::cudnn, Start::kLater, why_not);
  if (!cudnn) throw plan::CannotRun("cannot use that cuDNN: " + why_not);
  if (cudnn.library->object().soname() == "libcudnn.so.9")
    load_parts_beside(cudnn.library->object(), true);
  if (start == Start::kNow) cudnn.library->start();
  return cudnn;
}

// Of a library that a file knows only by its name among the loaded ones.
std::string recorded_release(api::LibraryId library, const model::Environment& environment) {
  if (api::is_blas(library) && environment.cublas) return *environment.cublas;
  for (const api::Version& version : api::kVersions) {
    const auto is_it = [&](const auto& file) { return file.name.starts_with(version.soname); };
    if (version.library == library && std::ranges::any_of(environment.libraries, is_it))
      return version.label;
  }
  return "";
}

}  // namespace

Folders folders_near(const fs::path& library) {
  const fs::path wheels = library.parent_path().parent_path().parent_path();
  Folders folders =
      matching(wheels.filename() == "nvidia" ? wheels.parent_path() : "", kInPackages);
  folders.insert(folders.begin(), library.parent_path());
  return folders;
}

// A part links to all that its own links need, so the number of them is enough.
Folders in_order_of_need(Folders files) {
  std::map<fs::path, ptrdiff_t> links;
  for (const fs::path& file : files)
    links[file] =
        std::ranges::count_if(cuda::library_names_in(file.c_str(), ".dynstr"), cuda::is_cudnn_part);
  std::ranges::stable_sort(files, {}, [&](const fs::path& file) { return links[file]; });
  return files;
}

std::optional<api::VersionId> release_line(LibraryId library, const std::string& version) {
  const size_t major_end = version.find('.');
  const auto exact =
      api::version_by_label(library, version.substr(0, version.find('.', major_end + 1)));
  return exact ? exact : api::version_by_label(library, version.substr(0, major_end));
}

OpenLibrary find_library(LibraryId library, const std::string& recorded_version, Start start) {
  Folders folders = search_folders();
  std::string why_not;
  if (const auto recorded = release_line(library, recorded_version)) {
    const char* name = api::kVersions[*recorded].soname;
    for (const fs::path& folder : folders) {
      if (OpenLibrary found = try_open(folder / name, library, start, why_not)) return found;
    }
  }
  // With any version allowed, one that the user set up outranks a newer one of the system's.
  const Folders set_up = folders_in("LD_LIBRARY_PATH");
  folders.insert(std::find(folders.begin(), folders.end(), fs::path()), set_up.begin(),
                 set_up.end());
  for (const fs::path& folder : folders) {
    for (size_t id = api::kVersionCount; id-- > 0;) {
      if (api::kVersions[id].library != library) continue;
      const fs::path file = folder / api::kVersions[id].soname;
      if (OpenLibrary found = try_open(file, library, start, why_not)) return found;
    }
  }
  return {};
}

std::optional<fs::path> cudnn_in(const fs::path& folder) {
  for (const char* below : {".", kInEnvironment, kInPackages, "{*/lib,lib64,lib/*-linux-gnu}"}) {
    for (size_t id = api::kVersionCount; id-- > 0;) {
      if (api::kVersions[id].library != LibraryId::cudnn) continue;
      const Folders files = matching(folder, std::string(below) + "/" + api::kVersions[id].soname);
      if (!files.empty()) return files.front().lexically_normal();
    }
  }
  return {};
}

OpenLibraries load_libraries(const model::Recording& recording, const Options& options) {
  const auto given = [&](LibraryId id) {
    const auto is_it = [&](const fs::path& file) {
      const std::string name = file.filename();
      return name.substr(0, name.find_first_of(".-")) == api::library(id).file_stem;
    };
    const auto file = std::ranges::find_if(options.libraries, is_it);
    return file != options.libraries.end() ? *file : "";
  };
  OpenLibraries libraries;
  libraries[LibraryId::cudnn] =
      load_cudnn(recording, options.cudnn.empty() ? given(LibraryId::cudnn) : options.cudnn);
  libraries[LibraryId::cudart] =
      find_library(LibraryId::cudart, recording.environment.runtime.version.value_or(""));
  for (const model::Call& call : recording.calls) {
    const LibraryId id = call.function->library;
    if (call.function->has(api::Function::kNoReplay) || libraries.contains(id)) continue;
    if (std::string why_not; !given(id).empty())
      libraries[id] = try_open(given(id), id, Start::kNow, why_not);
    if (!libraries[id])
      libraries[id] = find_library(id, recorded_release(id, recording.environment));
  }
  return libraries;
}

}  // namespace cudnnspy::replay
