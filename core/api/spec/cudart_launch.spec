# Kernel launches. The kernels belong to the application, so none can be replayed.
library cudart

function cudaLaunchKernel 8.0-13 launches twin=_ptsz frequent
  const void* func: kernel
  dim3 gridDim
  dim3 blockDim
  void** args: address
  size_t sharedMem
  cudaStream_t stream

function cudaLaunchKernelExC 11-13 launches twin=_ptsz
  const cudaLaunchConfig_t* config: array 6
  const void* func: kernel
  void** args: address

function cudaLaunchCooperativeKernel 9.0-13 launches twin=_ptsz
  const void* func: kernel
  dim3 gridDim
  dim3 blockDim
  void** args: address
  size_t sharedMem
  cudaStream_t stream

function cudaLaunchCooperativeKernelMultiDevice 9.0-12 launches
  cudaLaunchParams* launchParamsList: address
  unsigned numDevices
  unsigned flags

function cudaFuncSetAttribute 9.0-13
  const void* func: kernel
  cudaFuncAttribute attr
  int value

function cudaFuncGetAttributes 8.0-13 query
  cudaFuncAttributes* attr: scratch 512
  const void* func: kernel

function cudaOccupancyMaxActiveBlocksPerMultiprocessor 8.0-13 query
  int* numBlocks: output
  const void* func: kernel
  int blockSize
  size_t dynamicSMemSize

function cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags 8.0-13 query
  int* numBlocks: output
  const void* func: kernel
  int blockSize
  size_t dynamicSMemSize
  unsigned flags

function __cudaLaunchKernel 12-13 launches twin=_ptsz frequent
  cudaKernel_t kernel: kernel
  dim3 gridDim
  dim3 blockDim
  void** args: address
  size_t sharedMem
  cudaStream_t stream

function cudaConfigureCall 8.0-10.0
  dim3 gridDim
  dim3 blockDim
  size_t sharedMem
  cudaStream_t stream

function cudaSetupArgument 8.0-10.0
  const void* arg: address
  size_t size
  size_t offset

function cudaLaunch 8.0-10.0 launches twin=_ptsz
  const void* func: kernel

# nvcc's own hooks, which tell the kernels' names.
function __cudaRegisterFunction 8.0-13 returns=nothing query irregular no-replay
  void** fatCubinHandle: address
  const char* hostFun: address
  char* deviceFun: address
  const char* deviceName: address
  int thread_limit
  uint3* tid: address
  uint3* bid: address
  dim3* bDim: address
  dim3* gDim: address
  int* wSize: address

function __cudaGetKernel 12-13 query irregular no-replay
  cudaKernel_t* kernel: output
  const void* func: kernel

function cudaFuncSetCacheConfig 8.0-13
  void* func: kernel
  cudaFuncCache cacheConfig

function cudaKernelSetAttributeForDevice 12-13
  cudaKernel_t kernel: kernel
  cudaFuncAttribute attr
  int value
  int device
