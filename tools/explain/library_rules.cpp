// Libraries that are missing or mixed. From version 8, cuDNN is a small dispatcher that loads its
// parts on first use, each from wherever the loader finds it first.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

using model::LibraryFile;

constexpr const char* kKeepOneCudnn =
    "Let every libcudnn file come from one installation: take the other off LD_LIBRARY_PATH, or "
    "uninstall it. If one folder lacks a part or holds two releases, install cuDNN there afresh.";
constexpr const char* kTakeTheOtherOff = "Take any other cuDNN off LD_LIBRARY_PATH.";
constexpr const char* kAskDoctor =
    " `cudnnspy doctor`, run in the same environment, gives the loader's reason.";

std::string folder_of(const LibraryFile& file) { return file.path.substr(0, file.path.rfind('/')); }

// Such as 8.9.7, or only 8 where the file's name says no more.
std::string release_of(const LibraryFile& file) { return std::string(after(file.name, ".so.")); }

int major_of(const LibraryFile& file) {
  return Version::parse(release_of(file)).value_or(Version()).major;
}

bool libraries_can_explain(const Case& c) {
  if (c.has_no_symptom()) return true;
  return c.is_cudnn() && !c.failure.context_error &&
         (c.is_execution_failure() || c.is(FailureKind::kNoEngine) || c.is(FailureKind::kCrash) ||
          (c.has_category("NOT_SUPPORTED") && c.involves_gpu()) ||
          contains(c.status, "SUBLIBRARY") || c.has_category("VERSION_MISMATCH"));
}

Finding from_two_folders(const Case& c, const LibraryFile& one, const LibraryFile& other) {
  const bool named_apart = contains(release_of(one), ".") && contains(release_of(other), ".");
  if (one.path.empty() || other.path.empty() ||
      (named_apart && release_of(one) == release_of(other)))
    return {};
  const bool proven = named_apart || c.has_category("VERSION_MISMATCH");
  return Cause{
      id::kMixedLibraries, proven ? kHigh : kMedium,
      fmt::format("cuDNN {} is loaded from two places: {} ({}) and {} ({}). Its parts work "
                  "only with those of the same release.",
                  major_of(one), one.path, one.origin, other.path, other.origin),
      kKeepOneCudnn};
}

// Whole copies of cuDNN can share a process, so a second dispatcher proves nothing by itself.
Finding parts_from_two_folders(const Case& c) {
  if (!libraries_can_explain(c)) return {};
  std::map<int, const LibraryFile*> first_parts;
  for (const LibraryFile& file : c.environment.libraries) {
    const bool in_use = !c.cudnn || c.cudnn->major == major_of(file);
    if (!file.name.starts_with("libcudnn_") || !in_use) continue;
    const LibraryFile& first = *first_parts.try_emplace(major_of(file), &file).first->second;
    if (folder_of(first) == folder_of(file)) continue;
    if (Finding finding = from_two_folders(c, first, file)) return finding;
  }
  for (const auto& [major, part] : first_parts) {
    const LibraryFile* stranger = nullptr;
    bool has_its_own = false;
    for (const LibraryFile& file : c.environment.libraries) {
      if (!file.name.starts_with("libcudnn.") || major_of(file) != major) continue;
      has_its_own |= folder_of(file) == folder_of(*part);
      stranger = &file;
    }
    if (stranger != nullptr && !has_its_own) return from_two_folders(c, *stranger, *part);
  }
  return {};
}

// As when one wheel is installed over another that had more parts. cuDNN stops at the first part
// that does not fit, and only lately names it.
Finding part_of_another_release(const Case& c) {
  const LibraryFile* last = nullptr;
  for (const LibraryFile& file : c.environment.libraries) {
    if (file.name.starts_with("libcudnn_")) last = &file;
  }
  if (last == nullptr || !c.has_category("VERSION_MISMATCH")) return {};
  const std::string reason = c.failure.reason.value_or("");
  return Cause{
      id::kMixedLibraries, kHigh,
      fmt::format(
          "cuDNN's parts are from different releases. The last that was loaded is {}.{}",
          last->path,
          contains(reason, "version") ? " " + reason.substr(0, reason.find(". ")) + "." : ""),
      kKeepOneCudnn};
}

