// Convolution in any pass and on either API, with its tensors named as in the forward pass.
#pragma once

#include "core/model/descriptor_calls.hpp"
#include "tools/ops/window.hpp"

namespace cudnnspy::ops {

struct Convolution : Node {
  enum Pass : uint8_t { kForward, kBackwardData, kBackwardFilter };

  // Each list ends with the backend API's name.
  struct Roles {
    api::Fn function;  // Its queries and searches are those that the spec groups with it.
    const char* kind;
    Names x, w, y;
    const char *settings, *alpha, *beta;
  };
  static inline const Roles kRoles[] = {
      {api::Fn::cudnnConvolutionForward,
       spec::CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
       {spec::xDesc, spec::srcDesc, spec::inputTensorDesc,
        spec::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X},
       {spec::wDesc, spec::filterDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W},
       {spec::yDesc, spec::destDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y},
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA},
      {api::Fn::cudnnConvolutionBackwardData,
       spec::CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
       {spec::dxDesc, spec::gradDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX},
       {spec::wDesc, spec::filterDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W},
       {spec::dyDesc, spec::diffDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY},
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA},
      {api::Fn::cudnnConvolutionBackwardFilter,
       spec::CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
       {spec::xDesc, spec::srcDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X},
       {spec::dwDesc, spec::gradDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW},
       {spec::dyDesc, spec::diffDesc, spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY},
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
       spec::CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA}};

  static std::optional<Pass> pass_of(const Node& node) {
    for (const Pass each : {kForward, kBackwardData, kBackwardFilter}) {
      const uint8_t group = api::function(kRoles[each].function).problem_group;
      if (node.is_legacy() ? node.source().call->function->problem_group == group
                           : node.is({kRoles[each].kind}))
        return each;
    }
    return {};
  }

  static bool matches(const Node& node) {
    return pass_of(node) || node.takes({spec::convDesc}) ||
           node.is({spec::CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR});
  }

  // The buffers that a fused call adds.
  static inline const Names kAddend{spec::z};
  static inline const Names kBias{spec::bias};

  Pass pass = pass_of(*this).value_or(kForward);
  const Tensor* x = tensor(kRoles[pass].x);
  const Tensor* w = tensor(kRoles[pass].w);
  const Tensor* y = tensor(kRoles[pass].y);  // Null in a call that only asks for its shape.
  Window window{
      fields({spec::pad_h, spec::pad_w, spec::padA, spec::CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS}),
      fields({spec::pad_h, spec::pad_w, spec::padA, spec::CUDNN_ATTR_CONVOLUTION_POST_PADDINGS}),
      fields({spec::u, spec::v, spec::filterStrideA, spec::CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES})};
  Fields dilation = fields({spec::dilation_h, spec::dilation_w, spec::dilationA,
                            spec::CUDNN_ATTR_CONVOLUTION_DILATIONS});
  Field group_count = field({spec::groupCount});
  Tensors addends = tensors({spec::zDesc, spec::biasDesc});  // Each follows the output's shape.
  Field addend_scale = field({spec::alpha2});
  bool only_unfolds = is({spec::cudnnIm2Col});  // It has the window, and multiplies nothing.
  bool is_fused = takes({spec::activationDesc});
  std::string fused_activation;  // Its mode, if that is known.

  explicit Convolution(const Node& node) : Node(node) {
    for (const Names names :
         {kRoles[pass].x, kRoles[pass].w, kRoles[pass].y, Names{spec::convDesc}})
      add_data(names);
    if (const model::Object* activation = objects_->find(argument(spec::activationDesc)))
      fused_activation = activation->field(spec::mode).text();
    window_rank = field({spec::arrayLength});
    mode = field({spec::mode, spec::CUDNN_ATTR_CONVOLUTION_CONV_MODE});
    algorithm = field({spec::algo});
    compute_type = field({spec::computeType, spec::CUDNN_ATTR_CONVOLUTION_COMP_TYPE});
    math_type = field({spec::mathType});
    alphas = fields({spec::alpha, spec::alpha1, kRoles[pass].alpha});
    betas = fields({spec::beta, kRoles[pass].beta});
    // What the real cuDNN refuses.
    if (!is_among(compute_type.text(),
                  {spec::CUDNN_DATA_FLOAT, spec::CUDNN_DATA_DOUBLE, spec::CUDNN_DATA_HALF,
                   spec::CUDNN_DATA_INT32, spec::CUDNN_DATA_FAST_FLOAT_FOR_FP8}))
      refused_type = compute_type.text();
    add_range({spec::pad_h, spec::pad_w, spec::padA, spec::CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS,
               spec::CUDNN_ATTR_CONVOLUTION_POST_PADDINGS},
              0);
    add_range(
        {spec::u, spec::v, spec::filterStrideA, spec::dilation_h, spec::dilation_w, spec::dilationA,
         spec::groupCount, spec::arrayLength, spec::CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES,
         spec::CUDNN_ATTR_CONVOLUTION_DILATIONS, spec::CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS},
        1);
  }

  // Whether a fused one adds another buffer than its own output.
  [[nodiscard]] bool adds_another_buffer() const {
    return is_fused && argument(spec::z).text() != argument(spec::y).text();
  }
  [[nodiscard]] size_t spatial_rank() const { return window.stride.size(); }
  // Whether there is an input, a filter and a window, be they right or wrong.
  [[nodiscard]] bool has_operands() const {
    return x != nullptr && w != nullptr && spatial_rank() > 0;
  }
  [[nodiscard]] bool has_whole_window() const {
    const size_t axes = spatial_rank();
    return has_operands() && window.before.size() == axes && window.after.size() == axes &&
           dilation.size() == axes;
  }

