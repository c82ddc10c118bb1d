// The ACL host calls. Programs often ignore what these return, so a call that
// fails also says why on standard error.

#include "Host/Device.h"

#include "Checker/Report.h"
#include "Machine/Chip.h"

#include <chrono>
#include <cstdio>
#include <cstring>
#include <map>
#include <mutex>
#include <sys/mman.h>
#include <utility>

using namespace tilewright::sim;

namespace {

constexpr size_t kMaxBytes = size_t{1} << 46;

using TimePoint = std::chrono::steady_clock::time_point;

struct Allocations {
  std::mutex mutex;
  std::map<const char *, size_t, std::less<>> bytesAt;
};

/// Never destroyed: a program's own statics may free memory at exit.
Allocations &allocations() {
  static auto *all = new Allocations;
  return *all;
}

thread_local std::string recentMessage;
thread_local aclError recentError = ACL_SUCCESS, pendingError = ACL_SUCCESS;

aclError refuse(const char *call, const std::string &why,
                aclError code = ACL_ERROR_INVALID_PARAM) {
  recentMessage = call + (": " + why);
  std::fprintf(stderr, "warning: %s\n", recentMessage.c_str());
  return recentError = code;
}

template <typename T>
aclError give(const char *call, T *result, T value) {
  if (!result)
    return refuse(call, "the result's address is null");
  *result = value;
  return ACL_SUCCESS;
}

/// Contexts and streams hold nothing, so one address serves for them all.
void *anyHandle() { return &allocations(); }

aclError checkDevice(const char *call, int32_t device) {
  return device < 0 ? refuse(call, text("there is no device %d", device))
                    : ACL_SUCCESS;
}

/// The bytes from `pointer` to the end of its allocation, if it has one.
std::optional<size_t> roomAt(const void *pointer) {
  const auto *at = static_cast<const char *>(pointer);
  const std::scoped_lock lock(allocations().mutex);
  auto next = allocations().bytesAt.upper_bound(at);
  if (next == allocations().bytesAt.begin())
    return std::nullopt;
  const auto [begin, bytes] = *--next;
  return at <= begin + bytes ? std::optional<size_t>(begin + bytes - at)
                             : std::nullopt;
}

aclError checkRange(const char *call, const char *role, const void *pointer,
                    size_t bytes) {
  if (!pointer)
    return refuse(call, text("the %s is null", role));
  const std::optional<size_t> room = roomAt(pointer);
  if (room && *room < bytes)
    return refuse(call, text("the %s has %zu bytes left in its allocation, "
                             "not %zu",
                             role, *room, bytes));
  return ACL_SUCCESS;
}

aclError checkDestination(const char *call, void *to, size_t room,
                          size_t bytes) {
  if (bytes > room)
    return refuse(call, text("%zu bytes do not fit in %zu", bytes, room));
  return checkRange(call, "destination", to, bytes);
}

} // namespace

std::vector<Array> tilewright::sim::deviceArrays() {
  const std::scoped_lock lock(allocations().mutex);
  std::vector<Array> arrays;
  for (const auto &[begin, bytes] : allocations().bytesAt)
    arrays.push_back({const_cast<char *>(begin), bytes, {}});
  return arrays;
}

void tilewright::sim::deferDeviceError(std::string message) {
  recentMessage = std::move(message);
  recentError = pendingError = ACL_ERROR_RT_AICORE_EXCEPTION;
}

aclError aclInit(const char *) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }

const char *aclGetRecentErrMsg() {
  static thread_local std::string taken;
  taken = std::exchange(recentMessage, {});
  return taken.empty() ? nullptr : taken.c_str();
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
  return std::exchange(recentError, ACL_SUCCESS);
}

aclError aclrtGetDeviceCount(uint32_t *count) {
  return give(__func__, count, 1u);
}
aclError aclrtGetDevice(int32_t *device) { return give(__func__, device, 0); }
aclError tilewright::sim::deviceInfo(int arch, const char *part,
                                     uint32_t device, aclrtDevAttr attribute,
                                     int64_t *value) {
  constexpr const char *kApi = "aclrtGetDeviceInfo";
  if (const aclError error = checkDevice(kApi, static_cast<int32_t>(device)))
    return error;
  const int64_t perCube = attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? 2 : 1;
  return give(kApi, value, perCube * findPart(arch, part)->cubeCores);
}
aclError aclrtSetDevice(int32_t device) {
  return checkDevice(__func__, device);
}
aclError aclrtResetDevice(int32_t device) {
  return checkDevice(__func__, device);
}
aclError aclrtGetRunMode(aclrtRunMode *mode) {
  return give(__func__, mode, ACL_HOST);
}
aclError aclrtSynchronizeDevice() {
  return std::exchange(pendingError, ACL_SUCCESS);
}

