// MKL picks its kernels by instruction set only on Intel's processors, and takes slow ones elsewhere, which would
// flatter schur. Preloaded, this answers its question about the vendor, so that the instruction set alone decides.
int mkl_serv_intel_cpu_true(void) { return 1; }
