# cuBLASLt. core/model/product.cpp works out the types and sizes of a product's buffers.
library cublasLt
  title cuBLASLt
  status cublasStatus_t CUBLAS_STATUS_SUCCESS
  marker cublasLtCreate
  handle cublasHandle_t
  enums cublas
  options computes
  version 11 libcublasLt.so.11
  version 12 libcublasLt.so.12
  version 13 libcublasLt.so.13

object cublasLtMatrixLayout_t layout
object cublasLtMatmulDesc_t matmul
object cublasLtMatmulPreference_t preference
object cublasLtMatrixTransformDesc_t matrixTransform

# An algorithm is a value that NVIDIA allows to be saved, for the same release.
type uint32 cublasLtMatmulAlgo_t
type char uint8_t
type uint64 uint64_t

function cublasLtGetProperty 11-13 query
  libraryPropertyType type
  int* value: output

function cublasLtCreate 11-13
  cublasHandle_t* handle: creates

function cublasLtDestroy 11-13
  cublasHandle_t handle: destroys

function cublasLtMatrixLayoutCreate 11-13 frequent
  cublasLtMatrixLayout_t* matLayout: creates
  cudaDataType type
  uint64_t rows
  uint64_t cols
  int64_t ld

function cublasLtMatrixLayoutInit_internal 11-13 in-place
  cublasLtMatrixLayout_t matLayout: creates
  size_t size
  cudaDataType type
  uint64_t rows
  uint64_t cols
  int64_t ld

function cublasLtMatrixLayoutDestroy 11-13 frequent
  cublasLtMatrixLayout_t matLayout: destroys

function cublasLtMatrixLayoutSetAttribute 11-13 frequent
  cublasLtMatrixLayout_t matLayout: sets
  cublasLtMatrixLayoutAttribute_t attr
  const void* buf: attribute bytes(sizeInBytes) name=attr
  size_t sizeInBytes

function cublasLtMatrixLayoutGetAttribute 11-13
  cublasLtMatrixLayout_t matLayout
  cublasLtMatrixLayoutAttribute_t attr
  void* buf: attribute-result bytes(sizeInBytes) name=attr returned=sizeWritten
  size_t sizeInBytes
  size_t* sizeWritten: output

function cublasLtMatmulDescCreate 11-13 frequent
  cublasLtMatmulDesc_t* matmulDesc: creates
  cublasComputeType_t computeType
  cudaDataType scaleType

function cublasLtMatmulDescInit_internal 11-13 in-place
  cublasLtMatmulDesc_t matmulDesc: creates
  size_t size
  cublasComputeType_t computeType
  cudaDataType scaleType

function cublasLtMatmulDescDestroy 11-13 frequent
  cublasLtMatmulDesc_t matmulDesc: destroys

function cublasLtMatmulDescSetAttribute 11-13 frequent
  cublasLtMatmulDesc_t matmulDesc: sets
  cublasLtMatmulDescAttributes_t attr
  const void* buf: attribute bytes(sizeInBytes) name=attr
  size_t sizeInBytes

function cublasLtMatmulDescGetAttribute 11-13
  cublasLtMatmulDesc_t matmulDesc
  cublasLtMatmulDescAttributes_t attr
  void* buf: attribute-result bytes(sizeInBytes) name=attr returned=sizeWritten
  size_t sizeInBytes
  size_t* sizeWritten: output

function cublasLtMatmulPreferenceCreate 11-13 frequent
  cublasLtMatmulPreference_t* pref: creates

function cublasLtMatmulPreferenceInit_internal 11-13 in-place
  cublasLtMatmulPreference_t pref: creates
  size_t size

function cublasLtMatmulPreferenceDestroy 11-13 frequent
  cublasLtMatmulPreference_t pref: destroys

function cublasLtMatmulPreferenceSetAttribute 11-13 frequent
  cublasLtMatmulPreference_t pref: sets
  cublasLtMatmulPreferenceAttributes_t attr
  const void* buf: attribute bytes(sizeInBytes) name=attr
  size_t sizeInBytes

function cublasLtMatmulPreferenceGetAttribute 11-13
  cublasLtMatmulPreference_t pref
  cublasLtMatmulPreferenceAttributes_t attr
  void* buf: attribute-result bytes(sizeInBytes) name=attr returned=sizeWritten
  size_t sizeInBytes
  size_t* sizeWritten: output

function cublasLtMatrixTransformDescCreate 11-13
  cublasLtMatrixTransformDesc_t* transformDesc: creates
  cudaDataType scaleType

function cublasLtMatrixTransformDescInit_internal 11-13 in-place
  cublasLtMatrixTransformDesc_t transformDesc: creates
  size_t size
  cudaDataType scaleType

function cublasLtMatrixTransformDescDestroy 11-13
  cublasLtMatrixTransformDesc_t transformDesc: destroys

