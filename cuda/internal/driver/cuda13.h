// Lets gorgonia.org/cu v0.9.6 compile against CUDA 13, whose header gave five calls new arguments.
// The driver still exports the old ones. Pass this file to cgo with -include.
#ifndef __ASSEMBLER__
#include <cuda.h>
#if CUDA_VERSION >= 13000
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate_v2
CUresult cuCtxCreate_v2(CUcontext *, unsigned int flags, CUdevice);
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode *from, const CUgraphNode *to, size_t);
CUresult cuGraphGetEdges(CUgraph, CUgraphNode *from, CUgraphNode *to, size_t *);
#endif
#endif
