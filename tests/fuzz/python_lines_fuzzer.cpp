// CPython's line tables, in each of their three formats.

#include "shim/report/python_lines.hpp"
#include "tests/fuzz/input.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace cudnnspy;
  std::string_view input = fuzz::text_at(data, size);
  const int minor_version = 9 + fuzz::take_byte(input) % 3;
  const int64_t offset = fuzz::take_byte(input) * 8 - 2;
  (void)report::python_line(minor_version, input, 1, offset);
  return 0;
}
