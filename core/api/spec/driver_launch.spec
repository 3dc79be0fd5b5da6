# The driver's modules and launches. The code belongs to the application, so none can be replayed.
library driver

function cuModuleLoad 1 since=2000 loads no-replay
  CUmodule* module: output
  char* fname: address

function cuModuleLoadData 1 since=2000 loads no-replay
  CUmodule* module: output
  void* image: address

function cuModuleLoadDataEx 1 since=2010 loads no-replay
  CUmodule* module: output
  void* image: address
  unsigned numOptions
  CUjit_option* options: address
  void** optionValues: address

function cuModuleLoadFatBinary 1 since=2000 loads no-replay
  CUmodule* module: output
  void* fatCubin: address

function cuLibraryLoadData 1 since=12000 loads no-replay
  CUlibrary* library: output
  void* code: address
  CUjit_option* jitOptions: address
  void** jitOptionsValues: address
  unsigned numJitOptions
  CUlibraryOption* libraryOptions: address
  void** libraryOptionValues: address
  unsigned numLibraryOptions

function cuLibraryLoadFromFile 1 since=12000 loads no-replay
  CUlibrary* library: output
  char* fileName: address
  CUjit_option* jitOptions: address
  void** jitOptionsValues: address
  unsigned numJitOptions
  CUlibraryOption* libraryOptions: address
  void** libraryOptionValues: address
  unsigned numLibraryOptions

function cuLibraryGetModule 1 since=12000 loads no-replay
  CUmodule* pMod: output
  CUlibrary library

function cuFuncSetAttribute 1 since=9000 no-replay
  CUfunction hfunc: kernel
  CUfunction_attribute attrib
  int value

function cuKernelSetAttribute 1 since=12000 no-replay
  CUfunction_attribute attrib
  int val
  CUkernel kernel: kernel
  CUdevice dev

function cuLaunchKernel 1 since=4000 launches no-replay twin=_ptsz frequent
  CUfunction f: kernel
  unsigned gridDimX
  unsigned gridDimY
  unsigned gridDimZ
  unsigned blockDimX
  unsigned blockDimY
  unsigned blockDimZ
  unsigned sharedMemBytes
  cudaStream_t hStream: was=CUstream
  void** kernelParams: address
  void** extra: address

function cuLaunchCooperativeKernel 1 since=9000 launches no-replay twin=_ptsz
  CUfunction f: kernel
  unsigned gridDimX
  unsigned gridDimY
  unsigned gridDimZ
  unsigned blockDimX
  unsigned blockDimY
  unsigned blockDimZ
  unsigned sharedMemBytes
  cudaStream_t hStream: was=CUstream
  void** kernelParams: address

function cuLaunchKernelEx 1 since=11060 launches no-replay twin=_ptsz
  CUlaunchConfig* config: array 6
  CUfunction f: kernel
  void** kernelParams: address
  void** extra: address

# These tell the kernels' names, or that a handle may come to mean another kernel.
function cuModuleGetFunction 1 since=2000 query irregular no-replay
  CUfunction* hfunc: output
  CUmodule hmod
  char* name: address

function cuLibraryGetKernel 1 since=12000 query irregular no-replay
  CUkernel* pKernel: output
  CUlibrary library
  char* name: address

function cuKernelGetFunction 1 since=12000 query irregular no-replay
  CUfunction* pFunc: output
  CUkernel kernel

function cuModuleUnload 1 since=2000 irregular no-replay
  CUmodule hmod

function cuLibraryUnload 1 since=12000 irregular no-replay
  CUlibrary library