  // The backend API has no count, and takes the ratio of the channels for it.
  [[nodiscard]] int64_t groups() const {
    if (is_legacy()) return group_count.integer().value_or(1);
    const bool has_channels = x->dims.size() > 1 && w->dims.size() > 1 && w->dims[1] > 0;
    return has_channels ? std::max<int64_t>(x->dims[1] / w->dims[1], 1) : 1;
  }

  [[nodiscard]] bool channels_agree() const {
    return x->dims.size() < 2 || w->dims.size() < 2 ||
           model::checked_product(w->dims[1], groups()) == static_cast<uint64_t>(x->dims[1]);
  }
  [[nodiscard]] const char* usual_compute_type() const {
    if (x->data_type.find("INT") != std::string::npos) return spec::CUDNN_DATA_INT32;
    return x->data_type == spec::CUDNN_DATA_DOUBLE ? spec::CUDNN_DATA_DOUBLE
                                                   : spec::CUDNN_DATA_FLOAT;
  }

  // These need a whole window, and an input and a filter of its rank.
  [[nodiscard]] double padding(size_t axis) const {
    return window.before[axis].real().value_or(0) + window.after[axis].real().value_or(0);
  }
  [[nodiscard]] double padded_input(size_t axis) const {
    return static_cast<double>(x->dims[axis + 2]) + padding(axis);
  }
  [[nodiscard]] double span(size_t axis) const {
    return Window::span(static_cast<double>(w->dims[axis + 2]), dilation[axis].real().value_or(0));
  }
  [[nodiscard]] std::vector<double> output_dims() const {
    std::vector<double> dims{static_cast<double>(x->dims[0]), static_cast<double>(w->dims[0])};
    for (size_t i = 0; i < spatial_rank(); ++i) {
      dims.push_back(
          Window::output_size(padded_input(i), span(i), window.stride[i].real().value_or(0)));
    }
    return dims;
  }

  // If it is the last of the calls and has the default math type, adds the setter that says so.
  void state_math_type(std::vector<model::Call>& calls) const {
    if (!math_type.is_null() || is_setter() || argument(spec::convDesc).is_null()) return;
    calls.insert(calls.end() - 1, {&api::function(api::Fn::cudnnSetConvolutionMathType),
                                   {argument(spec::convDesc), spec::CUDNN_DEFAULT_MATH},
                                   spec::CUDNN_STATUS_SUCCESS});
  }

  // What a backend convolution descriptor holds. Each list has a number for each spatial axis.
  struct Settings {
    Numbers before, after, stride, dilation;
    model::Value compute_type;
    model::Value mode = spec::CUDNN_CROSS_CORRELATION;
  };

  // Appends an operation of a graph on these backend tensors, for the caller to finalize.
  static model::DescriptorCalls describe(std::vector<model::Call>& calls, Pass which,
                                         const std::array<model::Value, 3>& xwy,
                                         const Settings& given, const std::string& settings_name,
                                         const std::string& name) {
    model::DescriptorCalls settings(calls, spec::CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
                                    settings_name);
    settings.set(spec::CUDNN_ATTR_CONVOLUTION_COMP_TYPE, spec::CUDNN_TYPE_DATA_TYPE,
                 {given.compute_type});
    settings.set(spec::CUDNN_ATTR_CONVOLUTION_CONV_MODE, spec::CUDNN_TYPE_CONVOLUTION_MODE,
                 {given.mode});
    for (const auto& [attribute, numbers] :
         {std::pair(spec::CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, Numbers{std::ssize(given.stride)}),
          {spec::CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, given.before},
          {spec::CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, given.after},
          {spec::CUDNN_ATTR_CONVOLUTION_DILATIONS, given.dilation},
          {spec::CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, given.stride}}) {
      settings.set(attribute, spec::CUDNN_TYPE_INT64, {numbers.begin(), numbers.end()});
    }
    const model::Value finalized = settings.finalize();

    const Roles& roles = kRoles[which];
    model::DescriptorCalls operation(calls, roles.kind, name);
    const model::Value* operand = xwy.data();
    for (const Names names : {roles.x, roles.w, roles.y})
      operation.set(std::string(names.end()[-1]).c_str(), model::kDescriptorType, {*operand++});
    operation.set(roles.settings, model::kDescriptorType, {finalized});
    return operation;
  }

  // Appends this legacy convolution in that form.
  model::Value append_operation(std::vector<model::Call>& calls,
                                const std::array<model::Value, 3>& xwy) const {
    const Settings settings{
        integers(window.before), integers(window.after), integers(window.stride),
        integers(dilation),      compute_type,           mode};
    auto operation = describe(calls, pass, xwy, settings, "convolution1", "operation1");
    const Roles& roles = kRoles[pass];
    const char* type =
        x->data_type == spec::CUDNN_DATA_DOUBLE ? spec::CUDNN_TYPE_DOUBLE : spec::CUDNN_TYPE_FLOAT;
    if (const auto alpha = argument(spec::alpha).real()) operation.set(roles.alpha, type, {*alpha});
    if (const auto beta = argument(spec::beta).real()) operation.set(roles.beta, type, {*beta});
    return operation.finalize();
  }
};

}  // namespace cudnnspy::ops
