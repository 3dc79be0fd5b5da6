// The connectionist temporal classification loss.
#pragma once

#include "tools/ops/node.hpp"

namespace cudnnspy::ops {

struct Ctc : Node {
  // PyTorch's condition for using cuDNN's.
  static constexpr int64_t kLongestLabel = 255;

  static bool matches(const Node& node) { return node.takes({spec::ctcLossDesc}); }

  explicit Ctc(const Node& node) : Node(node) {
    algorithm = field({spec::algo});
    const std::string type = field({spec::compType}).text();
    if (!is_among(type, {spec::CUDNN_DATA_FLOAT, spec::CUDNN_DATA_DOUBLE})) refused_type = type;
    required = {spec::probsDesc, spec::costs};
  }

  // The lengths are on the host or in a buffer. Without them, the descriptor's bound stands in.
  [[nodiscard]] int64_t longest_label() const {
    Numbers lengths =
        argument(takes({spec::labelLengths}) ? spec::labelLengths : spec::hostLabelLengths)
            .integers();
    if (const auto* buffer = buffer_named(*recording_, argument(spec::labelLengths).text()))
      lengths = buffer->contents.integers();
    return lengths.empty() ? field({spec::maxLabelLength}).integer().value_or(0)
                           : std::ranges::max(lengths);
  }
};

}  // namespace cudnnspy::ops
