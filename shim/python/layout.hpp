// Where CPython keeps its threads and frames, on 64-bit Linux. Each number is an offset in bytes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace cudnnspy::python {

struct Layout {
  // In a thread's state, the same in every version.
  static constexpr size_t kNextThread = 8;
  static constexpr size_t kInterpreterOfThread = 16;
  // In an object, after the header that a free-threaded build lengthens.
  static constexpr size_t kType = 8;
  static constexpr size_t kLength = 16;
  static constexpr size_t kNameOfType = 24;
  static constexpr size_t kContentsOfBytes = 32;
  static constexpr size_t kStateOfString = 32;

  int minor_version;
  const char* introduced;  // A function that this version was the first to export.
  bool free_threaded;
  struct {
    size_t id;
    size_t frame;
    std::optional<size_t> within_c_frame;  // Where the way to the frame has a second step.
  } thread;
  struct {
    size_t locals;
    size_t previous;
    size_t code;
    size_t instruction;  // An index until 3.10, then a pointer.
    size_t owner;        // From 3.11.
    size_t copy_index;   // Where each thread runs its own copy of the bytecode.
  } frame;
  struct {
    size_t file;
    size_t name;
    size_t first_line;
    size_t line_table;
    size_t bytecode;
    size_t copies;
  } code;

  [[nodiscard]] size_t in_object(size_t offset) const { return offset + (free_threaded ? 16 : 0); }
  [[nodiscard]] size_t names_of_locals() const {
    return code.file - (minor_version >= 11 ? 16 : 32);
  }
  // 3.14 put a hash before them.
  [[nodiscard]] size_t items_of_tuple() const { return in_object(minor_version >= 14 ? 32 : 24); }
};

// Newest first. Versions are told apart by their exports, because Py_GetVersion rewrites a buffer
// that other threads may be reading. A later version gets the first row and has to pass the checks.
// clang-format off
inline constexpr Layout kLayouts[] = {
    {15, "PyBytesWriter_Create",     true,  {176, 72},    {80, 8, 0, 56, 78, 72}, {128, 136, 84, 152, 232, 224}},
    {15, "PyBytesWriter_Create",     false, {176, 72},    {80, 8, 0, 56, 74},     {112, 120, 68, 136, 208}},
    {14, "PyConfig_Get",             true,  {152, 72},    {80, 8, 0, 56, 78, 72}, {128, 136, 84, 152, 232, 224}},
    {14, "PyConfig_Get",             false, {152, 72},    {80, 8, 0, 56, 74},     {112, 120, 68, 136, 208}},
    {13, "PyDict_GetItemRef",        true,  {152, 72},    {72, 8, 0, 56, 70},     {128, 136, 84, 152, 216}},
    {13, "PyDict_GetItemRef",        false, {152, 72},    {72, 8, 0, 56, 70},     {112, 120, 68, 136, 200}},
    {12, "PyErr_GetRaisedException", false, {136, 56, 0}, {72, 8, 0, 56, 70},     {112, 120, 68, 136, 192}},
    {11, "PyFrame_GetLasti",         false, {152, 56, 8}, {72, 48, 32, 56, 69},   {112, 120, 72, 136, 184}},
    {10, "PyIter_Send",              false, {176, 24},    {352, 24, 32, 96},      {104, 112, 40, 120}},
    {8,  "PyConfig_Clear",           false, {176, 24},    {360, 24, 32, 104},     {104, 112, 40, 120}},
    {7,  "PyContext_New",            false, {176, 24},    {360, 24, 32, 104},     {96, 104, 36, 112}},
    {6,  "PyOS_FSPath",              false, {152, 24},    {376, 24, 32, 120},     {96, 104, 36, 112}},
};
// clang-format on

struct Interpreter {
  const Layout* layout;
  uintptr_t address;
  uintptr_t newest_thread;
};

// The main one, if CPython 3.6 or later is running. Takes none of Python's locks.
std::optional<Interpreter> find_interpreter();

}  // namespace cudnnspy::python