// The part of cuDNN that holds the failing call's code, as NVIDIA's headers divide them.
std::string part_needed(const Case& c) {
  const std::string& name = c.function;
  const bool backend = name.starts_with("cudnnBackend");
  const bool advanced = contains_any(name, {"RNN", "Attn", "SeqData", "CTC"});
  const bool convolves = contains_any(name, {"Convolution", "Fused"});
  const std::string family = advanced ? "adv" : convolves || backend ? "cnn" : "ops";
  if (c.cudnn >= Version{9, 0}) {
    if (backend || name == "cudnnCreate" || !c.has_loaded("libcudnn_graph"))
      return "libcudnn_graph";
    const bool extra = contains_any(name, {"CausalConv", "Gnn", "Subquadratic"});
    return extra ? "libcudnn_ext" : "libcudnn_" + family;
  }
  const auto convolutions = c.problem.all<ops::Convolution>();
  const bool trains = convolutions.empty()
                          ? contains_any(name, {"Training", "Backward"})
                          : std::ranges::count(convolutions, ops::Convolution::kBackwardFilter,
                                               &ops::Convolution::pass) > 0;
  return "libcudnn_" + family + (trains ? "_train" : "_infer");
}

// The first frame outside the C library is the code that chose to abort.
bool dispatcher_aborted(const Case& c) {
  if (c.failure.signal != "SIGABRT") return false;
  for (const std::string& frame : c.recording.stack.native) {
    if (matches("libc[.-]*", frame) || frame.starts_with("libpthread")) continue;
    return matches("libcudnn[.-]*", frame);
  }
  return false;
}

constexpr const char* kInstallAll =
    "Install the whole of cuDNN and zlib, and put their folders on LD_LIBRARY_PATH.";

// The engines and the heuristics, which the first part of cuDNN 9 opens.
Finding inner_part_did_not_load(const Case& c) {
  const std::vector<std::string>& missing = c.environment.cudnn.missing_parts;
  const bool reported = c.status == "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED";
  // Measured: 9.1 has no status for it. 9.20 names a part that it does not ship, and does without.
  const bool vague = c.has_category("NOT_INITIALIZED") && c.cudnn < Version{9, 20};
  // Without these it goes on with only the engines that it compiles at run time.
  const bool reduced = c.has_loaded("libcudnn_engines") && !c.has_loaded("libcudnn_heuristic");
  if (missing.empty() || c.cudnn < Version{9, 0} || c.has_category("VERSION_MISMATCH") ||
      !(reported || vague || reduced))
    return {};
  const bool has_driver = !model::absence::lacks_driver(c.environment.no_devices_because);
  return Cause{
      id::kMissingLibrary, reported && has_driver ? kHigh : kMedium,
      fmt::format("cuDNN did not load {}.{}{}", fmt::join(missing, ", "),
                  missing.size() > 1 ? " One part that fails can keep it from trying others." : "",
                  has_driver ? "" : " No driver is loaded, and in some releases a part needs one."),
      fmt::format("{}{}{}", kInstallAll,
                  reduced && !reported ? " Leave CUDNN_LIB_CONFIG unset." : "", kAskDoctor)};
}

