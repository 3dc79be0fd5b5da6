// What NVIDIA's reference requires of a call of cuBLAS or cuBLASLt. These take the place of the
// rules about cuDNN's arguments, since cuBLAS allows empty matrices and strides of 0.

#include "tools/explain/rules.hpp"

namespace cudnnspy::explain {
namespace {

using model::Matrix;
using model::Product;

template <Finding (*Check)(const Case&, const Product&)>
Finding if_refused(const Case& c) {
  const Product* product = c.blas_product();
  return product != nullptr && c.was_refused() && !c.failure.context_error ? Check(c, *product)
                                                                           : std::nullopt;
}

// As the caller knows it: "lda", or "ld of A".
std::string size_name(const Matrix& matrix, const model::Setting& size) {
  return matrix.tensor.descriptor.empty() ? size.name
                                          : fmt::format("{} of {}", size.name, matrix.tensor.name);
}

bool is_fp8(const Tensor& tensor) { return tensor.data_type.starts_with("CUDNN_DATA_FP8"); }

Finding missing_argument(const Case& c) {
  if (c.call == nullptr || c.is(FailureKind::kRequested) || c.failure.context_error) return {};
  for (size_t i = 0; i < c.call->args.size(); ++i) {
    const api::Parameter& parameter = c.call->function->parameters[i];
    const model::Value& given = c.call->args[i];
    const bool is_scale = parameter.role == api::Role::kScale;
    if (given.text() == model::kUnreadable && c.recording.unseen.empty()) {
      return Cause{
          id::kWrongMemory, kHigh,
          fmt::format("{} is at an address that the host cannot read{}.", parameter.name,
                      is_scale ? ", and the pointer mode says that it is on the host" : ""),
          is_scale ? "Pass it in host memory, or set the pointer mode to the device."
                   : "Pass it in host memory."};
    }
    const bool is_object = parameter.type.element == api::Element::kObject &&
                           !parameter.type.is(api::ObjectId::cudaStream_t);
    if (!given.is_null() || !(is_object || is_scale || parameter.role == api::Role::kAttribute))
      continue;
    return Cause{
        id::kInvalidValue, is_scale ? kMedium : kHigh, fmt::format("{} is null.", parameter.name),
        "Pass a valid pointer, and check the status of the call that should have created it."};
  }
  return {};
}

Finding unnamed_enum(const Case& c) {
  if (c.call == nullptr || !c.has_category("BAD_PARAM")) return {};
  for (size_t i = 0; i < c.call->args.size(); ++i) {
    const api::Parameter& parameter = c.call->function->parameters[i];
    const auto number = c.call->args[i].integer();
    if (parameter.type.element != api::Element::kEnum || !number ||
        ops::is_among(parameter.name, ops::Matmul::kOpenEnums))
      continue;
    return Cause{
        id::kInvalidValue, kHigh,
        fmt::format("{} is {}, which is no {} in this version.", parameter.name, *number,
                    api::kEnums[parameter.type.index].name),
        "Pass one of the header's names. The program may have been built for a newer cuBLAS."};
  }
  return {};
}

Finding attribute_of_another_size(const Case& c) {
  if (c.call == nullptr || c.call->function->attribute == api::kNoParameter ||
      !c.has_category("BAD_PARAM"))
    return {};
  const std::string& attribute = c.call->arg(spec::attr).text();
  const uint64_t needed = c.call->type_of(c.call->function->attribute).size();
  const auto given = c.call->arg(spec::sizeInBytes).unsigned_integer();
  if (attribute.empty() || !given) return {};
  if (given != needed) {
    return Cause{
        id::kInvalidValue, kHigh,
        fmt::format("{} takes {} bytes, and sizeInBytes is {:L}.", attribute, needed, *given),
        fmt::format(
            "Pass a variable of {} bytes, with its size. cublasLt.h gives each attribute's type.",
            needed)};
  }
  if (c.call->function->settable_attributes() == nullptr) return {};
  return Cause{id::kMixedLibraries, kMedium,
               fmt::format("{} has the right size, so cuBLAS {} may be too old to know it.",
                           attribute, c.environment.cublas.value_or("here")),
               "Use the cuBLAS that the program was built with, or a later one. Another copy on "
               "LD_LIBRARY_PATH can take its place."};
}

Finding size_out_of_range(const Case& c, const Product& product) {
  const bool is_narrow =
      c.call->function->library == api::LibraryId::cublas && !c.function.ends_with("_64");
  for (const Matrix& matrix : product.matrices) {
    for (const model::Setting* size :
         {&matrix.rows, &matrix.columns, &matrix.batch, &matrix.leading}) {
      const auto large = size->value.unsigned_integer();
      const int64_t value =
          large ? static_cast<int64_t>(*large) : size->value.integer().value_or(0);
      const std::string name = size_name(matrix, *size);
      const char* split =
          "Split the product, so that each size is under 2^31. The batch is usually the easiest to "
          "split.";
      // Nobody means a negative number this large.
      if (is_narrow && value < -(1 << 20)) {
        return Cause{id::kSizeLimit, kHigh,
                     fmt::format("{} is {:L}, which is what {:L} becomes in the 32-bit integer "
                                 "that this function takes.",
                                 name, value, static_cast<uint32_t>(value)),
                     split};
      }
      if (value < 0) {
        return Cause{id::kInvalidValue, kHigh,
                     fmt::format("{} is {:L}, and must not be negative.", name, value),
                     "Correct it. A negative size is usually a placeholder that was never filled "
                     "in, or an overflow."};
      }
      if (value > INT32_MAX && !c.function.ends_with("_64")) {
        return Cause{id::kSizeLimit, kHigh,
                     fmt::format("{} is {:L}, and cuBLASLt usually takes at most {:L}.", name,
                                 value, INT32_MAX),
                     split};
      }
    }
  }
  return {};
}

Finding short_leading_dimension(const Case& /*c*/, const Product& product) {
  for (const Matrix& matrix : product.matrices) {
    const int64_t least = std::max<int64_t>(matrix.inner().value.integer().value_or(0), 1);
    const auto given = matrix.leading.value.integer();
    if (!given || *given >= least || matrix.tensor.strides.empty()) continue;
    const std::string name = size_name(matrix, matrix.leading);
    const bool fits_other_way = *given > 0 && *given >= matrix.outer().value.integer();
    return Cause{id::kInvalidValue, kHigh,
                 fmt::format("The leading dimension {} is {:L}. It is the distance from one {} of "
                             "{} to the next, so it must be at least {:L} ({}).",
                             name, *given, matrix.is_row_major ? "row" : "column",
                             matrix.tensor.name, least, matrix.inner().name),
                 fmt::format("Make {} {:L} or more.{}", name, least,
                             fits_other_way && !matrix.is_row_major
                                 ? " cuBLAS stores a matrix column by column: one that is stored "
                                   "row by row is its transpose."
                                 : "")};
  }
  return {};
}

Finding sizes_disagree(const Case& /*c*/, const Product& product) {
  struct Pair {
    size_t first, first_axis, second, second_axis;  // Axes count from the last.
  };
  constexpr Pair kPairs[] = {{0, 1, 1, 2}, {0, 2, 3, 2}, {1, 1, 3, 1}, {2, 2, 3, 2},
                             {2, 1, 3, 1}, {0, 3, 3, 3}, {1, 3, 3, 3}, {2, 3, 3, 3}};
  constexpr const char* kAxes[] = {"", "columns", "rows", "matrices in its batch"};
  for (const Pair& pair : kPairs) {
    if (product.matrices.size() < 4) break;
    const Tensor& first = product.matrices[pair.first].tensor;
    const Tensor& second = product.matrices[pair.second].tensor;
    if (pair.first_axis > first.dims.size()) break;
    const int64_t one = first.dims[first.dims.size() - pair.first_axis];
    const int64_t other = second.dims[second.dims.size() - pair.second_axis];
    if (one == other) continue;
    return Cause{
        id::kShapeMismatch, kHigh,
        fmt::format("After any transposition, {} has {:L} {}, and {} has {:L} {}.", first.name, one,
                    kAxes[pair.first_axis], second.name, other, kAxes[pair.second_axis]),
        "Make them equal. A layout describes a matrix as it is stored, before TRANSA or TRANSB "
        "applies."};
  }
  return {};
}

// The tables under cublasGemmEx and cublasLtMatmul. Those of 8 bits and fewer are left to cuBLAS.
Finding types_disagree(const Case& c, const Product& product) {
  const Tensor& a = product.matrices[0].tensor;
  const Tensor& b = product.matrices[1].tensor;
  const Tensor& result = product.matrices.back().tensor;
  const auto cause = [](std::string evidence, std::string fix) {
    return Cause{id::kDataType, kHigh, std::move(evidence), std::move(fix)};
  };
  if (a.data_type == spec::CUDNN_DATA_FP8_E5M2 && b.data_type == a.data_type)
    return cause("A and B are both fp8_e5m2, which cuBLAS does not multiply.",
                 "Make one of them fp8_e4m3.");
  if (is_fp8(a) && c.call->function->library == api::LibraryId::cublas)
    return cause("A has 8-bit floating-point numbers, which only cuBLASLt takes.",
                 "Call cublasLtMatmul.");
  if (a.data_type.starts_with("CUDNN_DATA_FP")) return {};
  for (const auto& [one, other] :
       {std::pair(&a, &b), std::pair(&product.matrices[2].tensor, &result)}) {
    if (one->data_type == other->data_type) continue;
    return cause(fmt::format("{} is {}, and {} is {}.", one->name, type_text(one->data_type),
                             other->name, type_text(other->data_type)),
                 "Convert one of them, so that they have the same type.");
  }
  const bool is_narrow =
      ops::is_among(a.data_type, {spec::CUDNN_DATA_HALF, spec::CUDNN_DATA_BFLOAT16});
  if (!is_narrow && !ops::is_among(a.data_type, {spec::CUDNN_DATA_FLOAT, spec::CUDNN_DATA_DOUBLE}))
    return {};
  if (result.data_type != a.data_type &&
      !(is_narrow && result.data_type == spec::CUDNN_DATA_FLOAT)) {
    return cause(fmt::format("A and B are {}, and {} is {}.", type_text(a.data_type), result.name,
                             type_text(result.data_type)),
                 fmt::format("Make {} {}{}.", result.name, type_text(a.data_type),
                             is_narrow ? " or float" : ""));
  }
  const std::string& compute = product.compute_type.value.text();
  const bool in_half =
      compute.starts_with(spec::CUBLAS_COMPUTE_16F) && result.data_type == spec::CUDNN_DATA_HALF;
  const bool in_double = a.data_type == spec::CUDNN_DATA_DOUBLE;
  const char* usual = in_double ? spec::CUBLAS_COMPUTE_64F : spec::CUBLAS_COMPUTE_32F;
  if (compute.empty()) return {};
  if (!in_half && !compute.starts_with(usual))
    return cause(fmt::format("The compute type is {}, which cuBLAS does not offer for {} matrices.",
                             compute, type_text(a.data_type)),
                 fmt::format("Use {}.", usual));
  const char* scale = in_half     ? spec::CUDNN_DATA_HALF
                      : in_double ? spec::CUDNN_DATA_DOUBLE
                                  : spec::CUDNN_DATA_FLOAT;
  if (product.scale_type == scale) return {};
  return cause(fmt::format("The scale type is {}, and with {} it must be {}.",
                           type_text(product.scale_type), compute, type_text(scale)),
               fmt::format("Make the scale type, alpha and beta {}.", type_text(scale)));
}

// Elements of one byte are read several at a time.
Finding narrow_matrix_misaligned(const Case& c, const Product& product) {
  const Tensor& a = product.matrices[0].tensor;
  const int64_t needed = is_fp8(a) ? 16 : a.data_type == spec::CUDNN_DATA_INT8 ? 4 : 1;
  for (const Matrix& matrix : std::span(product.matrices).first(2)) {
    const int64_t leading = matrix.leading.value.integer().value_or(0);
    const model::Buffer* buffer = buffer_named(c.recording, matrix.tensor.buffer);
    const uint64_t offset = buffer != nullptr ? buffer->address_mod_256 % needed : 0;
    if (leading % needed == 0 && offset == 0) continue;
    return Cause{
        id::kLayout, kHigh,
        fmt::format("{}. For {} data, the addresses and leading dimensions of A and B must be "
                    "multiples of {}.",
                    offset != 0
                        ? fmt::format("{} starts {} bytes past a multiple of {}",
                                      matrix.tensor.name, offset, needed)
                        : fmt::format("{} is {:L}", size_name(matrix, matrix.leading), leading),
                    type_text(a.data_type), needed),
        fmt::format("Pad the matrices' sizes to multiples of {}, each in an allocation of its own.",
                    needed)};
  }
  return {};
}

Finding blas_buffer_misaligned(const Case& c) {
  constexpr uint64_t kVector = 16;
  if (c.call == nullptr || !c.was_refused()) return {};
  Finding finding;
  for (const model::BufferUse& use : model::buffer_uses(*c.call, c.objects)) {
    const model::Buffer* buffer = buffer_named(c.recording, use.buffer);
    if (buffer == nullptr || buffer->address_mod_256 == 0) continue;
    if (use.use == api::Use::kWorkspace) {
      return Cause{id::kLayout, c.has_category("BAD_PARAM") ? kHigh : kMedium,
                   fmt::format("The workspace starts {} bytes past a multiple of 256, to which "
                               "cuBLAS wants it aligned.",
                               buffer->address_mod_256),
                   "Give it an allocation of its own, or round its start up to a multiple of 256."};
    }
    if (finding || c.call->arg(ops::kAlgorithm).list().empty() || use.dims.empty() ||
        buffer->address_mod_256 % kVector == 0)
      continue;
    finding = Cause{
        id::kLayout, c.has_category("NOT_SUPPORTED") ? kMedium : kLow,
        fmt::format("{} starts {} bytes past a multiple of {}. An algorithm may count on as much "
                    "alignment as the heuristics were promised, which is 256 bytes by default.",
                    use.label, buffer->address_mod_256 % kVector, kVector),
        "Copy it into an allocation of its own (in PyTorch, .clone()), or give its real alignment "
        "in the CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT attributes."};
  }
  return finding;
}

Finding bias_missing(const Case& c, const Product& product) {
  if (!product.bias || !product.bias->buffer.empty() ||
      !c.call->function->has(api::Function::kLaunches))
    return {};
  return Cause{
      id::kInvalidValue, kHigh,
      fmt::format("The epilogue is {}, and no bias was given.", product.epilogue.value.text()),
      "Set CUBLASLT_MATMUL_DESC_BIAS_POINTER, or choose an epilogue without a bias."};
}

// Each size fits, and an index into the whole does not.
Finding matrix_too_large_to_index(const Case& c) {
  const Product* product = c.blas_product();
  const bool faulted = c.failure.blame == model::blame::kThisCall &&
                       c.failure.context_error == "cudaErrorIllegalAddress";
  if (product == nullptr ||
      !(faulted || c.is_execution_failure() || c.has_category("NOT_SUPPORTED")))
    return {};
  for (const Matrix& matrix : product->matrices) {
    const uint64_t count = element_count(matrix.tensor);
    if (count <= kLargestSpan) continue;
    return Cause{
        id::kSizeLimit, kMedium,
        fmt::format(
            "{} {} has {:L} elements. Some of cuBLAS's kernels are reported to index at most {:L}.",
            matrix.tensor.name, dims_text(matrix.tensor.dims), count, kLargestSpan),
        "Split the product, or use a smaller batch, so that each matrix has fewer than 2^31 "
        "elements."};
  }
  return {};
}

}  // namespace

Rules blas_rules() {
  return {missing_argument,
          unnamed_enum,
          attribute_of_another_size,
          if_refused<size_out_of_range>,
          if_refused<short_leading_dimension>,
          if_refused<sizes_disagree>,
          if_refused<types_disagree>,
          if_refused<narrow_matrix_misaligned>,
          if_refused<bias_missing>,
          blas_buffer_misaligned,
          matrix_too_large_to_index,
          no_room_for_handle,
          blas_from_two_folders};
}

}  // namespace cudnnspy::explain
