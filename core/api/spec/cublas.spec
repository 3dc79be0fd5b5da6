# cuBLAS: its handle and the handle's state, and its copies.
library cublas
  title cuBLAS
  status cublasStatus_t CUBLAS_STATUS_SUCCESS
  marker cublasCreate_v2
  handle cublasHandle_t
  options computes
  version 11 libcublas.so.11
  version 12 libcublas.so.12
  version 13 libcublas.so.13

# Also stands for cublasLtHandle_t, since cuBLASLt takes either, and PyTorch gives it this one.
object cublasHandle_t blas live

trait refuses CUBLAS_STATUS_NOT_SUPPORTED CUBLAS_STATUS_ARCH_MISMATCH
trait exhausted CUBLAS_STATUS_ALLOC_FAILED

function cublasGetProperty 11-13 query
  libraryPropertyType type
  int* value: output

function cublasCreate_v2 11-13
  cublasHandle_t* handle: creates

function cublasDestroy_v2 11-13
  cublasHandle_t handle: destroys

function cublasGetVersion_v2 11-13 query
  cublasHandle_t handle
  int* version: output

function cublasSetWorkspace_v2 11-13 slot=workspace frequent
  cublasHandle_t handle: sets
  void* workspace: workspace workspaceSizeInBytes
  size_t workspaceSizeInBytes

function cublasSetStream_v2 11-13 slot=stream frequent
  cublasHandle_t handle: sets
  cudaStream_t streamId

function cublasGetStream_v2 11-13 query
  cublasHandle_t handle
  cudaStream_t* streamId: output

function cublasSetPointerMode_v2 11-13 slot=pointer-mode
  cublasHandle_t handle: sets
  cublasPointerMode_t pointerMode: was=mode

function cublasGetPointerMode_v2 11-13 query
  cublasHandle_t handle
  cublasPointerMode_t* mode: output

function cublasSetMathMode 11-13 slot=math-mode frequent
  cublasHandle_t handle: sets
  cublasMath_t mathMode: was=mode

function cublasGetMathMode 11-13 query frequent
  cublasHandle_t handle
  cublasMath_t* mode: output

function cublasSetAtomicsMode 11-13 slot=atomics-mode
  cublasHandle_t handle: sets
  cublasAtomicsMode_t atomicsMode: was=mode

function cublasGetAtomicsMode 11-13 query
  cublasHandle_t handle
  cublasAtomicsMode_t* mode: output

function cublasSetSmCountTarget 11-13 slot=sm-count
  cublasHandle_t handle: sets
  int smCountTarget

function cublasGetSmCountTarget 11-13 query
  cublasHandle_t handle
  int* smCountTarget: output

function cublasSetEmulationStrategy 12-13 slot=emulation
  cublasHandle_t handle: sets
  cublasEmulationStrategy_t emulationStrategy

function cublasSetEmulationSpecialValuesSupport 13 slot=special-values
  cublasHandle_t handle: sets
  cudaEmulationSpecialValuesSupport mask

function cublasSetFixedPointEmulationMantissaControl 13 slot=mantissa
  cublasHandle_t handle: sets
  cudaEmulationMantissaControl mantissaControl

function cublasSetFixedPointEmulationMaxMantissaBitCount 13 slot=mantissa-bits
  cublasHandle_t handle: sets
  int maxMantissaBitCount

function cublasSetFixedPointEmulationMantissaBitOffset 13 slot=mantissa-offset
  cublasHandle_t handle: sets
  int mantissaBitOffset

function cublasSetFixedPointEmulationMantissaBitCountPointer 13 slot=mantissa-count
  cublasHandle_t handle: sets
  int* mantissaBitCount: out 4

function cublas{Set,Get}Vector 11-13 wide=12 no-replay
  int n
  int elemSize
  const void* x: address
  int incx
  void* y: address was=devicePtr
  int incy

function cublas{Set,Get}VectorAsync 11-13 wide=12 no-replay
  int n
  int elemSize
  const void* x: address was=hostPtr was=devicePtr
  int incx
  void* y: address was=hostPtr was=devicePtr
  int incy
  cudaStream_t stream

function cublas{Set,Get}Matrix 11-13 wide=12 no-replay
  int rows
  int cols
  int elemSize
  const void* A: address
  int lda
  void* B: address
  int ldb

function cublas{Set,Get}MatrixAsync 11-13 wide=12 no-replay
  int rows
  int cols
  int elemSize
  const void* A: address
  int lda
  void* B: address
  int ldb
  cudaStream_t stream
