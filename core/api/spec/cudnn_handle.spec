# Handles, versions and errors.
library cudnn

function cudnnGetVersion 7-9 returns=number query

function cudnnGetMaxDeviceVersion 8-9 returns=number query

function cudnnGetCudartVersion 7-9 returns=number query

function cudnnGetErrorString 7-9 returns=text query
  cudnnStatus_t status

function cudnnGetLastErrorString 9 returns=nothing query irregular
  char* message: scratch 1 max_size
  size_t max_size

function cudnnQueryRuntimeError 7-9
  cudnnHandle_t handle
  cudnnStatus_t* rstatus: output
  cudnnErrQueryMode_t mode
  cudnnRuntimeTag_t* tag: address

function cudnnGetProperty 7-9 query
  libraryPropertyType type
  int* value: output

function cudnnCreate 7-9
  cudnnHandle_t* handle: creates

function cudnnDestroy 7-9
  cudnnHandle_t handle: destroys

function cudnnSetStream 7-9 frequent
  cudnnHandle_t handle: sets
  cudaStream_t streamId

function cudnnGetStream 7-9
  cudnnHandle_t handle
  cudaStream_t* streamId: output

function cudnnSetCallback 7-9 no-replay
  unsigned mask
  void* udata: address
  cudnnCallback_t fptr: address

function cudnnGetCallback 7-9
  unsigned* mask: output
  void** udata: output
  cudnnCallback_t* fptr: output

function cudnnGraphVersionCheck 9

function cudnnOpsVersionCheck 9

function cudnnAdvVersionCheck 9

function cudnnCnnVersionCheck 9

function cudnnSubquadraticOpsVersionCheck 9

function cudnnOpsInferVersionCheck 8

function cudnnOpsTrainVersionCheck 8

function cudnnAdvInferVersionCheck 8

function cudnnAdvTrainVersionCheck 8

function cudnnCnnInferVersionCheck 8

function cudnnCnnTrainVersionCheck 8
