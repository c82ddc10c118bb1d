// The ACL host calls that a program needs to launch kernels, on the simulator.
// There is one device, and every call has finished when it returns.

#pragma once

#include "tilewright/sim/Entry.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtContext = void *;
using aclrtStream = void *;
using aclrtEvent = void *;

inline constexpr aclError ACL_SUCCESS = 0;
inline constexpr aclError ACL_ERROR_NONE = 0;
inline constexpr aclError ACL_ERROR_INVALID_PARAM = 100000;
inline constexpr aclError ACL_ERROR_BAD_ALLOC = 200000;
inline constexpr aclError ACL_ERROR_RT_AICORE_EXCEPTION = 507015;

inline constexpr uint32_t ACL_EVENT_SYNC = 1;
inline constexpr uint32_t ACL_EVENT_TIME_LINE = 8;

enum aclrtMemMallocPolicy {
  ACL_MEM_MALLOC_HUGE_FIRST,
  ACL_MEM_MALLOC_HUGE_ONLY,
  ACL_MEM_MALLOC_NORMAL_ONLY,
};

enum aclrtMemcpyKind {
  ACL_MEMCPY_HOST_TO_HOST,
  ACL_MEMCPY_HOST_TO_DEVICE,
  ACL_MEMCPY_DEVICE_TO_HOST,
  ACL_MEMCPY_DEVICE_TO_DEVICE,
  ACL_MEMCPY_DEFAULT,
};

enum aclrtDevAttr {
  ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
  ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
  ACL_DEV_ATTR_VECTOR_CORE_NUM = 201,
};

enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };

#pragma GCC visibility push(default)
extern "C" {

aclError aclInit(const char *configuration);
aclError aclFinalize();
/// What the last failed call of this thread said, or null.
const char *aclGetRecentErrMsg();
aclError aclrtGetLastError(aclrtLastErrLevel level);

aclError aclrtGetDeviceCount(uint32_t *count);
aclError aclrtGetDevice(int32_t *device);
aclError aclrtSetDevice(int32_t device);
aclError aclrtResetDevice(int32_t device);
aclError aclrtGetRunMode(aclrtRunMode *mode);
aclError aclrtSynchronizeDevice();

aclError aclrtCreateContext(aclrtContext *context, int32_t device);
aclError aclrtSetCurrentContext(aclrtContext context);
aclError aclrtDestroyContext(aclrtContext context);

aclError aclrtCreateStream(aclrtStream *stream);
aclError aclrtDestroyStream(aclrtStream stream);
aclError aclrtSynchronizeStream(aclrtStream stream);
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t timeout);

aclError aclrtCreateEvent(aclrtEvent *event);
aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t flag);
aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t flag);
aclError aclrtDestroyEvent(aclrtEvent event);
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream);
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event);
aclError aclrtSynchronizeEvent(aclrtEvent event);
/// By the host's clock: it times the simulator, not a device.
aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent start,
                               aclrtEvent end);

aclError aclrtMalloc(void **pointer, size_t bytes, aclrtMemMallocPolicy policy);
aclError aclrtFree(void *pointer);
aclError aclrtMallocHost(void **pointer, size_t bytes);
aclError aclrtFreeHost(void *pointer);
aclError aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes,
                     aclrtMemcpyKind kind);
aclError aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream);
aclError aclrtMemset(void *to, size_t room, int32_t value, size_t bytes);
aclError aclrtMemsetAsync(void *to, size_t room, int32_t value, size_t bytes,
                          aclrtStream stream);

float aclFloat16ToFloat(aclFloat16 value);
aclFloat16 aclFloatToFloat16(float value);

} // extern "C"
#pragma GCC visibility pop

namespace tilewright::sim {
TILEWRIGHT_SIM_API aclError deviceInfo(int arch, const char *part,
                                       uint32_t device, aclrtDevAttr attribute,
                                       int64_t *value);
} // namespace tilewright::sim

// The device is the part that `tilewright cc` builds the program for.
#ifdef TILEWRIGHT_PART
inline aclError aclrtGetDeviceInfo(uint32_t device, aclrtDevAttr attribute,
                                   int64_t *value) {
  return tilewright::sim::deviceInfo(__NPU_ARCH__, TILEWRIGHT_PART, device,
                                     attribute, value);
}
#endif
