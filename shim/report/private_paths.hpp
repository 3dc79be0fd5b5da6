// Folders can name their owner, so a file that is to be posted has few of them.
#pragma once

#include <string>

namespace cudnnspy::report {

// From its package on, or else the file's name alone.
std::string_view source_path_to_post(std::string_view path);

// Cuts each path in a message down to its last part, unless that is a home folder.
std::string without_folders(std::string text);

}  // namespace cudnnspy::report
