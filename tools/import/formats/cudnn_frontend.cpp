// cudnn-frontend's messages, and the JSON that it prints of a graph.

#include "tools/import/graph.hpp"
#include "tools/read/parse_json.hpp"

namespace cudnnspy::importer {
namespace {

using model::kDescriptorType;

constexpr size_t kLongestGraph = 256 << 10;
constexpr size_t kMostNodes = 256;

struct NodeKind {
  const char* tags;
  const char* descriptor;
  const char* prefix;  // Of its attributes.
  const char* ports;   // Each with the rest of its attribute's name.
};

constexpr NodeKind kNodeKinds[] = {
    {"SDPA SDPA_FWD", spec::CUDNN_BACKEND_OPERATION_SDPA_FWD_DESCRIPTOR, "SDPA_FWD_",
     "Q=QDESC K=KDESC V=VDESC O=ODESC Stats=STATSDESC Attn_scale=SCALEDESC SEQ_LEN_Q=SEQ_LEN_QDESC "
     "SEQ_LEN_KV=SEQ_LEN_KVDESC Page_table_K=PAGE_TABLE_KDESC Page_table_V=PAGE_TABLE_VDESC"},
    {"SDPA_BWD", spec::CUDNN_BACKEND_OPERATION_SDPA_BWD_DESCRIPTOR, "SDPA_BWD_",
     "Q=QDESC K=KDESC V=VDESC O=ODESC Stats=STATSDESC Attn_scale=SCALEDESC SEQ_LEN_Q=SEQ_LEN_QDESC "
     "SEQ_LEN_KV=SEQ_LEN_KVDESC dO=DODDESC dQ=DQDESC dK=DKDESC dV=DVDESC"},
    {"MATMUL", spec::CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR, "MATMUL_",
     "A=ADESC B=BDESC C=CDESC"},
    {"REDUCTION", spec::CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR, "REDUCTION_",
     "X=XDESC Y=YDESC"},
    {"POINTWISE", spec::CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR, "POINTWISE_",
     "IN_0=XDESC IN_1=BDESC IN_2=TDESC OUT_0=YDESC"},
    {"LAYER_NORM RMS_NORM INSTANCE_NORM", spec::CUDNN_BACKEND_OPERATION_NORM_FORWARD_DESCRIPTOR,
     "NORM_FWD_",
     "X=XDESC SCALE=SCALE_DESC BIAS=BIAS_DESC EPSILON=EPSILON_DESC Y=YDESC MEAN=MEAN_DESC "
     "INV_VARIANCE=INV_VARIANCE_DESC"},
};
constexpr const char* kBackwardPorts = "IN_0=DYDESC IN_1=XDESC OUT_0=DXDESC";

// In the order of the passes: the tag, and the ports of the input, the filter and the output.
constexpr const char* kConvolutionNodes[][4] = {{"CONV_FPROP", "X", "W", "Y"},
                                                {"CONV_DGRAD", "DX", "W", "DY"},
                                                {"CONV_WGRAD", "X", "DW", "DY"}};

bool is_true(const Value& flag) { return flag.get<bool>() != nullptr && *flag.get<bool>(); }

// Only a name that the spec has can reach the file.
std::string enumerator_of(api::EnumId type, const std::string& name, const char* what) {
  if (api::enumeration(type).find(name) == nullptr) throw Lacks(what);
  return name;
}

class FrontendGraph {
 public:
  explicit FrontendGraph(const Value& root) : root_(root) {}

  model::Recording recording(const Context& context, const std::string& status) {
    const Value::List& nodes = member_of(root_, "nodes").list();
    if (nodes.empty() || nodes.size() > kMostNodes) throw Lacks("a list of at most 256 nodes");
    for (const Value& node : nodes) add_node(node);
    return graph_.conclude(context, status);
  }

 private:
  // Null is the graph's default.
  std::string data_type(const Value& own, const char* usual) const {
    const Value& type = own.text().empty() ? member_of(member_of(root_, "context"), usual) : own;
    return enumerator_of(api::EnumId::cudnnDataType_t, "CUDNN_DATA_" + type.text(), "a data type");
  }

  // A port has a tensor's name or number. Before 1.5, it is a pair with the tensor itself.
  const Value& tensor_at(const Value& node, std::string_view port) const {
    for (const char* side : {"inputs", "outputs"}) {
      for (const Value& pair : member_of(node, side).list()) {
        if (pair.first().text() == port) return pair.list().back();
      }
      const Value& key = member_of(member_of(node, side), port);
      if (key.is_null()) continue;
      return member_of(member_of(root_, "tensors"),
                       key.integer() ? std::to_string(*key.integer()) : key.text());
    }
    return Value::null();
  }

