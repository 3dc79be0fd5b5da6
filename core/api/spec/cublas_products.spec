# cuBLAS's matrix products. core/model/product.cpp works out the types and sizes of their buffers.
library cublas

function cublas{Sgemm_v2,Dgemm_v2,Cgemm_v2,Zgemm_v2,Hgemm,Cgemm3m,Zgemm3m} 11-13 wide=12 launches tries=product:run
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* A: in ?
  int lda
  const void* B: in ?
  int ldb
  const void* beta: scale handle
  void* C: out ?
  int ldc

function cublas{Sgemm,Cgemm,Cgemm3m}Ex 11-13 wide=12 launches tries=product:run
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* A: in ?
  cudaDataType Atype
  int lda
  const void* B: in ?
  cudaDataType Btype
  int ldb
  const void* beta: scale handle
  void* C: out ?
  cudaDataType Ctype
  int ldc

function cublasGemmEx 11-13 wide=12 launches tries=product:run frequent
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* A: in ?
  cudaDataType Atype
  int lda
  const void* B: in ?
  cudaDataType Btype
  int ldb
  const void* beta: scale handle
  void* C: out ?
  cudaDataType Ctype
  int ldc
  cublasComputeType_t computeType
  cublasGemmAlgo_t algo

function cublas{Sgemm,Dgemm,Cgemm,Zgemm,Hgemm,Cgemm3m}Batched 11-13 wide=12 launches tries=product:run
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* Aarray: in ?
  int lda
  const void* Barray: in ?
  int ldb
  const void* beta: scale handle
  const void* Carray: in ?
  int ldc
  int batchCount

function cublasGemmBatchedEx 11-13 wide=12 launches tries=product:run
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* Aarray: in ?
  cudaDataType Atype
  int lda
  const void* Barray: in ?
  cudaDataType Btype
  int ldb
  const void* beta: scale handle
  const void* Carray: in ?
  cudaDataType Ctype
  int ldc
  int batchCount
  cublasComputeType_t computeType
  cublasGemmAlgo_t algo

function cublas{Sgemm,Dgemm,Cgemm,Zgemm,Hgemm,Cgemm3m}StridedBatched 11-13 wide=12 launches tries=product:run
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* A: in ?
  int lda
  int64_t strideA
  const void* B: in ?
  int ldb
  int64_t strideB
  const void* beta: scale handle
  void* C: out ?
  int ldc
  int64_t strideC
  int batchCount

function cublasGemmStridedBatchedEx 11-13 wide=12 launches tries=product:run
  cublasHandle_t handle
  cublasOperation_t transa
  cublasOperation_t transb
  int m
  int n
  int k
  const void* alpha: scale handle
  const void* A: in ?
  cudaDataType Atype
  int lda
  int64_t strideA
  const void* B: in ?
  cudaDataType Btype
  int ldb
  int64_t strideB
  const void* beta: scale handle
  void* C: out ?
  cudaDataType Ctype
  int ldc
  int64_t strideC
  int batchCount
  cublasComputeType_t computeType
  cublasGemmAlgo_t algo
