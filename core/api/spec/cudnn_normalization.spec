# Batch, local and general normalisation.
library cudnn

function cudnnCreateLRNDescriptor 7-9
  cudnnLRNDescriptor_t* normDesc: creates

function cudnnSetLRNDescriptor 7-9
  cudnnLRNDescriptor_t normDesc: sets
  unsigned lrnN
  double lrnAlpha
  double lrnBeta
  double lrnK

function cudnnGetLRNDescriptor 7-9
  cudnnLRNDescriptor_t normDesc
  unsigned* lrnN: output
  double* lrnAlpha: output
  double* lrnBeta: output
  double* lrnK: output

function cudnnDestroyLRNDescriptor 7-9
  cudnnLRNDescriptor_t lrnDesc: destroys

function cudnnLRNCrossChannelForward 7-9 launches
  cudnnHandle_t handle
  cudnnLRNDescriptor_t normDesc
  cudnnLRNMode_t lrnMode
  const void* alpha: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t yDesc
  void* y: out yDesc

function cudnnDivisiveNormalizationForward 7-9 launches
  cudnnHandle_t handle
  cudnnLRNDescriptor_t normDesc
  cudnnDivNormMode_t mode
  const void* alpha: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  const void* means: in xDesc
  void* temp: workspace xDesc
  void* temp2: workspace xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t yDesc
  void* y: out yDesc

function cudnnDeriveBNTensorDescriptor 7-9
  cudnnTensorDescriptor_t derivedBnDesc: fills
  cudnnTensorDescriptor_t xDesc
  cudnnBatchNormMode_t mode

function cudnnBatchNormalizationForwardInference 7-9 launches
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  const void* alpha: scale xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  cudnnTensorDescriptor_t yDesc
  void* y: out yDesc
  cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc
  const void* bnScale: in bnScaleBiasMeanVarDesc
  const void* bnBias: in bnScaleBiasMeanVarDesc
  const void* estimatedMean: in bnScaleBiasMeanVarDesc
  const void* estimatedVariance: in bnScaleBiasMeanVarDesc
  double epsilon

function cudnnDeriveNormTensorDescriptor 8-9
  cudnnTensorDescriptor_t derivedNormScaleBiasDesc: fills
  cudnnTensorDescriptor_t derivedNormMeanVarDesc: fills
  cudnnTensorDescriptor_t xDesc
  cudnnNormMode_t mode
  int groupCnt

function cudnnNormalizationForwardInference 8-9 launches
  cudnnHandle_t handle
  cudnnNormMode_t mode
  cudnnNormOps_t normOps
  cudnnNormAlgo_t algo
  const void* alpha: scale xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  cudnnTensorDescriptor_t normScaleBiasDesc
  const void* normScale: in normScaleBiasDesc
  const void* normBias: in normScaleBiasDesc
  cudnnTensorDescriptor_t normMeanVarDesc
  const void* estimatedMean: in normMeanVarDesc
  const void* estimatedVariance: in normMeanVarDesc
  cudnnTensorDescriptor_t zDesc
  const void* z: in zDesc
  cudnnActivationDescriptor_t activationDesc
  cudnnTensorDescriptor_t yDesc
  void* y: out yDesc
  double epsilon
  int groupCnt

function cudnnLRNCrossChannelBackward 7-9 launches
  cudnnHandle_t handle
  cudnnLRNDescriptor_t normDesc
  cudnnLRNMode_t lrnMode
  const void* alpha: scale yDesc
  cudnnTensorDescriptor_t yDesc
  const void* y: in yDesc
  cudnnTensorDescriptor_t dyDesc
  const void* dy: in dyDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  const void* beta: scale yDesc
  cudnnTensorDescriptor_t dxDesc
  void* dx: out dxDesc

function cudnnDivisiveNormalizationBackward 7-9 launches
  cudnnHandle_t handle
  cudnnLRNDescriptor_t normDesc
  cudnnDivNormMode_t mode
  const void* alpha: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  const void* means: in xDesc
  const void* dy: in xDesc
  void* temp: workspace xDesc
  void* temp2: workspace xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t dXdMeansDesc
  void* dx: out dXdMeansDesc
  void* dMeans: out dXdMeansDesc

function cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize 7-9 frequent
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  cudnnBatchNormOps_t bnOps
  cudnnTensorDescriptor_t xDesc
  cudnnTensorDescriptor_t zDesc
  cudnnTensorDescriptor_t yDesc
  cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc
  cudnnActivationDescriptor_t activationDesc
  size_t* sizeInBytes: output

function cudnnGetBatchNormalizationBackwardExWorkspaceSize 7-9 frequent
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  cudnnBatchNormOps_t bnOps
  cudnnTensorDescriptor_t xDesc
  cudnnTensorDescriptor_t yDesc
  cudnnTensorDescriptor_t dyDesc
  cudnnTensorDescriptor_t dzDesc
  cudnnTensorDescriptor_t dxDesc
  cudnnTensorDescriptor_t dBnScaleBiasDesc
  cudnnActivationDescriptor_t activationDesc
  size_t* sizeInBytes: output