  Value tensor(const Value& shown) {
    const std::string key = member_of(shown, "name").text() + ":" +
                            std::to_string(member_of(shown, "uid").integer().value_or(0));
    if (tensors_.contains(key)) return tensors_[key];
    const bool is_virtual = is_true(member_of(shown, "is_virtual"));
    const ShownTensor made{
        .type = data_type(member_of(shown, "data_type"),
                          is_virtual ? "intermediate_data_type" : "io_data_type"),
        .dims = member_of(shown, "dim").integers(),
        .strides = member_of(shown, "stride").integers(),
        .is_virtual = is_virtual,
        .by_value = is_true(member_of(shown, "is_pass_by_value"))};
    if (made.dims.empty() || made.strides.empty()) throw Lacks("the shape of a tensor");
    return tensors_[key] = graph_.add_tensor(made);
  }

  void add_node(const Value& node) {
    const std::string& tag = member_of(node, "tag").text();
    const auto numbers = [&](const char* key) { return member_of(node, key).integers(); };
    for (const auto& row : kConvolutionNodes) {
      if (tag != row[0]) continue;
      const auto at = [&](size_t port) { return tensor(tensor_at(node, row[port])); };
      const bool is_flipped = member_of(node, "math_mode").text() == "CONVOLUTION";
      return graph_.add_convolution(
          static_cast<ops::Convolution::Pass>(&row - kConvolutionNodes), {at(1), at(2), at(3)},
          {numbers("pre_padding"), numbers("post_padding"), numbers("stride"), numbers("dilation"),
           compute_type(node),
           is_flipped ? spec::CUDNN_CONVOLUTION : spec::CUDNN_CROSS_CORRELATION});
    }
    const auto* kind =
        first_if(kNodeKinds, [&](const NodeKind& each) { return is_listed(tag, each.tags); });
    if (kind == nullptr) throw Lacks("nodes that are all of kinds that can be imported");
    std::vector<std::pair<std::string, Value>> children;
    const bool is_backward = member_of(node, "mode").text().ends_with("_BWD");
    for (const std::string_view port : parts_of(is_backward ? kBackwardPorts : kind->ports, " ")) {
      const Value& shown = tensor_at(node, before(port, "="));
      if (!shown.is_null()) children.emplace_back(after(port, "="), tensor(shown));
    }
    if (tag.starts_with("SDPA")) {
      draft_.note(
          "Attention is one fused operation here, without its masks, bias and dropout. "
          "cudnn-frontend may have spelt it out in several.");
    } else if (!tag.ends_with("_NORM")) {
      children.emplace_back(tag == "POINTWISE" ? "PW_DESCRIPTOR" : "DESC", settings(node, tag));
    }
    auto operation = graph_.describe(kind->descriptor, "operation");
    for (const auto& [attribute, child] : children) {
      operation.set(("CUDNN_ATTR_OPERATION_" + (kind->prefix + attribute)).c_str(), kDescriptorType,
                    {child});
    }
    if (tag.ends_with("_NORM")) {
      operation.set(spec::CUDNN_ATTR_OPERATION_NORM_FWD_MODE, spec::CUDNN_TYPE_NORM_MODE,
                    {"CUDNN_" + tag});
      operation.set(
          spec::CUDNN_ATTR_OPERATION_NORM_FWD_PHASE, spec::CUDNN_TYPE_NORM_FWD_PHASE,
          {member_of(node, "forward_phase").text() == "INFERENCE" ? spec::CUDNN_NORM_FWD_INFERENCE
                                                                  : spec::CUDNN_NORM_FWD_TRAINING});
    }
    graph_.add_operation(operation);
  }

  // Before 1.5 it was not printed, and float is the usual one.
  Value compute_type(const Value& node) {
    if (root_.member("context") != nullptr)
      return data_type(member_of(node, "compute_data_type"), "compute_data_type");
    draft_.note("The text has no compute type, so it is float.");
    return spec::CUDNN_DATA_FLOAT;
  }

