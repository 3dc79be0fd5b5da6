// The products that PyTorch and TensorFlow describe when cuBLAS fails.

#include "tools/import/format.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kLongestProduct = 400;

// Of the first label that the text has. PyTorch also prints a transposition as n or t.
int64_t product_argument(std::string_view text, std::initializer_list<const char*> labels) {
  for (const char* label : labels) {
    const std::string_view value = after(text, label);
    if (value.starts_with('n') || value.starts_with('t')) return value[0] == 't' ? 1 : 0;
    if (const auto number = integer_in(run_of(value, "-0123456789"))) return *number;
  }
  throw Lacks(*labels.begin());
}

model::Value blas_enumerator(api::EnumId type, int64_t number) {
  const auto version = api::version_by_label(api::LibraryId::cublas, "12");
  return enum_in(std::to_string(number), type, version.value_or(0)).value_or(number);
}

std::string blas_status(const std::string& status) {
  return status.starts_with("CUBLAS_") ? status : "";
}

model::Recording lt_recording(std::string_view text, const Context& context,
                              const std::string& status) {
  const auto type = [&](std::initializer_list<const char*> labels) {
    return blas_enumerator(EnumId::cudaDataType, product_argument(text, labels));
  };
  Draft draft(0);
  draft.note("The text has no bias, batch, scales or algorithm, so it is one plain product.");
  const Value handle = draft.new_name("handle");
  const Value product = draft.new_name("matmul");
  draft.add(Fn::cublasLtCreate, {handle});
  draft.add(Fn::cublasLtMatmulDescCreate,
            {product,
             blas_enumerator(EnumId::cublasComputeType_t, product_argument(text, {"computeType"})),
             type({"scaleType"})});
  const auto transposes = [&](const char* label, const char* attribute) {
    if (product_argument(text, {label}) == 0) return false;
    draft.add(Fn::cublasLtMatmulDescSetAttribute,
              {product, attribute, Value::List{spec::CUBLAS_OP_T}, 4});
    return true;
  };
  const auto layout = [&](const Value& its_type, int64_t rows, int64_t columns, int64_t leading,
                          bool turns) {
    if (turns) std::swap(rows, columns);
    Value name = draft.new_name("layout");
    draft.add(Fn::cublasLtMatrixLayoutCreate, {name, its_type, static_cast<uint64_t>(rows),
                                               static_cast<uint64_t>(columns), leading});
    return name;
  };
  // The sizes follow the second transposition, which is one character.
  const std::string_view second = after(text, "transpose_mat2");
  const std::string_view sizes = second.substr(std::min<size_t>(second.size(), 1));
  const int64_t m = product_argument(sizes, {"m"});
  const int64_t n = product_argument(sizes, {"n"});
  const int64_t k = product_argument(sizes, {"k"});
  const Value a =
      layout(type({"abcType", "abType", "aType"}), m, k, product_argument(text, {"mat1_ld", "lda"}),
             transposes("transpose_mat1", spec::CUBLASLT_MATMUL_DESC_TRANSA));
  const Value b =
      layout(type({"abcType", "abType", "bType"}), k, n, product_argument(text, {"mat2_ld", "ldb"}),
             transposes("transpose_mat2", spec::CUBLASLT_MATMUL_DESC_TRANSB));
  const Value c = layout(type({"cType", "resultType"}), m, n,
                         product_argument(text, {"result_ld", "ldc"}), false);
  const Value result = draft.buffer("D", {});
  draft.add(Fn::cublasLtMatmul, {handle,
                                 product,
                                 1.0,
                                 draft.buffer("A", {}),
                                 a,
                                 draft.buffer("B", {}),
                                 b,
                                 0.0,
                                 result,
                                 c,
                                 result,
                                 c,
                                 {},
                                 {},
                                 0,
                                 {}});
  return context.conclude(draft, blas_status(status));
}

// TensorFlow's matrices are stored by rows, so it asks cuBLAS for the transposed product.
model::Recording gemm_recording(std::string_view text, const Context& context,
                                const std::string& status) {
  const model::Statement* call = context.findings.first(fact::kCall);
  if (call != nullptr && call->value == "cublasCreate")
    throw Lacks("a handle, which could not be created");
  const int64_t m = product_argument(text, {"m="});
  const int64_t n = product_argument(text, {"n="});
  const int64_t k = product_argument(text, {"k="});
  // Its last size shows it, unless the matrix is square.
  const auto is_transposed = [&](const char* label, int64_t columns) {
    const std::string_view shape = after(text, label);
    return !shape.empty() &&
           integer_in(last_word(shape.substr(0, shape.find_first_of(")]")))) != columns;
  };
  const bool turns_a = is_transposed("a.shape=", k);
  const bool turns_b = is_transposed("b.shape=", n);
  const auto operation = [](bool turns) { return turns ? spec::CUBLAS_OP_T : spec::CUBLAS_OP_N; };
  Draft draft(0);
  draft.note("The text has no data type, so it is one product of floats.");
  const model::Value handle = draft.new_name("handle");
  draft.add(api::Fn::cublasCreate_v2, {handle});
  draft.add(api::Fn::cublasSgemm_v2, {handle, operation(turns_b), operation(turns_a), n, m, k, 1.0,
                                      draft.buffer("A", {}), turns_b ? k : n, draft.buffer("B", {}),
                                      turns_a ? m : k, 0.0, draft.buffer("C", {}), n});
  return context.conclude(draft, blas_status(status));
}

template <auto Make>
void read_product(Match& match, Findings& findings) {
  findings.state(match, fact::kMessage, message::kFailedLaunch);
  // The next line can start with a time, which is no part of the last number.
  std::string shown(match.after.substr(0, kLongestProduct));
  for (size_t at = 1; at < shown.size(); ++at) {
    if (shown[at] == '\n' && is_digit(shown[at - 1]))
      shown[at] = is_digit(shown[at + 1]) ? ';' : ' ';
  }
  findings.add_problem(match, "cuBLAS's arguments", std::bind_front(Make, without_spaces(shown)));
}

}  // namespace

const Format kCublas = {
    {.pattern = "cublasLtMatmul with", .read = read_product<lt_recording>},
    {.pattern = "Blas <w> launch failed", .read = read_product<gemm_recording>},
    {"On entry to*parameter number <n> had an illegal value", fact::kMessage,
     message::kIllegalValue},
    {"must be non-negative and less than", fact::kMessage, message::kTooLarge, "argument"},
};

}  // namespace cudnnspy::importer
