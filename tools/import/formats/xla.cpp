// XLA's custom calls for convolutions, as JAX and TensorFlow print them, with the engines tried.

#include "core/model/text.hpp"
#include "tools/import/graph.hpp"

namespace cudnnspy::importer {
namespace {

using XlaPass = ops::Convolution::Pass;

constexpr size_t kLongestInstruction = 1500;
constexpr size_t kLongestAttempts = 16 << 10;

using XlaType = std::pair<std::string_view, const char*>;
constexpr XlaType kXlaTypes[] = {
    {"bf16", spec::CUDNN_DATA_BFLOAT16},     {"f16", spec::CUDNN_DATA_HALF},
    {"f32", spec::CUDNN_DATA_FLOAT},         {"f64", spec::CUDNN_DATA_DOUBLE},
    {"s8", spec::CUDNN_DATA_INT8},           {"s32", spec::CUDNN_DATA_INT32},
    {"f8e4m3fn", spec::CUDNN_DATA_FP8_E4M3}, {"f8e5m2", spec::CUDNN_DATA_FP8_E5M2}};

Numbers numbers_in(std::string_view list) { return integers_in("[" + std::string(list) + "]"); }

// Takes the next shape, such as f32[6,40,48,20]{3,2,1,0}, off the text.
std::string_view take_shape(std::string_view& text) {
  const size_t open = text.find('[');
  if (open == kNowhere) throw Lacks("the shapes of its operands");
  text.remove_prefix(open - last_word(text.substr(0, open)).size());
  const size_t end = text.find(after(text, "]").starts_with('{') ? '}' : ']');
  const std::string_view shape = text.substr(0, end);
  text.remove_prefix(shape.size());
  return shape;
}

// The labels name the shape's axes, and cuDNN has the first two in this order.
ShownTensor tensor_of(std::string_view shape, std::string_view labels, std::string order) {
  const Numbers dims = numbers_in(before(after(shape, "["), "]"));
  ops::Order nearest_first = ops::contiguous_order(dims.size());
  if (contains(shape, "{")) {
    const Numbers layout = numbers_in(before(after(shape, "{"), ":"));
    const ops::Order given(layout.begin(), layout.end());
    if (!std::ranges::is_permutation(given, nearest_first)) throw Lacks("a layout");
    nearest_first = given;
  }
  const auto* type = first_with(kXlaTypes, &XlaType::first, before(shape, "["));
  order += std::string_view("012").substr(0, labels.size() - 2);
  const auto strides = ops::packed_strides(dims, nearest_first);
  if (type == nullptr || !strides) throw Lacks("a type and a size that cuDNN has");
  if (labels.size() != dims.size() || !std::ranges::is_permutation(labels, order))
    throw Lacks("dim_labels that fit its shapes");
  ShownTensor tensor{type->second};
  for (const char label : order) {
    tensor.dims.push_back(dims[labels.find(label)]);
    tensor.strides.push_back((*strides)[labels.find(label)]);
  }
  return tensor;
}

// Of "stride=2x2", or of one side of "pad=1_2x1_2".
Numbers window_field(std::string_view window, const char* key, size_t axes, int64_t usual,
                     bool is_high = false) {
  if (!contains(window, key)) return Numbers(axes, usual);
  Numbers numbers;
  for (const std::string_view both : parts_of(run_of(after(window, key), "0123456789x_-"), "x")) {
    const Numbers one = numbers_in(is_high ? after(both, "_") : before(both, "_"));
    numbers.insert(numbers.end(), one.begin(), one.end());
  }
  if (numbers.size() != axes) throw Lacks("a whole window");
  return numbers;
}

// Each is like "engine eng28{k2=3,k3=0}: UNKNOWN: <unknown cudnn status: 5003>".
std::optional<model::EngineChoice> read_attempts(std::string_view text,
                                                 std::vector<model::Attempt>& attempts) {
  constexpr std::string_view kStart = "engineeng";
  std::optional<model::EngineChoice> first;
  while (contains(text, kStart)) {
    text = after(text, kStart);
    std::string_view rest = before(text, kStart);
    std::vector<Match::Capture> numbers;
    if (!take_pattern("<n>{", rest, &numbers)) continue;
    const auto last = [&](size_t back) {
      return integer_in(numbers[numbers.size() - back].value).value_or(0);
    };
    model::EngineChoice choice{{last(1)}};
    while (take_pattern("k<n>=<n>", rest, &numbers) && last(2) < INT32_MAX) {
      choice.knobs.push_back({static_cast<int32_t>(last(2)), last(1)});
      take_pattern(",", rest);
    }
    std::string status = status_in(before(rest, "in"));
    if (take_pattern("*cudnnstatus:<n>", rest, &numbers) && last(1) < INT32_MAX) {
      status = status_in(api::status_name(static_cast<int32_t>(last(1)), version_of(0)));
    }
    if (status.empty()) continue;
    attempts.push_back(
        {model::engine_text(engine_of(choice, version_of(0))), "cudnnBackendExecute", status});
    if (!first) first = choice;
  }
  return first;
}

// Both texts are without white space. Labels and window are the forward pass's, whatever the call.
model::Recording xla_recording(std::string_view text, const std::string& target,
                               std::string_view tried, const Context& context, std::string status) {
  const size_t call = text.rfind("custom-call(");
  const size_t result = text.substr(0, call).rfind('(');
  if (call == kNowhere || result == kNowhere) throw Lacks("the start of the instruction");
  std::string_view shapes = text.substr(result, call - result);
  const std::string_view made = take_shape(shapes);
  text.remove_prefix(call);
  shapes = before(text, "window=");
  const std::string_view first = take_shape(shapes);
  const std::string_view second = take_shape(shapes);
  const XlaPass pass = target == "BackwardInput"    ? XlaPass::kBackwardData
                       : target == "BackwardFilter" ? XlaPass::kBackwardFilter
                                                    : XlaPass::kForward;
  const std::string_view labels = before(after(text, "dim_labels="), ",");
  Convolution shown;
  shown.input = tensor_of(pass == XlaPass::kBackwardData ? made : first, before(labels, "_"), "bf");
  const std::string_view gradient = pass == XlaPass::kBackwardData ? first : second;
  shown.output = tensor_of(pass == XlaPass::kForward ? made : gradient, after(labels, ">"), "bf");
  shown.weight = tensor_of(pass == XlaPass::kBackwardFilter ? made : second,
                           before(after(labels, "_"), "-"), "oi");
  const size_t axes = shown.input.dims.size() - 2;
  if (axes == 0 || shown.output.dims.size() != axes + 2 || shown.weight.dims.size() != axes + 2)
    throw Lacks("shapes of one rank");
  const std::string_view field = before(after(text, "window={"), "}");
  shown.before = window_field(field, "pad=", axes, 0);
  shown.after = window_field(field, "pad=", axes, 0, true);
  shown.stride = window_field(field, "stride=", axes, 1);
  shown.dilation = window_field(field, "rhs_dilate=", axes, 1);
  const bool is_flipped = window_field(field, "rhs_reversal=", axes, 0).front() != 0;
  if (is_flipped) shown.mode = spec::CUDNN_CONVOLUTION;
  if (axes == 1) {  // cuDNN needs two, and XLA puts the new one first.
    for (ShownTensor* tensor : {&shown.input, &shown.output, &shown.weight}) {
      tensor->strides.insert(tensor->strides.begin() + 2, tensor->strides[0]);
      tensor->dims.insert(tensor->dims.begin() + 2, 1);
    }
    for (Numbers* list : {&shown.before, &shown.after}) list->insert(list->begin(), 0);
    for (Numbers* list : {&shown.stride, &shown.dilation}) list->insert(list->begin(), 1);
  }
  shown.compute_type = shown.input.type == spec::CUDNN_DATA_DOUBLE ? spec::CUDNN_DATA_DOUBLE
                       : shown.input.type == spec::CUDNN_DATA_INT8 ? spec::CUDNN_DATA_INT32
                                                                   : spec::CUDNN_DATA_FLOAT;
  Draft draft(0);
  if (target != "Forward" && pass == XlaPass::kForward)
    draft.note("What XLA fuses with the convolution is left out.");
  draft.note("The text has no addresses, so the buffers are aligned.");
  std::vector<model::Attempt> attempts;
  const auto engine = read_attempts(tried, attempts);
  if (engine && context.choice.status.empty()) status = attempts.front().status;
  if (!status.starts_with("CUDNN_")) status.clear();

  // Only the legacy API can run it with no engine named.
  if (!engine && shown.before == shown.after && !is_flipped) {
    shown.channels_last = shown.weight.strides[1] == 1 && shown.weight.strides.back() != 1;
    shown.groups = integer_in(run_of(after(text, "feature_group_count="), kDigits)).value_or(1);
    draft.note("The text names no engine, so the call is the legacy API's, with algorithm 1.");
    append_convolution(draft, api::function(ops::Convolution::kRoles[pass].function), shown);
    return context.conclude(draft, status);
  }
  Graph graph(draft);
  graph.add_convolution(pass,
                        {graph.add_tensor(shown.input), graph.add_tensor(shown.weight),
                         graph.add_tensor(shown.output)},
                        shown);
  model::Recording recording = graph.conclude(context, status, engine);
  recording.failure.attempts = std::move(attempts);
  return recording;
}

void read_custom_call(Match& match, Findings& findings) {
  if (!findings.wants_problem(match)) return;
  const std::string text = without_spaces(match.lead(kLongestInstruction));
  // XLA also prints those that are only slow.
  const size_t call = text.rfind("custom-call(");
  const size_t alarm = text.rfind("Tryingalgorithm");
  if (alarm < call && text.find("custom-call(", alarm) == call) return;
  const std::string rest = without_spaces(match.after.substr(0, kLongestAttempts));
  // The next error is another convolution's.
  const std::string tried(before(rest, "Failedtodeterminebest"));
  findings.add_problem(match, "XLA's convolution",
                       std::bind_front(xla_recording, text, match.captures[0].value, tried));
}

}  // namespace

const Format kXla = {{.pattern = "cudnn$conv<w>", .read = read_custom_call}};

}  // namespace cudnnspy::importer