function cudnnGetBatchNormalizationTrainingExReserveSpaceSize 7-9 frequent
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  cudnnBatchNormOps_t bnOps
  cudnnActivationDescriptor_t activationDesc
  cudnnTensorDescriptor_t xDesc
  size_t* sizeInBytes: output

function cudnnBatchNormalizationForwardTraining 7-9 launches
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  const void* alpha: scale xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  cudnnTensorDescriptor_t yDesc
  void* y: out yDesc
  cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc
  const void* bnScale: in bnScaleBiasMeanVarDesc
  const void* bnBias: in bnScaleBiasMeanVarDesc
  double exponentialAverageFactor
  void* resultRunningMean: changes bnScaleBiasMeanVarDesc
  void* resultRunningVariance: changes bnScaleBiasMeanVarDesc
  double epsilon
  void* resultSaveMean: out bnScaleBiasMeanVarDesc
  void* resultSaveInvVariance: out bnScaleBiasMeanVarDesc

function cudnnBatchNormalizationForwardTrainingEx 7-9 launches frequent
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  cudnnBatchNormOps_t bnOps
  const void* alpha: scale xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* xData: in xDesc
  cudnnTensorDescriptor_t zDesc
  const void* zData: in zDesc
  cudnnTensorDescriptor_t yDesc
  void* yData: out yDesc
  cudnnTensorDescriptor_t bnScaleBiasMeanVarDesc
  const void* bnScale: in bnScaleBiasMeanVarDesc
  const void* bnBias: in bnScaleBiasMeanVarDesc
  double exponentialAverageFactor
  void* resultRunningMean: changes bnScaleBiasMeanVarDesc
  void* resultRunningVariance: changes bnScaleBiasMeanVarDesc
  double epsilon
  void* resultSaveMean: out bnScaleBiasMeanVarDesc
  void* resultSaveInvVariance: out bnScaleBiasMeanVarDesc
  cudnnActivationDescriptor_t activationDesc
  void* workspace: workspace workSpaceSizeInBytes
  size_t workSpaceSizeInBytes
  void* reserveSpace: produces reserveSpaceSizeInBytes
  size_t reserveSpaceSizeInBytes
  sizes cudnnGetBatchNormalizationForwardTrainingExWorkspaceSize sizeInBytes=workSpaceSizeInBytes
  sizes cudnnGetBatchNormalizationTrainingExReserveSpaceSize sizeInBytes=reserveSpaceSizeInBytes

function cudnnBatchNormalizationBackward 7-9 launches
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  const void* alphaDataDiff: scale xDesc
  const void* betaDataDiff: scale xDesc
  const void* alphaParamDiff: scale xDesc
  const void* betaParamDiff: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* x: in xDesc
  cudnnTensorDescriptor_t dyDesc
  const void* dy: in dyDesc
  cudnnTensorDescriptor_t dxDesc
  void* dx: out dxDesc
  cudnnTensorDescriptor_t dBnScaleBiasDesc
  const void* bnScale: in dBnScaleBiasDesc
  void* dBnScaleResult: out dBnScaleBiasDesc
  void* dBnBiasResult: out dBnScaleBiasDesc
  double epsilon
  const void* savedMean: in dBnScaleBiasDesc
  const void* savedInvVariance: in dBnScaleBiasDesc

function cudnnBatchNormalizationBackwardEx 7-9 launches frequent
  cudnnHandle_t handle
  cudnnBatchNormMode_t mode
  cudnnBatchNormOps_t bnOps
  const void* alphaDataDiff: scale xDesc
  const void* betaDataDiff: scale xDesc
  const void* alphaParamDiff: scale xDesc
  const void* betaParamDiff: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* xData: in xDesc
  cudnnTensorDescriptor_t yDesc
  const void* yData: in yDesc
  cudnnTensorDescriptor_t dyDesc
  const void* dyData: in dyDesc
  cudnnTensorDescriptor_t dzDesc
  void* dzData: out dzDesc
  cudnnTensorDescriptor_t dxDesc
  void* dxData: out dxDesc
  cudnnTensorDescriptor_t dBnScaleBiasDesc
  const void* bnScaleData: in dBnScaleBiasDesc
  const void* bnBiasData: in dBnScaleBiasDesc
  void* dBnScaleData: out dBnScaleBiasDesc
  void* dBnBiasData: out dBnScaleBiasDesc
  double epsilon
  const void* savedMean: in dBnScaleBiasDesc
  const void* savedInvVariance: in dBnScaleBiasDesc
  cudnnActivationDescriptor_t activationDesc
  void* workSpace: workspace workSpaceSizeInBytes
  size_t workSpaceSizeInBytes
  void* reserveSpace: consumes reserveSpaceSizeInBytes
  size_t reserveSpaceSizeInBytes
  sizes cudnnGetBatchNormalizationBackwardExWorkspaceSize sizeInBytes=workSpaceSizeInBytes
  sizes cudnnGetBatchNormalizationTrainingExReserveSpaceSize sizeInBytes=reserveSpaceSizeInBytes

