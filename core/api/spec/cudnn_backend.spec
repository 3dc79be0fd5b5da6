# The backend graph API.
library cudnn

function cudnnBackendCreateDescriptor 8-9 frequent
  cudnnBackendDescriptorType_t descriptorType
  cudnnBackendDescriptor_t* descriptor: creates

function cudnnBackendDestroyDescriptor 8-9 frequent
  cudnnBackendDescriptor_t descriptor: destroys

function cudnnBackendInitialize 8-9 slot=initialize
  cudnnBackendDescriptor_t descriptor: sets

function cudnnBackendFinalize 8-9 slot=finalize frequent
  cudnnBackendDescriptor_t descriptor: sets

function cudnnBackendSetAttribute 8-9 frequent
  cudnnBackendDescriptor_t descriptor: sets
  cudnnBackendAttributeName_t attributeName
  cudnnBackendAttributeType_t attributeType
  int64_t elementCount
  const void* arrayOfElements: attribute elementCount name=attributeName type=attributeType

function cudnnBackendGetAttribute 8-9
  cudnnBackendDescriptor_t descriptor
  cudnnBackendAttributeName_t attributeName
  cudnnBackendAttributeType_t attributeType
  int64_t requestedElementCount
  int64_t* elementCount: output
  void* arrayOfElements: attribute-result requestedElementCount name=attributeName type=attributeType returned=elementCount

function cudnnGetExecutionPlanWorkspaceSize 9
  cudnnHandle_t handle
  cudnnBackendDescriptor_t executionPlan
  cudnnBackendDescriptor_t variantPack
  size_t* workspaceSizeInBytes: output

function cudnnBackendExecute 8-9 launches tries=graph:run frequent
  cudnnHandle_t handle
  cudnnBackendDescriptor_t executionPlan
  cudnnBackendDescriptor_t variantPack

function cudnnBackendPopulateCudaGraph 9 tries=graph:run
  cudnnHandle_t handle
  cudnnBackendDescriptor_t executionPlan
  cudnnBackendDescriptor_t variantPack
  cudaGraph_t graph: sets

function cudnnBackendUpdateCudaGraph 9 slot=update tries=graph:run
  cudnnHandle_t handle
  cudnnBackendDescriptor_t executionPlan
  cudnnBackendDescriptor_t variantPack
  cudaGraph_t graph: sets
