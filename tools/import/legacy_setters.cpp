// The setters that give a new legacy descriptor the contents that the log shows.

#include "tools/import/draft.hpp"

namespace cudnnspy::importer {
namespace {

// cuDNN's size depends on the GPU, and it accepts more.
constexpr int64_t kDropoutStateBytes = 32 << 20;

// Parameters that a descriptor shows under another name.
constexpr std::pair<std::string_view, std::string_view> kShownAs[] = {
    {"auxFlags", "paddingMode"},
    {"cellMode", "mode"},
    {"computeType", "dataType"},
    {"dirMode", "bidirectional"},
    {"direction", "bidirectional"},
    {"filterDimA", "dimA"},
    {"filterStrideA", "strideA"},
    {"mathType", "mathMode"},
    {"mType", "mathMode"},
    {"mType", "math_mode"},
    {"nbDims", "outputTensorNbDims"},
    {"opTensorCompType", "compType"},
    {"opTensorNanOpt", "nanOpt"},
    {"opTensorOp", "op"},
    {"paddingMode", "auxFlags"},
    {"recProjSize", "projSize"},
    {"reduceTensorCompType", "compType"},
    {"reduceTensorIndices", "indices"},
    {"reduceTensorIndicesType", "indicesType"},
    {"reduceTensorNanOpt", "nanOpt"},
    {"reduceTensorOp", "op"},
};

class Setters {
 public:
  Setters(Draft& draft, const Record& record, const Field& shown, const model::Value& name)
      : draft_(draft), record_(record), shown_(shown), name_(name) {}

  void append() {
    const std::string type = shown_.type;
    if (type == "cudnnTensorDescriptor_t") return tensor();
    if (type == "cudnnFilterDescriptor_t") return filter();
    if (type == "cudnnConvolutionDescriptor_t") return convolution();
    if (type == "cudnnPoolingDescriptor_t") return pooling();
    if (type == "cudnnActivationDescriptor_t") return add(Fn::cudnnSetActivationDescriptor);
    if (type == "cudnnLRNDescriptor_t") return add(Fn::cudnnSetLRNDescriptor);
    if (type == "cudnnOpTensorDescriptor_t") return add(Fn::cudnnSetOpTensorDescriptor);
    if (type == "cudnnReduceTensorDescriptor_t") return add(Fn::cudnnSetReduceTensorDescriptor);
    if (type == "cudnnCTCLossDescriptor_t") return ctc();
    if (type == "cudnnDropoutDescriptor_t") return dropout();
    if (type == "cudnnRNNDescriptor_t") return rnn();
    if (type == "cudnnRNNDataDescriptor_t") return rnn_data();
    if (type == "cudnnSpatialTransformerDescriptor_t") return spatial_transformer();
    if (type == "cudnnTensorTransformDescriptor_t") return transform();
    throw Lacks("a way to rebuild " + shown_.name);
  }

 private:
  [[nodiscard]] const Field* find(std::string_view parameter) const {
    const Field* field = shown_.member(parameter);
    for (const auto& [name, other] : kShownAs) {
      if (field == nullptr && name == parameter) field = shown_.member(other);
    }
    return field;
  }

  [[nodiscard]] std::optional<int64_t> number(std::string_view name) const {
    const Field* field = find(name);
    return field != nullptr ? integer_in(field->value) : std::nullopt;
  }

  [[nodiscard]] std::vector<int64_t> numbers(std::string_view name, size_t least) const {
    std::vector<int64_t> list = integers_in(shown_[name]);
    if (list.size() < least) throw Lacks("the " + std::string(name) + " of " + shown_.name);
    return list;
  }

  // In front, so that it hides a member of that name.
  void put(const char* name, std::string value, std::string_view type = "int") {
    shown_.members.insert(shown_.members.begin(), {name, std::string(type), std::move(value)});
  }
  void put(const char* name, int64_t value) { put(name, std::to_string(value)); }

  void add(Fn id) {
    const api::Function& function = api::function(id);
    Field arguments;
    for (const api::Parameter& parameter : function.parameters) {
      if (parameter.role == api::Role::kSets) continue;
      const bool is_handle = parameter.type.is(api::ObjectId::cudnnHandle_t);
      const Field* field = is_handle ? record_.arguments.member("handle") : find(parameter.name);
      if (is_handle && (field == nullptr || field->value == "NULL_PTR")) continue;
      if (field == nullptr)
        throw Lacks("the " + std::string(parameter.name) + " of " + shown_.name);
      arguments.members.emplace_back(*field).name = parameter.name;
    }
    append_legacy_call(draft_, function, record_, arguments, name_);
  }

  // A descriptor counts the channels of a vector type in vectors, and its setter one by one.
  bool spread_channels() {
    const std::string_view type = shown_["dataType"];
    const int64_t lanes = contains(type, "INT8x32") ? 32 : contains(type, "INT8x4") ? 4 : 1;
    if (lanes == 1) return false;
    std::vector<int64_t> dims = numbers("dimA", 2);
    dims[1] *= lanes;
    put("dimA", list_text(dims));
    return true;
  }