Finding part_did_not_load(const Case& c) {
  const bool reported = c.status == "CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED" ||
                        c.status == "CUDNN_STATUS_NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE";
  const bool aborted = dispatcher_aborted(c);
  const bool no_engine = c.is(FailureKind::kNoEngine) && c.has_loaded("libcudnn_cnn_infer");
  if (c.cudnn < Version{8, 0} || c.function.empty() || !c.lists_libraries() ||
      !(reported || aborted || no_engine))
    return {};
  const std::string part = part_needed(c);
  if (c.has_loaded(part)) return {};
  const std::string evidence =
      fmt::format("{} needs {}, which is not loaded{}.", c.function, part,
                  aborted ? ", and cuDNN aborts when it cannot load a part" : "");
  // Measured on 8.9: cnn_train needs no library that cnn_infer does not, and they ship together.
  if (part == "libcudnn_cnn_train" && c.has_loaded("libcudnn_cnn_infer")) {
    return Cause{id::kMixedLibraries, kMedium,
                 evidence +
                     " libcudnn_cnn_infer did load, so the loader most likely found a copy "
                     "from another release first.",
                 std::string(kKeepOneCudnn) + kAskDoctor};
  }
  return Cause{id::kMissingLibrary, no_engine ? kMedium : kHigh,
               evidence + " That file is absent, or so is one that it needs, such as zlib.",
               std::string(kInstallAll) + kAskDoctor};
}

Finding no_run_time_compiler(const Case& c) {
  if (!c.is_cudnn() || c.is(FailureKind::kRequested)) return {};
  const std::string messages = c.messages();
  if (c.has_loaded("libnvrtc.")) {
    // NVRTC keeps them once it has them, but can also refuse its options before it asks.
    if (!contains(messages, "compilation_failed") || !c.lists_libraries() ||
        c.has_loaded("libnvrtc-builtins"))
      return {};
    return Cause{
        id::kMissingLibrary, kMedium,
        "NVRTC failed to compile cuDNN's kernels, and libnvrtc-builtins, which it needs, is not "
        "loaded.",
        "Put the folder of libnvrtc on LD_LIBRARY_PATH: NVRTC 13.0 does not look beside itself."};
  }
  const bool named = contains(messages, "nvrtc");
  // A compilation can fail for other reasons, and its message then names NVRTC too.
  const bool failed = contains(messages, "compilation_failed");
  if (failed ? !c.lists_libraries() : !named && !contains(messages, "prerequisite_missing"))
    return {};
  const auto cuda = Version::parse(c.environment.cudnn.built_for_cuda);
  return Cause{
      id::kMissingLibrary, named && c.lists_libraries() ? kHigh : kMedium,
      fmt::format("cuDNN compiles the kernels for this problem at run time, with libnvrtc{}.{}",
                  c.lists_libraries() ? ", which is not loaded" : "", c.reason_text()),
      fmt::format("Install NVRTC{} (pip's nvidia-cuda-nvrtc, or the toolkit's), and put its "
                  "folder on LD_LIBRARY_PATH.",
                  cuda ? fmt::format(" for CUDA {}", cuda->major) : "")};
}

// PyTorch, TensorFlow and JAX refuse an older minor, and any other major, before they use cuDNN.
Finding older_than_the_frameworks(const Case& c) {
  const model::CudnnFacts& cudnn = c.environment.cudnn;
  if (!c.cudnn || !libraries_can_explain(c)) return {};
  const std::string from = cudnn.path ? ", from " + *cudnn.path : "";
  for (const model::Framework& framework : c.environment.frameworks) {
    const auto wanted = Version::parse(framework.built_for_cudnn);
    if (!wanted || (*wanted <= *c.cudnn && wanted->major == c.cudnn->major)) continue;
    return Cause{
        *wanted > *c.cudnn ? id::kCudnnTooOld : id::kMixedLibraries,
        c.call == nullptr ? kHigh : kMedium,
        fmt::format("{} was built for cuDNN {}, and found {}{}.",
                    framework.name.empty() ? "The framework" : framework.name,
                    framework.built_for_cudnn.value_or(""), cudnn.version.value_or(""), from),
        advice::install_cudnn(c, framework.built_for_cudnn.value_or("")) + kTakeTheOtherOff,
        on::kCudnn | on::kWantedCudnn};
  }
  // PyTorch's package names the very release that it was built with. Others give only a bound.
  const bool is_cleared = std::ranges::any_of(c.environment.frameworks, [](const auto& each) {
    return each.name == "PyTorch" && each.built_for_cudnn;
  });
  const bool checks_version = std::ranges::any_of(c.environment.frameworks, [](const auto& each) {
    return is_listed(each.name, "PyTorch TensorFlow JAX");
  });
  // Without a driver, a program that needs a GPU ends whichever cuDNN it finds.
  if (!cudnn.only_queried || is_cleared || !checks_version || !c.has_loaded("libcuda.")) return {};
  return Cause{
      id::kCudnnTooOld, kLow,
      fmt::format("The program asked for the version of cuDNN {}{}, and never used it. A "
                  "framework does that when it was built for a newer one.",
                  cudnn.version.value_or(""), from),
      std::string("If its message says so, install the cuDNN that it names. ") + kTakeTheOtherOff,
      on::kCudnn};
}

