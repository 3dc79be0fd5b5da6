// What the loader says on Linux and Windows, and what cuDNN and the frameworks put around it.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kLongestPath = 400;
constexpr std::string_view kPathEnds = " \n'\"{}(),;";

// NVIDIA's libraries that a computation needs, and zlib, which cuDNN needs.
constexpr std::string_view kLibraryStems[] = {
    "cudnn", "cublas",   "cudart", "cuda.",  "nvcuda",   "nvrtc",    "nvJitLink",
    "z.so",  "zlibwapi", "cufft",  "curand", "cusolver", "cusparse", "nccl.",
};

// Any other folder could name its owner.
constexpr std::string_view kUsualFolders =
    "usr local opt lib bin cuda cudnn toolkit targets x86_ aarch linux gnu compat stubs wsl nvidia "
    "tegra sbsa python site dist packages conda miniconda anaconda envs venv torch home";

// Empty unless the path ends in one of those libraries.
std::string library_in(std::string_view path) {
  std::string_view file = path.substr(path.find_last_of("/\\") + 1);
  const bool is_dll = contains(file, ".dll");
  const size_t suffix = file.find(is_dll ? ".dll" : ".so");
  if (suffix > 48) return "";
  const size_t end =
      is_dll ? suffix + 4 : suffix + 3 + run_of(file.substr(suffix + 3, 12), ".0123456789").size();
  file = file.substr(0, file.find_last_not_of('.', end - 1) + 1);
  const auto is_its = [&](std::string_view stem) {
    return file.substr(file.starts_with("lib") ? 3 : 0).starts_with(stem);
  };
  const auto fits = [](char c) { return is_word(c) || c == '.' || c == '-'; };
  return std::ranges::any_of(kLibraryStems, is_its) && std::ranges::all_of(file, fits)
             ? std::string(file)
             : "";
}

bool is_usual_folder(std::string_view name) {
  for (const std::string_view part : parts_of(name, "-")) {
    const std::string_view word = part.substr(0, part.find_last_not_of(".0123456789") + 1);
    if (part.size() > 12 || std::ranges::count(part, '.') > 2 ||
        (word.empty() ? part.find('.') - 1 > 1 : !is_listed(word, kUsualFolders)))
      return false;
  }
  return true;
}

// With "..." for the folders that are left out.
std::string path_to_post(std::string_view path, const std::string& library) {
  std::string kept;
  bool is_home = false;
  for (; path.starts_with('/') && contains(path.substr(1), "/") && kept.size() < 120;) {
    const std::string_view folder = before(path.substr(1), "/");
    path.remove_prefix(folder.size() + 1);
    if (!is_home && is_usual_folder(folder)) {
      kept += "/" + std::string(folder);
    } else if (!kept.ends_with("...")) {
      kept += "/...";
    }
    is_home = folder == "home";
  }
  return kept.empty() ? library : kept + "/" + library;
}

std::string_view path_after(std::string_view text) {
  text = text.substr(0, kLongestPath);
  text.remove_prefix(run_of(text, kPathEnds).size());
  return text.substr(0, text.find_first_of(kPathEnds));
}

std::string_view path_before(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \n:'\"(") + 1);
  return text.substr(text.find_last_of(kPathEnds) + 1);
}

void state_missing(Match& match, Findings& findings, std::string_view path) {
  const std::string library = library_in(path);
  if (library.empty()) return;
  findings.state(match, fact::kMissingLibrary, library);
  // cuDNN asks for its parts by its own release first.
  const std::string_view release = after(library, ".so.");
  if (library.starts_with("libcudnn_") && contains(release, "."))
    findings.state_spelt(match, fact::kLoadedCudnn, release);
}

void missing_before(Match& match, Findings& findings) {
  const std::string_view path = path_before(match.lead(kLongestPath));
  // Windows has the same words for a full paging file, and for a symbol that is absent.
  const std::string_view lead = match.line_lead(kLongestPath);
  if (contains(lead, "WinError 1455]")) return;
  if (const std::string library = library_in(path);
      contains(lead, "WinError 127]") && !library.empty())
    return findings.state(match, fact::kUnfitLibrary, library);
  state_missing(match, findings, path);
}

