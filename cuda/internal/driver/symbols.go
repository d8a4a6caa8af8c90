package driver

import "github.com/schur/schur/cuda/internal/native"

// symbols serves CUDA 12 and 13. The names are exact: a bare name beside a _v2 one is an older function.
type symbols struct {
	Init               native.Func `sym:"cuInit"`
	DriverGetVersion   native.Func `sym:"cuDriverGetVersion"`
	DeviceGetCount     native.Func `sym:"cuDeviceGetCount"`
	DeviceGet          native.Func `sym:"cuDeviceGet"`
	DeviceGetName      native.Func `sym:"cuDeviceGetName"`
	DeviceGetUUID      native.Func `sym:"cuDeviceGetUuid_v2"`
	DeviceGetAttribute native.Func `sym:"cuDeviceGetAttribute"`
	DeviceTotalMem     native.Func `sym:"cuDeviceTotalMem_v2"`
	PrimaryCtxRetain   native.Func `sym:"cuDevicePrimaryCtxRetain"`
	PrimaryCtxRelease  native.Func `sym:"cuDevicePrimaryCtxRelease_v2"`
	CtxPushCurrent     native.Func `sym:"cuCtxPushCurrent_v2"`
	CtxPopCurrent      native.Func `sym:"cuCtxPopCurrent_v2"`
	MemAlloc           native.Func `sym:"cuMemAlloc_v2"`
	MemFree            native.Func `sym:"cuMemFree_v2"`
	MemGetAddressRange native.Func `sym:"cuMemGetAddressRange_v2"`
	MemHostAlloc       native.Func `sym:"cuMemHostAlloc"`
	MemFreeHost        native.Func `sym:"cuMemFreeHost"`
	MemcpyHtoDAsync    native.Func `sym:"cuMemcpyHtoDAsync_v2"`
	MemcpyDtoHAsync    native.Func `sym:"cuMemcpyDtoHAsync_v2"`
	MemcpyDtoDAsync    native.Func `sym:"cuMemcpyDtoDAsync_v2"`
	MemsetD8Async      native.Func `sym:"cuMemsetD8Async"`
	StreamCreate       native.Func `sym:"cuStreamCreate"`
	StreamSynchronize  native.Func `sym:"cuStreamSynchronize"`
	StreamDestroy      native.Func `sym:"cuStreamDestroy_v2"`
	ModuleLoadData     native.Func `sym:"cuModuleLoadData"`
	ModuleGetFunction  native.Func `sym:"cuModuleGetFunction"`
	ModuleUnload       native.Func `sym:"cuModuleUnload"`
	FuncSetAttribute   native.Func `sym:"cuFuncSetAttribute"`
	LaunchKernel       native.Func `sym:"cuLaunchKernel"`
}

//go:uintptrescapes
func check(f native.Func, args ...uintptr) error {
	if code := f.Call(args...); code != 0 {
		return &Error{f.Name, code}
	}
	return nil
}