bool is_a_clash(const LoadError& error) {
  return contains_any(error.message, {"undefined symbol", "version `libcudnn", "VERSION_MISMATCH"});
}

Finding loader_found_a_clash(const Case& c) {
  const LoadError* error = first_if(c.load_errors, is_a_clash);
  if (error == nullptr) return {};
  return Cause{id::kMixedLibraries, kHigh,
               fmt::format("{} does not fit the rest of cuDNN: {}", error->library, error->message),
               kKeepOneCudnn};
}

Finding loader_refused(const Case& c) {
  std::vector<std::string> names;
  const LoadError* first = nullptr;
  for (const LoadError& error : c.load_errors) {
    // A part that links to the driver is sound, and another rule tells of the driver.
    if (is_a_clash(error) || contains(error.message, "libcuda.so.1: ")) continue;
    if (first == nullptr)
      first = &error;
    else
      names.push_back(error.library);
  }
  if (first == nullptr) return {};
  // A program can have a copy of its own of any other, where no search would find it.
  const bool sure =
      first->library.starts_with("libcudnn_") || first->library.starts_with("libcuda");
  return Cause{
      id::kMissingLibrary, sure ? kHigh : kMedium,
      fmt::format("{}{} cannot be loaded: {}{}", first->library,
                  first->library.starts_with("libnvrtc")
                      ? ", which attention and other fused graphs need,"
                      : "",
                  first->message,
                  names.empty() ? "" : fmt::format(". Nor can {}.", fmt::join(names, ", "))),
      "Install the file that the message names. If it is installed, activate its Python "
      "environment, or put its folder on LD_LIBRARY_PATH."};
}

}  // namespace

Finding blas_from_two_folders(const Case& c) {
  if (!c.is(FailureKind::kStatus) || c.failure.context_error) return {};
  const auto& files = c.environment.libraries;
  for (const LibraryFile& blas : files) {
    if (!blas.name.starts_with("libcublas.so")) continue;
    const std::string partner =
        "libcublasLt" + blas.name.substr(9, std::string_view(".so.13").size());
    const auto is_partner = [&](const LibraryFile& file) { return file.name.starts_with(partner); };
    const LibraryFile* other = first_if(files, is_partner);
    if (other == nullptr || std::ranges::any_of(files, [&](const auto& file) {
          return is_partner(file) && folder_of(file) == folder_of(blas);
        }))
      continue;
    return Cause{
        id::kMixedLibraries, kMedium,
        fmt::format("{} is used with {}. The two must be of one release.", blas.path, other->path),
        "Let both come from one installation. With a framework from pip, take the CUDA toolkit off "
        "LD_LIBRARY_PATH."};
  }
  return {};
}

Rules library_rules() {
  return {loader_found_a_clash,    parts_from_two_folders,   part_of_another_release,
          inner_part_did_not_load, part_did_not_load,        no_run_time_compiler,
          loader_refused,          older_than_the_frameworks};
}

}  // namespace cudnnspy::explain
