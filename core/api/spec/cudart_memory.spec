# Allocation, copies and fills.
library cudart

function cudaMalloc 8.0-13 allocates
  void** devPtr: output
  size_t size

function cudaMallocAsync 11-13 allocates twin=_ptsz
  void** devPtr: output
  size_t size
  cudaStream_t hStream

function cudaMallocManaged 8.0-13 allocates
  void** devPtr: output
  size_t size
  unsigned flags

function cudaMallocPitch 8.0-13 allocates
  void** devPtr: output
  size_t* pitch: output
  size_t width
  size_t height

function cudaMallocHost 8.0-13 allocates
  void** ptr: output
  size_t size

function cudaHostAlloc 8.0-13 allocates
  void** pHost: output
  size_t size
  unsigned flags

function cudaMallocFromPoolAsync 11-13 allocates twin=_ptsz
  void** ptr: output
  size_t size
  cudaMemPool_t memPool
  cudaStream_t stream

function cudaFree 8.0-13 frees
  void* devPtr: address

function cudaFreeAsync 11-13 frees twin=_ptsz
  void* devPtr: address
  cudaStream_t hStream

function cudaFreeHost 8.0-13 frees
  void* ptr: address

function cudaHostRegister 8.0-13 allocates
  void* ptr: in size
  size_t size
  unsigned flags

function cudaHostUnregister 8.0-13
  void* ptr: address

function cudaHostGetDevicePointer 8.0-13 query
  void** pDevice: output
  void* pHost: address
  unsigned flags

function cudaMemGetInfo 8.0-13 query
  size_t* free: output
  size_t* total: output

function cudaPointerGetAttributes 8.0-13 query informs=cudaErrorInvalidValue
  cudaPointerAttributes* attributes: scratch 256
  const void* ptr: address

function cudaMemcpy 8.0-13 launches synchronizes twin=_ptds
  void* dst: out count
  const void* src: in count
  size_t count
  cudaMemcpyKind kind

function cudaMemcpyAsync 8.0-13 launches twin=_ptsz frequent
  void* dst: out count
  const void* src: in count
  size_t count
  cudaMemcpyKind kind
  cudaStream_t stream

function cudaMemcpyPeer 8.0-13 launches
  void* dst: out count
  int dstDevice
  const void* src: in count
  int srcDevice
  size_t count

function cudaMemcpyPeerAsync 8.0-13 launches
  void* dst: out count
  int dstDevice
  const void* src: in count
  int srcDevice
  size_t count
  cudaStream_t stream

function cudaMemcpy2D 8.0-13 launches synchronizes twin=_ptds
  void* dst: out rows(dpitch,width,height)
  size_t dpitch
  const void* src: in rows(spitch,width,height)
  size_t spitch
  size_t width
  size_t height
  cudaMemcpyKind kind

function cudaMemcpy2DAsync 8.0-13 launches twin=_ptsz
  void* dst: out rows(dpitch,width,height)
  size_t dpitch
  const void* src: in rows(spitch,width,height)
  size_t spitch
  size_t width
  size_t height
  cudaMemcpyKind kind
  cudaStream_t stream

function cudaMemcpy3D 8.0-13 launches synchronizes twin=_ptds
  const cudaMemcpy3DParms* p: address

function cudaMemcpy3DAsync 8.0-13 launches twin=_ptsz
  const cudaMemcpy3DParms* p: address
  cudaStream_t stream

function cudaMemcpy3DPeer 8.0-13 launches twin=_ptds
  const cudaMemcpy3DPeerParms* p: address

function cudaMemcpy3DPeerAsync 8.0-13 launches twin=_ptsz
  const cudaMemcpy3DPeerParms* p: address
  cudaStream_t stream

function cudaMemcpyBatchAsync 12 launches twin=_ptsz
  void** dsts: address
  void** srcs: address
  size_t* sizes: address
  size_t count
  cudaMemcpyAttributes* attrs: address
  size_t* attrsIdxs: address
  size_t numAttrs
  size_t* failIdx: output
  cudaStream_t stream

function cudaMemcpyBatchAsync 13 launches twin=_ptsz
  void** dsts: address
  const void** srcs: address
  const size_t* sizes: address
  size_t count
  cudaMemcpyAttributes* attrs: address
  size_t* attrsIdxs: address
  size_t numAttrs
  cudaStream_t stream

function cudaMemcpyToSymbol 8.0-13 launches synchronizes twin=_ptds
  const void* symbol: address
  const void* src: in count
  size_t count
  size_t offset
  cudaMemcpyKind kind

function cudaMemcpyToSymbolAsync 8.0-13 launches twin=_ptsz
  const void* symbol: address
  const void* src: in count
  size_t count
  size_t offset
  cudaMemcpyKind kind
  cudaStream_t stream

function cudaMemcpyFromSymbol 8.0-13 launches synchronizes twin=_ptds
  void* dst: out count
  const void* symbol: address
  size_t count
  size_t offset
  cudaMemcpyKind kind

