#include "tools/import/record.hpp"

#include "api_constants.hpp"
#include "tools/read/lookup.hpp"

namespace cudnnspy::importer {
namespace {

constexpr size_t kDeepest = 24;
const Field kNoField;

constexpr std::pair<std::string_view, std::string_view> kMembers[] = {
    {"cudnnHandle_t", "streamId deviceProp"},
    {"cudnnTensorDescriptor_t", "dataType nbDims dimA strideA"},
    {"cudnnFilterDescriptor_t", "dataType vect nbDims dimA format"},
    {"cudnnConvolutionDescriptor_t",
     "mode dataType mathType reorderType arrayLength padA strideA dilationA groupCount"},
    {"cudnnActivationDescriptor_t", "coef mode reluNanOpt"},
    {"cudnnPoolingDescriptor_t", "mode nbDims maxpoolingNanOpt windowDimA paddingA strideA"},
    {"cudnnLRNDescriptor_t", "lrnAlpha lrnBeta lrnK lrnN"},
    {"cudnnOpTensorDescriptor_t", "op compType nanOpt"},
    {"cudnnReduceTensorDescriptor_t", "op compType nanOpt indices indicesType"},
    {"cudnnCTCLossDescriptor_t", "compType normMode gradMode"},
    {"cudnnDropoutDescriptor_t", "seed dropout nstates"},
    {"cudnnRNNDataDescriptor_t", "dataType dimA seqLengthArray layout paddingFill"},
    {"cudnnRNNDescriptor_t",
     "algo mode cellMode biasMode inputSize hiddenSize projSize recProjSize numLayers dropoutDesc "
     "inputMode bidirectional dataType mathPrec mathMode math_mode lclip rclip clipMode clipNanOpt "
     "auxFlags paddingMode plan"},
    {"cudnnSpatialTransformerDescriptor_t",
     "thetaDimA gridDimA outputTensorNbDims samplerType dataType"},
    {"cudnnTensorTransformDescriptor_t", "destFormat padBeforeA padAfterA foldA direction"},
    {spec::CUDNN_BACKEND_TENSOR_DESCRIPTOR,
     "type nbDims dimA strideA uid alignmentInBytes isVirtual isByVal isRagged "
     "raggedOffsetMultiplier vectCount vectDim"},
    {spec::CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR,
     "computeType mode nbDims upperPadA lowerPadA strideA dilationA"},
    {spec::CUDNN_BACKEND_POINTWISE_DESCRIPTOR,
     "mode mathPrec nanOpt ReluUpperClip ReluLowerClip ReluLowerClipSlope EluAlpha SoftplusBeta"},
    {spec::CUDNN_BACKEND_MATMUL_DESCRIPTOR, "mathPrec"},
    {spec::CUDNN_BACKEND_REDUCTION_DESCRIPTOR, "mathPrec reduceOp"},
    {spec::CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR,
     "deviceName cudaDeviceId deviceVer multiProcessorCount driverVer "
     "maxSharedMemoryPerBlockOptin totalGlobalMem"},
    {spec::CUDNN_BACKEND_ENGINE_DESCRIPTOR,
     "opGraph engine_id knobDesc numericalNotes behaviorNotes deviceProp"},
    {spec::CUDNN_BACKEND_ENGINECFG_DESCRIPTOR, "engine"},
    {spec::CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR, "engcfg"},
};

bool is_operation(const Field& field) { return field.type.starts_with("CUDNN_BACKEND_OPERATION_"); }

bool is_known_member(const Field& group, const Field& field) {
  if (group.type == spec::CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) return is_operation(field);
  if (group.type == spec::CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR) return field.is_pointer();
  if (group.type == "cudnnBackendDescriptor_t") return field.name.starts_with("CUDNN_");
  for (const auto& [type, members] : kMembers) {
    if (type == group.type)
      return is_listed(field.name, members) && group.member(field.name) == nullptr;
  }
  // An operation's members are too many to list, but what can follow it is not.
  return group.type.starts_with("CUDNN_BACKEND_") && !is_operation(field) &&
         field.name != "engine_id" && field.name != "attributeName" &&
         (is_operation(group) || !field.is_group) &&
         (field.name.empty() || group.member(field.name) == nullptr);
}

}  // namespace

const Field* Field::member(std::string_view wanted) const {
  return first_with(members, &Field::name, wanted);
}

const Field& Field::at(std::string_view wanted) const {
  const Field* field = member(wanted);
  return field != nullptr ? *field : kNoField;
}

const Field& Field::inner(std::string_view wanted_type) const {
  for (const Field& field : members) {
    const Field& found = field.type == wanted_type ? field : field.inner(wanted_type);
    if (found.is_group) return found;
  }
  return kNoField;
}

uint64_t Field::hash() const {
  uint64_t sum = hash_of(is_group ? type : value);
  for (const Field& field : members) sum += mixed(hash_of(field.name), field.hash());
  return sum;
}

Field nested(std::vector<Field> lines) {
  const bool flat =
      std::ranges::adjacent_find(lines, std::not_equal_to(), &Field::indent) == lines.end();
  Field root{.is_group = true};
  // Only the innermost group grows, so the pointers to the others stay good.
  std::vector<Field*> open{&root};
  for (Field& field : lines) {
    while (open.size() > 1 &&
           (flat ? !is_known_member(*open.back(), field) : field.indent <= open.back()->indent)) {
      open.pop_back();
    }
    Field& added = open.back()->members.emplace_back(std::move(field));
    if (added.is_group && open.size() < kDeepest) open.push_back(&added);
  }
  return root;
}

}  // namespace cudnnspy::importer