aclError aclrtCreateContext(aclrtContext *context, int32_t device) {
  const aclError error = checkDevice(__func__, device);
  return error ? error : give(__func__, context, anyHandle());
}
aclError aclrtSetCurrentContext(aclrtContext) { return ACL_SUCCESS; }
aclError aclrtDestroyContext(aclrtContext) { return ACL_SUCCESS; }

aclError aclrtCreateStream(aclrtStream *stream) {
  return give(__func__, stream, anyHandle());
}
aclError aclrtDestroyStream(aclrtStream) { return ACL_SUCCESS; }
aclError aclrtSynchronizeStream(aclrtStream) {
  return aclrtSynchronizeDevice();
}
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream, int32_t) {
  return aclrtSynchronizeDevice();
}

aclError aclrtCreateEvent(aclrtEvent *event) {
  return give<void *>(__func__, event, event ? new TimePoint() : nullptr);
}
aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t) {
  return aclrtCreateEvent(event);
}
aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t) {
  return aclrtCreateEvent(event);
}
aclError aclrtDestroyEvent(aclrtEvent event) {
  delete static_cast<TimePoint *>(event);
  return ACL_SUCCESS;
}
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) {
  return give(__func__, static_cast<TimePoint *>(event),
              std::chrono::steady_clock::now());
}
aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent) { return ACL_SUCCESS; }
aclError aclrtSynchronizeEvent(aclrtEvent) { return aclrtSynchronizeDevice(); }
aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent start,
                               aclrtEvent end) {
  if (!start || !end)
    return refuse(__func__, "an event is null");
  const std::chrono::duration<float, std::milli> elapsed =
      *static_cast<TimePoint *>(end) - *static_cast<TimePoint *>(start);
  return give(__func__, milliseconds, elapsed.count());
}

aclError aclrtMalloc(void **pointer, size_t bytes, aclrtMemMallocPolicy) {
  if (!pointer || bytes == 0 || bytes > kMaxBytes)
    return refuse(__func__, text("cannot allocate %zu bytes", bytes));
  // A device rounds each allocation up to whole blocks.
  bytes = roundUp(static_cast<int64_t>(bytes), kBlock);
  // The spare byte keeps the next allocation from starting where this one ends.
  void *memory = mmap(nullptr, bytes + 1, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return refuse(__func__, text("the host has no room for %zu bytes", bytes),
                  ACL_ERROR_BAD_ALLOC);
  const std::scoped_lock lock(allocations().mutex);
  allocations().bytesAt[static_cast<char *>(memory)] = bytes;
  return give(__func__, pointer, memory);
}

aclError aclrtFree(void *pointer) {
  const std::scoped_lock lock(allocations().mutex);
  const auto block =
      allocations().bytesAt.extract(static_cast<char *>(pointer));
  if (!block)
    return refuse(__func__, "the pointer is not a live one from aclrtMalloc");
  munmap(pointer, block.mapped() + 1);
  return ACL_SUCCESS;
}

aclError aclrtMallocHost(void **pointer, size_t bytes) {
  void *memory = pointer && bytes ? std::calloc(bytes, 1) : nullptr;
  return memory ? give(__func__, pointer, memory)
                : refuse(__func__, text("cannot allocate %zu bytes", bytes));
}

aclError aclrtFreeHost(void *pointer) {
  if (roomAt(pointer))
    return refuse(__func__, "the pointer is device memory; use aclrtFree");
  std::free(pointer);
  return ACL_SUCCESS;
}

aclError aclrtMemcpy(void *to, size_t room, const void *from, size_t bytes,
                     aclrtMemcpyKind) {
  if (bytes == 0)
    return ACL_SUCCESS;
  // The addresses show the direction, whatever the caller says it is.
  if (aclError error = checkDestination(__func__, to, room, bytes))
    return error;
  if (aclError error = checkRange(__func__, "source", from, bytes))
    return error;
  std::memmove(to, from, bytes);
  return ACL_SUCCESS;
}

aclError aclrtMemcpyAsync(void *to, size_t room, const void *from, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream) {
  return aclrtMemcpy(to, room, from, bytes, kind);
}

aclError aclrtMemset(void *to, size_t room, int32_t value, size_t bytes) {
  if (aclError error = checkDestination(__func__, to, room, bytes))
    return error;
  std::memset(to, value, bytes);
  return ACL_SUCCESS;
}

aclError aclrtMemsetAsync(void *to, size_t room, int32_t value, size_t bytes,
                          aclrtStream) {
  return aclrtMemset(to, room, value, bytes);
}

float aclFloat16ToFloat(aclFloat16 value) { return std::bit_cast<half>(value); }
aclFloat16 aclFloatToFloat16(float value) { return half(value).bits; }