function cublasLtMatrixTransformDescSetAttribute 11-13
  cublasLtMatrixTransformDesc_t transformDesc: sets
  cublasLtMatrixTransformDescAttributes_t attr
  const void* buf: attribute bytes(sizeInBytes) name=attr
  size_t sizeInBytes

function cublasLtMatrixTransformDescGetAttribute 11-13
  cublasLtMatrixTransformDesc_t transformDesc
  cublasLtMatrixTransformDescAttributes_t attr
  void* buf: attribute-result bytes(sizeInBytes) name=attr returned=sizeWritten
  size_t sizeInBytes
  size_t* sizeWritten: output

function cublasLtMatmul 11-13 launches tries=product:run frequent
  cublasHandle_t handle
  cublasLtMatmulDesc_t computeDesc
  const void* alpha: scale computeDesc
  const void* A: in ?
  cublasLtMatrixLayout_t Adesc
  const void* B: in ?
  cublasLtMatrixLayout_t Bdesc
  const void* beta: scale computeDesc
  const void* C: in ?
  cublasLtMatrixLayout_t Cdesc
  void* D: out ?
  cublasLtMatrixLayout_t Ddesc
  const cublasLtMatmulAlgo_t* algo: array 16
  void* workspace: workspace workspaceSizeInBytes
  size_t workspaceSizeInBytes
  cudaStream_t stream

function cublasLtMatmulAlgoGetHeuristic 11-13 tries=product:search frequent
  cublasHandle_t handle
  cublasLtMatmulDesc_t operationDesc
  cublasLtMatrixLayout_t Adesc
  cublasLtMatrixLayout_t Bdesc
  cublasLtMatrixLayout_t Cdesc
  cublasLtMatrixLayout_t Ddesc
  cublasLtMatmulPreference_t preference
  int requestedAlgoCount
  cublasLtMatmulHeuristicResult_t* heuristicResultsArray: scratch 96 requestedAlgoCount
  int* returnAlgoCount: output

function cublasLtMatmulAlgoCheck 11-13 tries=product:search
  cublasHandle_t handle
  cublasLtMatmulDesc_t operationDesc
  cublasLtMatrixLayout_t Adesc
  cublasLtMatrixLayout_t Bdesc
  cublasLtMatrixLayout_t Cdesc
  cublasLtMatrixLayout_t Ddesc
  const cublasLtMatmulAlgo_t* algo: array 16
  cublasLtMatmulHeuristicResult_t* result: scratch 96

# Tuners ask these about types and algorithms that may not exist.
function cublasLtMatmulAlgoGetIds 11-13 informs=CUBLAS_STATUS_NOT_SUPPORTED
  cublasHandle_t handle
  cublasComputeType_t computeType
  cudaDataType scaleType
  cudaDataType Atype
  cudaDataType Btype
  cudaDataType Ctype
  cudaDataType Dtype
  int requestedAlgoCount
  int* algoIdsArray: scratch 4 requestedAlgoCount
  int* returnAlgoCount: output

function cublasLtMatmulAlgoInit 11-13 informs=CUBLAS_STATUS_NOT_SUPPORTED
  cublasHandle_t handle
  cublasComputeType_t computeType
  cudaDataType scaleType
  cudaDataType Atype
  cudaDataType Btype
  cudaDataType Ctype
  cudaDataType Dtype
  int algoId
  cublasLtMatmulAlgo_t* algo: scratch 64

function cublasLtMatmulAlgoConfigSetAttribute 11-13
  cublasLtMatmulAlgo_t* algo: array 16
  cublasLtMatmulAlgoConfigAttributes_t attr
  const uint8_t* buf: array sizeInBytes max=4 was=void*
  size_t sizeInBytes

function cublasLtMatmulAlgoConfigGetAttribute 11-13 query
  const cublasLtMatmulAlgo_t* algo: array 16
  cublasLtMatmulAlgoConfigAttributes_t attr
  void* buf: scratch 1 sizeInBytes
  size_t sizeInBytes
  size_t* sizeWritten: output

function cublasLtMatmulAlgoCapGetAttribute 11-13 query
  const cublasLtMatmulAlgo_t* algo: array 16
  cublasLtMatmulAlgoCapAttributes_t attr
  void* buf: scratch 1 sizeInBytes
  size_t sizeInBytes
  size_t* sizeWritten: output

function cublasLtMatrixTransform 11-13 launches no-replay
  cublasHandle_t handle
  cublasLtMatrixTransformDesc_t transformDesc
  const void* alpha: address
  const void* A: address
  cublasLtMatrixLayout_t Adesc
  const void* beta: address
  const void* B: address
  cublasLtMatrixLayout_t Bdesc
  void* C: address
  cublasLtMatrixLayout_t Cdesc
  cudaStream_t stream