function cudaMemcpyFromSymbolAsync 8.0-13 launches twin=_ptsz
  void* dst: out count
  const void* symbol: address
  size_t count
  size_t offset
  cudaMemcpyKind kind
  cudaStream_t stream

function cudaGetSymbolAddress 8.0-13 query
  void** devPtr: output
  const void* symbol: address

function cudaMemset 8.0-13 launches twin=_ptds
  void* devPtr: out count
  int value
  size_t count

function cudaMemsetAsync 8.0-13 launches twin=_ptsz frequent
  void* devPtr: out count
  int value
  size_t count
  cudaStream_t stream

function cudaMemset2D 8.0-13 launches twin=_ptds
  void* devPtr: out rows(pitch,width,height)
  size_t pitch
  int value
  size_t width
  size_t height

function cudaMemset2DAsync 8.0-13 launches twin=_ptsz
  void* devPtr: out rows(pitch,width,height)
  size_t pitch
  int value
  size_t width
  size_t height
  cudaStream_t stream

function cudaMemPrefetchAsync 8.0-12 twin=_ptsz
  const void* devPtr: in count
  size_t count
  int dstDevice
  cudaStream_t stream

function cudaMemPrefetchAsync 13 twin=_ptsz
  const void* devPtr: in count
  size_t count
  cudaMemLocation location
  unsigned flags
  cudaStream_t stream

function cudaMemPrefetchAsync_v2 12 twin=_ptsz
  const void* devPtr: in count
  size_t count
  cudaMemLocation location
  unsigned flags
  cudaStream_t stream

function cudaMemAdvise 8.0-12
  const void* devPtr: in count
  size_t count
  cudaMemoryAdvise advice
  int device

function cudaMemAdvise 13
  const void* devPtr: in count
  size_t count
  cudaMemoryAdvise advice
  cudaMemLocation location

function cudaMemAdvise_v2 12
  const void* devPtr: in count
  size_t count
  cudaMemoryAdvise advice
  cudaMemLocation location

function cudaMemcpyWithAttributesAsync 13 launches twin=_ptsz
  void* dst: out size
  const void* src: in size
  size_t size
  cudaMemcpyAttributes* attr: address
  cudaStream_t stream

function cudaMemcpy3DWithAttributesAsync 13 launches twin=_ptsz
  cudaMemcpy3DBatchOp* op: address
  unsigned long long flags
  cudaStream_t stream

function cudaMemcpy3DBatchAsync 12 launches twin=_ptsz
  size_t numOps
  cudaMemcpy3DBatchOp* opList: address
  size_t* failIdx: output
  unsigned long long flags
  cudaStream_t stream

function cudaMemcpy3DBatchAsync 13 launches twin=_ptsz
  size_t numOps
  cudaMemcpy3DBatchOp* opList: address
  unsigned long long flags
  cudaStream_t stream

function cudaMalloc3D 8.0-13 allocates
  cudaPitchedPtr* pitchedDevPtr: scratch 32
  cudaExtent extent

# The struct holds an address, and replay takes none from a file.
function cudaMemset3D 8.0-13 launches no-replay twin=_ptds
  cudaPitchedPtr pitchedDevPtr
  int value
  cudaExtent extent

function cudaMemset3DAsync 8.0-13 launches no-replay twin=_ptsz
  cudaPitchedPtr pitchedDevPtr
  int value
  cudaExtent extent
  cudaStream_t stream

function cudaHostGetFlags 8.0-13 query
  unsigned* pFlags: output
  void* pHost: address

function cudaGetSymbolSize 8.0-13 query
  size_t* size: output
  void* symbol: address

function cudaMemRangeGetAttribute 8.0-13 query
  void* data: scratch 1 dataSize
  size_t dataSize
  cudaMemRangeAttribute attribute
  const void* devPtr: in count
  size_t count

function cudaMemRangeGetAttributes 8.0-13 query
  void** data: address
  size_t* dataSizes: address
  cudaMemRangeAttribute* attributes: address
  size_t numAttributes
  void* devPtr: address
  size_t count

function cudaStreamAttachMemAsync 8.0-13 twin=_ptsz
  cudaStream_t stream
  void* devPtr: address
  size_t length
  unsigned flags

function cudaMemPrefetchBatchAsync 13 twin=_ptsz
  void** dptrs: address
  size_t* sizes: address
  size_t count
  cudaMemLocation* prefetchLocs: address
  size_t* prefetchLocIdxs: address
  size_t numPrefetchLocs
  unsigned long long flags
  cudaStream_t stream

function cudaMemDiscardBatchAsync 13 twin=_ptsz
  void** dptrs: address
  size_t* sizes: address
  size_t count
  unsigned long long flags
  cudaStream_t stream

function cudaMemDiscardAndPrefetchBatchAsync 13 twin=_ptsz
  void** dptrs: address
  size_t* sizes: address
  size_t count
  cudaMemLocation* prefetchLocs: address
  size_t* prefetchLocIdxs: address
  size_t numPrefetchLocs
  unsigned long long flags
  cudaStream_t stream
