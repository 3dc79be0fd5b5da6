#include "core/api/data_type.hpp"

#include "core/api/api.hpp"

namespace cudnnspy::api {
namespace {

constexpr DataType kDataTypes[] = {
    {CUDNN_DATA_FLOAT, "float", 32, DataType::kFloat},
    {CUDNN_DATA_DOUBLE, "double", 64, DataType::kDouble},
    {CUDNN_DATA_HALF, "half", 16, DataType::kHalf},
    {CUDNN_DATA_INT8, "int8", 8, DataType::kSigned},
    {CUDNN_DATA_INT32, "int32", 32, DataType::kSigned},
    {CUDNN_DATA_INT8x4, "int8x4", 8, DataType::kSigned, 4},
    {CUDNN_DATA_UINT8, "uint8", 8, DataType::kUnsigned},
    {CUDNN_DATA_UINT8x4, "uint8x4", 8, DataType::kUnsigned, 4},
    {CUDNN_DATA_INT8x32, "int8x32", 8, DataType::kSigned, 32},
    {CUDNN_DATA_BFLOAT16, "bfloat16", 16, DataType::kBfloat16},
    {CUDNN_DATA_INT64, "int64", 64, DataType::kSigned},
    {CUDNN_DATA_BOOLEAN, "boolean", 1, DataType::kPacked},
    {CUDNN_DATA_FP8_E4M3, "fp8_e4m3", 8, DataType::kPacked},
    {CUDNN_DATA_FP8_E5M2, "fp8_e5m2", 8, DataType::kPacked},
    {CUDNN_DATA_FAST_FLOAT_FOR_FP8, "fast_float", 32, DataType::kFloat},
    {CUDNN_DATA_FP8_E8M0, "fp8_e8m0", 8, DataType::kPacked},
    {CUDNN_DATA_FP4_E2M1, "fp4_e2m1", 4, DataType::kPacked},
    {CUDNN_DATA_INT4, "int4", 4, DataType::kPacked},
    {CUDNN_DATA_UINT4, "uint4", 4, DataType::kPacked},
    {CUDNN_DATA_UINT32, "uint32", 32, DataType::kUnsigned},
    {CUDNN_DATA_COMPLEX_FP32, "complex64", 64, DataType::kPacked},
    {CUDNN_DATA_COMPLEX_FP64, "complex128", 128, DataType::kPacked},
    {CUDNN_DATA_BYTE_BOOLEAN, "byte_boolean", 8, DataType::kUnsigned},
    {CUDNN_DATA_FP8_E5M3, "fp8_e5m3", 8, DataType::kPacked},
};

constexpr std::pair<int32_t, int32_t> kCudaDataTypes[] = {
    {CUDA_R_32F, CUDNN_DATA_FLOAT},        {CUDA_R_64F, CUDNN_DATA_DOUBLE},
    {CUDA_R_16F, CUDNN_DATA_HALF},         {CUDA_R_16BF, CUDNN_DATA_BFLOAT16},
    {CUDA_C_32F, CUDNN_DATA_COMPLEX_FP32}, {CUDA_C_64F, CUDNN_DATA_COMPLEX_FP64},
    {CUDA_R_8I, CUDNN_DATA_INT8},          {CUDA_R_8U, CUDNN_DATA_UINT8},
    {CUDA_R_32I, CUDNN_DATA_INT32},        {CUDA_R_32U, CUDNN_DATA_UINT32},
    {CUDA_R_64I, CUDNN_DATA_INT64},        {CUDA_R_4I, CUDNN_DATA_INT4},
    {CUDA_R_4U, CUDNN_DATA_UINT4},         {CUDA_R_8F_E4M3, CUDNN_DATA_FP8_E4M3},
    {CUDA_R_8F_E5M2, CUDNN_DATA_FP8_E5M2}, {CUDA_R_8F_UE8M0, CUDNN_DATA_FP8_E8M0},
    {CUDA_R_4F_E2M1, CUDNN_DATA_FP4_E2M1},
};

}  // namespace

const DataType* find_data_type(int64_t value) {
  for (const DataType& type : kDataTypes) {
    if (type.value == value) return &type;
  }
  return nullptr;
}

const DataType* find_data_type(std::string_view name) {
  const Enumerator* member = enumeration(EnumId::cudnnDataType_t).find(name);
  if (member != nullptr) return find_data_type(member->value);
  member = enumeration(EnumId::cudaDataType).find(name);
  return member != nullptr ? find_cuda_data_type(member->value) : nullptr;
}

const DataType* find_cuda_data_type(int64_t value) {
  for (const auto& [cuda, cudnn] : kCudaDataTypes) {
    if (cuda == value) return find_data_type(cudnn);
  }
  return nullptr;
}

}  // namespace cudnnspy::api