  Value settings(const Value& node, const std::string& tag) {
    const std::string& mode = member_of(node, "mode").text();
    auto made = graph_.describe(("CUDNN_BACKEND_" + tag + "_DESCRIPTOR").c_str(), "settings");
    made.set(("CUDNN_ATTR_" + tag + (tag == "POINTWISE" ? "_MATH_PREC" : "_COMP_TYPE")).c_str(),
             spec::CUDNN_TYPE_DATA_TYPE, {compute_type(node)});
    if (tag == "REDUCTION") {
      made.set(spec::CUDNN_ATTR_REDUCTION_OPERATOR, spec::CUDNN_TYPE_REDUCTION_OPERATOR_TYPE,
               {enumerator_of(api::EnumId::cudnnReduceTensorOp_t, "CUDNN_REDUCE_TENSOR_" + mode,
                              "a mode")});
    } else if (tag == "POINTWISE") {
      made.set(
          spec::CUDNN_ATTR_POINTWISE_MODE, spec::CUDNN_TYPE_POINTWISE_MODE,
          {enumerator_of(api::EnumId::cudnnPointwiseMode_t, "CUDNN_POINTWISE_" + mode, "a mode")});
      if (const auto axis = member_of(node, "axis").integer())
        made.set(spec::CUDNN_ATTR_POINTWISE_AXIS, spec::CUDNN_TYPE_INT64, {*axis});
      for (const auto& [key, attribute] :
           {std::pair("relu_lower_clip", spec::CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP),
            {"relu_upper_clip", spec::CUDNN_ATTR_POINTWISE_RELU_UPPER_CLIP},
            {"relu_lower_clip_slope", spec::CUDNN_ATTR_POINTWISE_RELU_LOWER_CLIP_SLOPE}}) {
        if (const auto number = member_of(node, key).real())
          made.set(attribute, spec::CUDNN_TYPE_DOUBLE, {*number});
      }
    }
    return made.finalize();
  }

  const Value& root_;
  Draft draft_{0};
  Graph graph_{draft_};
  std::map<std::string, Value> tensors_;
};

// The text starts inside the object, just after its first quote.
Value graph_json(std::string_view text) {
  int depth = 1;
  bool is_in_string = true;
  for (size_t at = 0; at < text.size(); ++at) {
    is_in_string ^= text[at] == '"';
    if (!is_in_string) depth += text[at] == '{' ? 1 : text[at] == '}' ? -1 : 0;
    if (depth > 0) continue;
    try {
      return read::parse_json("{\"" + std::string(text.substr(0, at + 1)));
    } catch (const read::BadInput&) {
      break;
    }
  }
  throw Lacks("whole JSON");
}

void read_graph(Match& match, Findings& findings) {
  if (!findings.wants_problem(match) || !without_spaces(match.lead(40)).ends_with("{\"")) return;
  const std::string text = without_spaces(match.text.substr(0, kLongestGraph));
  findings.add_problem(match, "cudnn-frontend's graph",
                       [text](const Context& context, const std::string& status) {
                         return FrontendGraph(graph_json(text)).recording(context, status);
                       });
}

}  // namespace

const Format kCudnnFrontend = {
    {.pattern = "context\": { \"compute_data_type\"", .read = read_graph},
    {.pattern = "nodes\": [ {*\"inputs\": [ [ \"", .read = read_graph},
    {"cudnn_backend_version\": \"<loaded-cudnn>"},
    {"smVersion\": <gpu>"},
    {"HEURISTIC_QUERY_FAILED", fact::kMessage, message::kNoPlan},
    {"GRAPH_EXECUTION_PLAN_CREATION_FAILED", fact::kMessage, message::kNoPlan},
    {"No valid engine configs", fact::kMessage, message::kNoPlan},
    {"No execution plans support the graph", fact::kMessage, message::kNoPlan},
    {"No execution plans built successfully", fact::kMessage, message::kNoPlan},
    {"No valid execution plans built", fact::kMessage, message::kNoPlan},
    {"GRAPH_NOT_SUPPORTED", fact::kMessage, message::kRefusedGraph},
    {"cudnnGraphNotSupportedError", fact::kMessage, message::kRefusedGraph},
    {"GRAPH_EXECUTION_FAILED", fact::kMessage, message::kFailedLaunch},
    {"CUDNN_BACKEND_API_FAILED", fact::kMessage, message::kFailedLaunch},
    {"mha_graph*is_good() to be true", fact::kMessage, message::kFailedLaunch},
    {"cudnnFinalize failed", fact::kCall, "cudnnBackendFinalize"},
    {"cudnnFinalize Descriptor Failed", fact::kCall, "cudnnBackendFinalize"},
    {"execute(handle, plan*failed with message", fact::kCall, "cudnnBackendExecute"},
};

}  // namespace cudnnspy::importer