function cudnnGetNormalizationForwardTrainingWorkspaceSize 8-9
  cudnnHandle_t handle
  cudnnNormMode_t mode
  cudnnNormOps_t normOps
  cudnnNormAlgo_t algo
  cudnnTensorDescriptor_t xDesc
  cudnnTensorDescriptor_t zDesc
  cudnnTensorDescriptor_t yDesc
  cudnnTensorDescriptor_t normScaleBiasDesc
  cudnnActivationDescriptor_t activationDesc
  cudnnTensorDescriptor_t normMeanVarDesc
  size_t* sizeInBytes: output
  int groupCnt

function cudnnGetNormalizationBackwardWorkspaceSize 8-9
  cudnnHandle_t handle
  cudnnNormMode_t mode
  cudnnNormOps_t normOps
  cudnnNormAlgo_t algo
  cudnnTensorDescriptor_t xDesc
  cudnnTensorDescriptor_t yDesc
  cudnnTensorDescriptor_t dyDesc
  cudnnTensorDescriptor_t dzDesc
  cudnnTensorDescriptor_t dxDesc
  cudnnTensorDescriptor_t dNormScaleBiasDesc
  cudnnActivationDescriptor_t activationDesc
  cudnnTensorDescriptor_t normMeanVarDesc
  size_t* sizeInBytes: output
  int groupCnt

function cudnnGetNormalizationTrainingReserveSpaceSize 8-9
  cudnnHandle_t handle
  cudnnNormMode_t mode
  cudnnNormOps_t normOps
  cudnnNormAlgo_t algo
  cudnnActivationDescriptor_t activationDesc
  cudnnTensorDescriptor_t xDesc
  size_t* sizeInBytes: output
  int groupCnt

function cudnnNormalizationForwardTraining 8-9 launches
  cudnnHandle_t handle
  cudnnNormMode_t mode
  cudnnNormOps_t normOps
  cudnnNormAlgo_t algo
  const void* alpha: scale xDesc
  const void* beta: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* xData: in xDesc
  cudnnTensorDescriptor_t normScaleBiasDesc
  const void* normScale: in normScaleBiasDesc
  const void* normBias: in normScaleBiasDesc
  double exponentialAverageFactor
  cudnnTensorDescriptor_t normMeanVarDesc
  void* resultRunningMean: changes normMeanVarDesc
  void* resultRunningVariance: changes normMeanVarDesc
  double epsilon
  void* resultSaveMean: out normMeanVarDesc
  void* resultSaveInvVariance: out normMeanVarDesc
  cudnnActivationDescriptor_t activationDesc
  cudnnTensorDescriptor_t zDesc
  const void* zData: in zDesc
  cudnnTensorDescriptor_t yDesc
  void* yData: out yDesc
  void* workspace: workspace workSpaceSizeInBytes
  size_t workSpaceSizeInBytes
  void* reserveSpace: produces reserveSpaceSizeInBytes
  size_t reserveSpaceSizeInBytes
  int groupCnt
  sizes cudnnGetNormalizationForwardTrainingWorkspaceSize sizeInBytes=workSpaceSizeInBytes
  sizes cudnnGetNormalizationTrainingReserveSpaceSize sizeInBytes=reserveSpaceSizeInBytes

function cudnnNormalizationBackward 8-9 launches
  cudnnHandle_t handle
  cudnnNormMode_t mode
  cudnnNormOps_t normOps
  cudnnNormAlgo_t algo
  const void* alphaDataDiff: scale xDesc
  const void* betaDataDiff: scale xDesc
  const void* alphaParamDiff: scale xDesc
  const void* betaParamDiff: scale xDesc
  cudnnTensorDescriptor_t xDesc
  const void* xData: in xDesc
  cudnnTensorDescriptor_t yDesc
  const void* yData: in yDesc
  cudnnTensorDescriptor_t dyDesc
  const void* dyData: in dyDesc
  cudnnTensorDescriptor_t dzDesc
  void* dzData: out dzDesc
  cudnnTensorDescriptor_t dxDesc
  void* dxData: out dxDesc
  cudnnTensorDescriptor_t dNormScaleBiasDesc
  const void* normScaleData: in dNormScaleBiasDesc
  const void* normBiasData: in dNormScaleBiasDesc
  void* dNormScaleData: out dNormScaleBiasDesc
  void* dNormBiasData: out dNormScaleBiasDesc
  double epsilon
  cudnnTensorDescriptor_t normMeanVarDesc
  const void* savedMean: in normMeanVarDesc
  const void* savedInvVariance: in normMeanVarDesc
  cudnnActivationDescriptor_t activationDesc
  void* workSpace: workspace workSpaceSizeInBytes
  size_t workSpaceSizeInBytes
  void* reserveSpace: consumes reserveSpaceSizeInBytes
  size_t reserveSpaceSizeInBytes
  int groupCnt
  sizes cudnnGetNormalizationBackwardWorkspaceSize sizeInBytes=workSpaceSizeInBytes
  sizes cudnnGetNormalizationTrainingReserveSpaceSize sizeInBytes=reserveSpaceSizeInBytes
