// The only ways for a file's text to get into an export.
#pragma once

#include <fmt/format.h>

#include "core/model/recording.hpp"

namespace cudnnspy::exporter {

// What failed, where, and on what problem, then the notes, as comments that start with the marker.
// Its first two lines hold nothing from the file, since Python takes an encoding from those.
std::string heading(const model::Recording& recording, const std::vector<std::string>& notes,
                    std::string_view marker);

// C++ literals in ASCII, one after another on indented lines.
std::string string_literal(std::string_view bytes);

// The opening, the items with commas and the closing, broken into lines after a comma.
std::string wrapped_list(std::string opening, const std::vector<std::string>& items,
                         std::string_view closing, size_t indent);

// The shortest digits that read back as this finite number, always with a point or an exponent.
std::string real_digits(std::floating_point auto number) {
  const std::string digits = fmt::to_string(number);
  return digits.find_first_of(".e") == std::string::npos ? digits + ".0" : digits;
}

}  // namespace cudnnspy::exporter
