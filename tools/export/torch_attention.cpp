// Attention: as one backend operation, spelled out as a graph of products, or on the legacy API.

#include <cmath>

#include "tools/export/source_text.hpp"
#include "tools/export/torch_script.hpp"

namespace cudnnspy::exporter {
namespace {

using model::Tensor;
using ops::Attention;

void note_form(TorchScript& script, const Attention& attention) {
  script.note_if(attention.is_paged, "the page tables");
  script.note_if(attention.has_block_mask, "the block mask");
  script.note_if(attention.has_sink, "the sink token");
  script.note_if(attention.form == Attention::kSpeltOut,
                 "the graph's exact operations: PyTorch builds its own from these settings");
  script.note_if(
      attention.form == Attention::kLegacy,
      "the API, which PyTorch never calls, with its projections, windows and dropout: this is the "
      "attention within it, at its largest sizes");
}

void note_sequences(TorchScript& script) {
  for (const model::Call& call : script.recording.calls) {
    script.note_if(call.attribute_name().text() == spec::CUDNN_ATTR_TENSOR_RAGGED_OFFSET_DESC,
                   "the ragged layout: every sequence has the full room");
  }
  for (const ops::Operation& operation : script.problem.operations) {
    for (const ops::Steering& steering : operation->steering) {
      script.note_if(steering.kind != ops::Steering::kBandWidth,
                     "the sequences' lengths: each has the longest");
    }
  }
}

}  // namespace

bool add_attention(TorchScript& script) {
  const auto& found = script.problem.attention;
  if (!found || !found->q || !found->k || !found->v) return false;
  const Attention& attention = *found;
  script.carried = attention.parts;
  note_form(script, attention);
  const bool trains = attention.keeps_statistics || attention.output_gradient;
  script.add_tensor("q", *attention.q, trains);
  script.add_tensor("k", *attention.k, trains);
  script.add_tensor("v", *attention.v, trains);
  std::vector<std::string> arguments{"q", "k", "v"};
  if (attention.bias) {
    Tensor bias = *attention.bias;
    bias.data_type = attention.q->data_type;
    script.add_tensor("bias", bias);
    arguments.emplace_back("attn_mask=bias");
  }
  if (attention.dropout > 0 && attention.dropout <= 1) {
    arguments.push_back("dropout_p=" + real_digits(static_cast<float>(*attention.dropout)));
  }
  if (attention.is_causal && !attention.bias) arguments.emplace_back("is_causal=True");
  script.note_if(attention.is_causal && attention.bias,
                 "the causal mask: PyTorch takes either that or a bias");
  const auto scale =
      attention.scale_tensor != nullptr ? script.scalar(attention.scale_tensor) : attention.scale;
  if (scale && std::isfinite(*scale)) {
    arguments.push_back("scale=" + real_digits(*scale));
  } else {
    script.note("the scale, which the file does not hold");
  }
  if (attention.q->dims[1] != attention.k->dims[1]) arguments.emplace_back("enable_gqa=True");
  script.add("with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.CUDNN_ATTENTION):");
  script.body += wrapped_list("    result = torch.nn.functional.scaled_dot_product_attention(",
                              arguments, ")\n", 8);
  if (attention.output_gradient) {
    script.add_tensor("do", *attention.output_gradient);
    script.add("gradients = torch.autograd.grad(result, (q, k, v), do)");
    if (script.recording.failure.kind == model::FailureKind::kNan) {
      script.add("result = torch.cat([gradient.flatten() for gradient in gradients])");
    }
  }
  script.note_if(attention.q->data_type != "CUDNN_DATA_HALF" &&
                     attention.q->data_type != "CUDNN_DATA_BFLOAT16",
                 "a type that PyTorch gives to cuDNN's attention: it takes only 16-bit ones");
  note_sequences(script);
  return true;
}

}  // namespace cudnnspy::exporter
