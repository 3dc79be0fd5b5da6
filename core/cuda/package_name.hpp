// pip and conda leave a PACKAGE-VERSION[-MORE].ENDING for each package that they install.
#pragma once

#include <optional>
#include <string_view>

namespace cudnnspy::cuda {

struct Package {
  std::string_view name;  // Less any ending that gives the CUDA version.
  std::string_view version;
};

// Nothing if the file is no such record. The parts point into its name.
std::optional<Package> package_listed_as(std::string_view file_name);

}  // namespace cudnnspy::cuda