// The loader's reason is better, if it follows.
void missing_after(Match& match, Findings& findings) {
  std::string_view rest = match.after;
  if (take_pattern("*: cannot open shared", rest) || take_pattern("*symbol", rest)) {
    if (contains(match.after.substr(0, match.after.size() - rest.size()), "rror:")) return;
  }
  state_missing(match, findings, path_after(match.after));
}

void missing_by_title(Match& match, Findings& findings) {
  if (is_listed(match.captures[0].value, "cuDNN cuBLAS CUDA cuFFT cuSOLVER cuSPARSE")) {
    findings.state(match, fact::kMissingLibrary, match.captures[0].value);
  }
}

// A symbol's version names the library that should have had it.
void read_unfit(Match& match, Findings& findings) {
  const std::string_view path = path_before(match.lead(kLongestPath));
  const std::string library = library_in(path);
  std::string_view rest = match.text;
  const std::string needed = take_pattern("*version", rest) ? library_in(path_after(rest)) : "";
  if (library.empty() && needed.empty()) return;
  findings.state(match, fact::kUnfitLibrary,
                 library.empty() ? "a library of the program" : path_to_post(path, library));
  if (!needed.empty() && needed != library) findings.state(match, fact::kNeededFrom, needed);
}

void read_opened(Match& match, Findings& findings) {
  const std::string library = library_in(path_after(match.after));
  const std::string_view release = after(library, library.starts_with("lib") ? ".so." : "64_");
  if (!contains(library, "cudart")) return;
  // From CUDA 11, every minor has the same name.
  findings.state_spelt(match, fact::kPackagedCuda, release.starts_with("11") ? "11" : release);
}

}  // namespace

const Format kLoader = {
    {.pattern = "cannot open shared object file", .read = missing_before},
    {.pattern = "or one of its dependencies", .read = missing_before},
    {.pattern = "is not found or cannot be loaded", .read = missing_before},
    {.pattern = "not found in the system path", .read = missing_before},
    {.pattern = "Unable to load any of", .read = missing_after},
    {.pattern = "Could not load library", .read = missing_after},
    {.pattern = "Could not load dynamic library", .read = missing_after},
    {.pattern = "Could not dlopen library", .read = missing_after},
    {.pattern = "Couldn't open CUDA library", .read = missing_after},
    {.pattern = "Could not locate", .read = missing_after},
    {.pattern = "Could not find", .read = missing_after},
    {.pattern = "which depends on", .read = missing_after},
    {.pattern = "third-party dynamic library", .read = missing_after},
    {.pattern = "Unable to load <w>. Is it installed", .read = missing_by_title},
    {"Cannot load cudnn shared library", fact::kMissingLibrary, "cuDNN"},
    {"Unable to load any libcudart", fact::kMissingLibrary, "libcudart.so"},
    {"workaround for CuDNN issue, install nvrtc", fact::kMissingLibrary, "libnvrtc.so"},
    {"failed to open libnvrtc-builtins", fact::kMissingLibrary, "libnvrtc-builtins.so"},
    {.pattern = "undefined symbol:", .read = read_unfit},
    {.pattern = "symbol <w>*not defined in file", .read = read_unfit},
    {.pattern = "version lib*not found (required by", .read = read_unfit},
    {"Could not load symbol cudnn*Error", fact::kMessage, message::kMixedParts},
    {"Could not load symbol cublas*Error", fact::kMessage, message::kOtherCuda},
    {"sublibrary version mismatch", fact::kMessage, message::kMixedParts},
    {"Multiple libcudart libraries found", fact::kMessage, message::kOtherCuda},
    {.pattern = "Successfully opened dynamic library", .read = read_opened},
    {.pattern = "successfully opened CUDA library", .read = read_opened},
};

}  // namespace cudnnspy::importer
