// What the calls need of each buffer: how large it is, what it holds, and whether that matters.
#pragma once

#include "core/model/tensor.hpp"

namespace cudnnspy::model {

struct BufferUse {
  std::string buffer;
  std::string label;
  api::Use use = api::Use::kIn;
  std::optional<uint64_t> size;
  std::string data_type;
  bool by_value = false;
  bool ragged = false;  // Then the size is that of full sequences, end to end.
  // Empty unless the elements may have gaps between them.
  std::vector<int64_t> dims;
  std::vector<int64_t> strides;
  // Of a ragged tensor: the buffer with its offsets, and the bytes that one unit of them stands
  // for.
  std::string offsets;
  uint64_t offset_unit = 0;
  // Of an array of addresses: what each of them leads to.
  struct Pointees {
    uint64_t bytes;
    std::string data_type;
  };
  std::optional<Pointees> pointees;
  std::optional<int64_t> uid;  // In a variant pack.

  [[nodiscard]] bool is_output() const {
    return use == api::Use::kOut || use == api::Use::kChanges;
  }
  // Whether it holds the application's values, and the call depends on them.
  [[nodiscard]] bool is_input() const {
    return (use == api::Use::kIn && !pointees) || use == api::Use::kChanges ||
           use == api::Use::kLengths || use == api::Use::kIndices;
  }
};

// A variant pack's buffers count for the call that runs it, against that plan's tensors.
std::vector<BufferUse> buffer_uses(const Call& call, const Objects& objects);

// Empty if the variant pack has none for it.
std::string buffer_in_pack(const Object& pack, const Tensor& tensor);

// The data type that a kScale or kElement argument follows; float if it is not known.
std::string typing_data_type(const Call& call, const api::Parameter& parameter,
                             const Objects& objects);

}  // namespace cudnnspy::model
