// The BatchDescriptor that TensorFlow prints when cuDNN refuses a tensor.

#include "tools/import/format.hpp"
#include "tools/ops/layout.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kLongestDescriptor = 300;

model::Recording tensorflow_recording(ops::Numbers dims, std::string_view text,
                                      const Context& context, const std::string& status) {
  std::vector<Match::Capture> sizes;
  // Before TensorFlow 0.9, a tensor had just these two.
  if (!take_pattern(" height: <n> width: <n>", text, &sizes) && take_pattern(" spatial:", text)) {
    while (take_pattern(" <n>", text, &sizes)) {
    }
  }
  for (const auto& [name, size] : sizes) dims.push_back(integer_in(size).value_or(0));
  const bool is_last = take_pattern(" value_min*layout: BatchYXDepth }", text);
  if (!is_last && !take_pattern(" value_min*layout: BatchDepthYX }", text))
    throw Lacks("a layout that is NCHW or NHWC");
  const auto strides = ops::packed_strides(
      dims, (is_last ? ops::channels_last_order : ops::contiguous_order)(dims.size()));
  if (!strides) throw Lacks("a size that cuDNN could be given");
  Draft draft(0);
  draft.note("The text has no data type, so it is float.");
  const model::Value tensor = draft.new_name("tensor");
  draft.add(api::Fn::cudnnCreateTensorDescriptor, {tensor});
  draft.add(api::Fn::cudnnSetTensorNdDescriptor,
            {tensor, spec::CUDNN_DATA_FLOAT, uint64_t{dims.size()},
             model::Value::List(dims.begin(), dims.end()),
             model::Value::List(strides->begin(), strides->end())});
  return context.conclude(draft, status.starts_with("CUDNN_") ? status : "");
}

void read_batch_descriptor(Match& match, Findings& findings) {
  // Its verbose log also has those that were taken.
  if (!contains_any(without_spaces(match.lead(kLongestDescriptor)), {"vs.0)", "couldnotconvert"}))
    return;
  findings.state(match, fact::kFramework, "TensorFlow");
  const ops::Numbers dims{match.number(0), match.number(1)};
  const std::string text(match.after.substr(0, kLongestDescriptor));
  findings.add_problem(match, "TensorFlow's descriptor",
                       std::bind_front(tensorflow_recording, dims, text));
}

}  // namespace

const Format kTensorflowDescriptor = {
    {.pattern = "count: <n> feature_map_count: <n>", .read = read_batch_descriptor}};

}  // namespace cudnnspy::importer
