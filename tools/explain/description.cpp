// Puts a problem in a model's terms.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/explain/explain.hpp"

namespace cudnnspy::explain {
namespace {

std::string typed_shape(const Tensor& tensor) {
  return type_text(tensor.data_type) + " " + dims_text(tensor.dims);
}

// Nothing if every element is the usual value.
std::string unusual_setting(const char* name, const ops::Fields& fields, int64_t usual) {
  const Numbers values = ops::integers(fields);
  const auto all_are = [&](int64_t value) {
    return std::ranges::count(values, value) == std::ssize(values);
  };
  if (all_are(usual)) return "";
  return fmt::format(", {} {}", name,
                     all_are(values[0]) ? std::to_string(values[0]) : dims_text(values));
}

std::string attention_words(const ops::Attention& attention, const ops::Problem& problem) {
  std::string text = attention.is_backward ? "attention's backward pass" : "attention";
  if (!attention.q) return text;
  const Numbers& q = attention.q->dims;
  text += fmt::format(" in {}: batch {}, {} heads of size {}", type_text(attention.q->data_type),
                      q[0], q[1], q[3]);
  if (attention.v && attention.v->dims[3] != q[3])
    text += fmt::format(" ({} for values)", attention.v->dims[3]);
  if (attention.k && attention.k->dims[1] != q[1])
    text += fmt::format(", {} key heads", attention.k->dims[1]);
  text += fmt::format(", query length {}", q[2]);
  if (attention.k)
    text += fmt::format(", {} {}", attention.is_paged ? "pages of" : "key length",
                        attention.k->dims[2]);

  bool has_lengths = false;
  bool has_other_mask = attention.has_block_mask;
  for (const ops::Operation& operation : problem.operations) {
    for (const ops::Steering& steering : operation->steering)
      has_lengths |= steering.kind != ops::Steering::kBandWidth;
    const auto* step = operation.as<ops::Pointwise>();
    has_other_mask |=
        step != nullptr && step->masks() && !attention.parts.contains(&step->source());
  }
  std::vector<std::string> masks;
  if (attention.is_causal) masks.emplace_back("a causal mask");
  if (attention.bias) masks.push_back("an added mask " + dims_text(attention.bias->dims));
  if (has_lengths) masks.emplace_back("a length for each sequence");
  if (has_other_mask && !has_lengths) masks.emplace_back("a custom mask");
  // Where the graph could not be followed, its masks are unknown.
  if (masks.empty() && attention.k && attention.form != ops::Attention::kLegacy)
    masks.emplace_back("no mask");
  if (attention.dropout > 0) masks.push_back(fmt::format("dropout {:.3g}", *attention.dropout));
  return masks.empty() ? text : fmt::format("{}, {}", text, fmt::join(masks, ", "));
}

std::string layer_words(std::string_view layer, const ops::Node& node) {
  const auto& all = node.source().tensors;
  if (all.empty()) return "";
  return fmt::format("{} of {}", layer, typed_shape(node.data.empty() ? all[0] : *node.data[0]));
}

std::string words_for(const ops::Node& node) {
  constexpr size_t kMostTensors = 4;
  std::vector<std::string> shapes;
  for (const Tensor& tensor : node.source().tensors) {
    if (!tensor.by_value && shapes.size() < kMostTensors)
      shapes.push_back(tensor.name + " " + typed_shape(tensor));
  }
  if (shapes.empty()) return "";
  return fmt::format("{}{}", node.is_legacy() ? "" : node.source().name + ": ",
                     fmt::join(shapes, ", "));
}

std::string words_for(const ops::Convolution& convolution) {
  if (!convolution.has_operands()) return words_for(static_cast<const ops::Node&>(convolution));
  constexpr const char* kPasses[] = {"convolution", "input gradient of a convolution",
                                     "weight gradient of a convolution"};
  const int64_t groups = convolution.groups();
  return fmt::format("{} of {} with weights {}{}{}{}{}", kPasses[convolution.pass],
                     typed_shape(*convolution.x), dims_text(convolution.w->dims),
                     unusual_setting("stride", convolution.window.stride, 1),
                     unusual_setting("padding", convolution.window.before, 0),
                     unusual_setting("dilation", convolution.dilation, 1),
                     groups != 1 ? fmt::format(", {} groups", groups) : "");
}

std::string words_for(const ops::Matmul& product) {
  if (!product.has_operands()) return words_for(static_cast<const ops::Node&>(product));
  return fmt::format("matrix product of {} and {}", typed_shape(*product.a),
                     dims_text(product.b->dims));
}

std::string words_for(const ops::Norm& norm) {
  const std::string layer = std::string(norm.dy != nullptr ? "gradient of a " : "") +
                            (norm.is_batch_norm() ? "batch norm" : "normalisation");
  return layer_words(layer, norm);
}

std::string words_for(const ops::Rnn& rnn) {
  return layer_words("recurrent layer (RNN, LSTM or GRU)", rnn);
}
std::string words_for(const ops::Pooling& pooling) { return layer_words("pooling", pooling); }
std::string words_for(const ops::Ctc& loss) { return layer_words("CTC loss", loss); }
std::string words_for(const ops::Sampler& sampler) { return layer_words("grid sampling", sampler); }

}  // namespace

std::string describe(const ops::Problem& problem) {
  if (problem.attention) return attention_words(*problem.attention, problem);
  if (problem.operations.empty()) return "";
  // A graph is known by what its pointwise steps are fused to.
  const auto main =
      std::ranges::min_element(problem.operations, {}, [](const ops::Operation& each) {
        return each.as<ops::Pointwise>() != nullptr || each.as<ops::Reshape>() != nullptr;
      });
  std::string text = std::visit([](const auto& typed) { return words_for(typed); }, main->typed());
  const size_t others = problem.operations.size() - 1;
  if (others == 0 || text.empty()) return text;
  return fmt::format("{}, fused with {} more step{}", text, others, others == 1 ? "" : "s");
}

}  // namespace cudnnspy::explain
