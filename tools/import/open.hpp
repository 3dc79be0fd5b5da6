// Opens whatever a person has: a replay file, a job log or Markdown that holds some, or any text
// that `import` takes, in any encoding that read_text knows. All throw read::BadInput.
#pragma once

#include "tools/read/load.hpp"

namespace cudnnspy::importer {

// The path - is standard input, and FILE:3 is the third problem of an inventory.
read::Found open_file(const std::string& path, bool only_one = false);
// Of a job's several files, the one that read::one_of takes.
model::Recording load(const std::string& path);

}  // namespace cudnnspy::importer