  void tensor() {
    if (number("nbDims") == 0) return;
    if (!spread_channels()) return add(Fn::cudnnSetTensorNdDescriptor);
    const bool channels_last = numbers("strideA", 2)[1] == 1 && numbers("strideA", 2).back() != 1;
    put("format", channels_last ? spec::CUDNN_TENSOR_NHWC : spec::CUDNN_TENSOR_NCHW_VECT_C);
    add(Fn::cudnnSetTensorNdDescriptorEx);
  }

  void filter() {
    if (number("nbDims") == 0) return;
    spread_channels();
    add(Fn::cudnnSetFilterNdDescriptor);
  }

  void convolution() {
    if (number("arrayLength") != 0) add(Fn::cudnnSetConvolutionNdDescriptor);
    if (number("groupCount") != 1) add(Fn::cudnnSetConvolutionGroupCount);
    if (number("mathType") != 0) add(Fn::cudnnSetConvolutionMathType);
    if (number("reorderType").value_or(0) != 0) add(Fn::cudnnSetConvolutionReorderType);
  }

  void pooling() {
    if (number("nbDims") != 0) add(Fn::cudnnSetPoolingNdDescriptor);
  }

  void ctc() {
    if (const Field* longest = record_.arguments.member("maxLabelLength");
        longest != nullptr && !record_.arguments["labelLengths"].starts_with('[')) {
      put("maxLabelLength", longest->value);
      return add(Fn::cudnnSetCTCLossDescriptor_v8);
    }
    add(find("normMode") != nullptr ? Fn::cudnnSetCTCLossDescriptorEx
                                    : Fn::cudnnSetCTCLossDescriptor);
  }

  void dropout() {
    const bool has_states = number("nstates") != 0;
    const auto rate = real_in(shown_["dropout"]);
    if (!has_states && number("seed") == 0 && rate && rate->real() == 0.0) return;
    if (has_states) draft_.note("The log does not show the dropout states, so they are made anew.");
    put("states", has_states ? "" : "NULL_PTR", kOnDevice);
    put("stateSizeInBytes", has_states ? kDropoutStateBytes : 0);
    add(Fn::cudnnSetDropoutDescriptor);
  }

  void rnn() {
    if (number("numLayers") == 0) return;
    // Only the newer setter is told the size of the input.
    if (number("inputSize") > 0) {
      add(Fn::cudnnSetRNNDescriptor_v8);
      if (number("clipMode").value_or(0) != 0) add(Fn::cudnnRNNSetClip_v8);
      return;
    }
    if (find("plan") != nullptr && !find("plan")->is_null()) {
      draft_.note("The log does not show the RNN's persistent plan, so it has none here.");
    }
    add(Fn::cudnnSetRNNDescriptor_v6);
    if (number("mType").value_or(0) != 0) add(Fn::cudnnSetRNNMatrixMathType);
    if (find("biasMode") != nullptr && !shown_["biasMode"].starts_with("CUDNN_RNN_DOUBLE_BIAS")) {
      add(Fn::cudnnSetRNNBiasMode);
    }
    if (number("paddingMode").value_or(0) != 0) add(Fn::cudnnSetRNNPaddingMode);
    if (number("recProjSize") > 0 && number("recProjSize") != number("hiddenSize")) {
      put("outProjSize", 0);
      add(Fn::cudnnSetRNNProjectionLayers);
    }
  }

  void rnn_data() {
    const std::vector<int64_t> dims = numbers("dimA", 3);
    if (dims[0] == 0) return;
    put("maxSeqLength", dims[0]);
    put("batchSize", dims[1]);
    put("vectorSize", dims[2]);
    add(Fn::cudnnSetRNNDataDescriptor);
  }

  // It keeps the grid's shape, which is the output's without the channels.
  void spatial_transformer() {
    const std::vector<int64_t> grid = numbers("gridDimA", 3);
    const Field& arguments = record_.arguments;
    const auto dims =
        integers_in(arguments.at(arguments.member("yDesc") ? "yDesc" : "dyDesc")["dimA"]);
    put("dimA", list_text({grid[0], dims.size() > 1 ? dims[1] : 1, grid[1], grid[2]}));
    add(Fn::cudnnSetSpatialTransformerNdDescriptor);
  }

  // It shows its arrays at their full length, and zero for no folding.
  void transform() {
    put("nbDims", static_cast<int64_t>(numbers("padBeforeA", 2).size()));
    const std::vector<int64_t> folds = numbers("foldA", 0);
    for (const Field& other : record_.arguments.members) {
      if (other["nbDims"].empty()) continue;
      put("nbDims", other.at("nbDims").value);
      break;
    }
    if (folds.empty() || folds.front() == 0) put("foldA", "NULL_PTR");
    add(Fn::cudnnSetTensorTransformDescriptor);
  }

  Draft& draft_;
  const Record& record_;
  Field shown_;
  const model::Value& name_;
};

}  // namespace

void append_setters(Draft& draft, const Record& record, const Field& shown,
                    const model::Value& name) {
  Setters(draft, record, shown, name).append();
}

}  // namespace cudnnspy::importer
