// How many blocks a launch may start on this device.

#pragma once

#include "acl/acl.h"

#include <cstdint>
#include <stdexcept>
#include <string>

namespace tilewright_project {

/// The device is asked, since it may be a smaller part than the kernel's
/// target.
inline uint32_t coresOfDevice(aclrtDevAttr kind) {
  int32_t device = 0;
  int64_t cores = 0;
  if (aclrtGetDevice(&device) != ACL_SUCCESS ||
      aclrtGetDeviceInfo(device, kind, &cores) != ACL_SUCCESS)
    throw std::runtime_error("cannot ask the device for its cores");
  return static_cast<uint32_t>(cores);
}

/// For a kernel that loops over the rest. Its arithmetic relies on the limit.
inline uint32_t atMost(uint32_t blocks, uint32_t most) {
  if (blocks > uint32_t{1} << 24)
    throw std::runtime_error("a launch has at most 16777216 blocks, but got " +
                             std::to_string(blocks));
  return blocks < most ? blocks : most;
}

/// For a kernel with a barrier, at which more blocks than cores would hang.
inline uint32_t allAtOnce(uint32_t blocks, uint32_t cores) {
  if (blocks > cores)
    throw std::runtime_error(
        "sync_all needs all " + std::to_string(blocks) +
        " blocks to run at once, but the device runs at most " +
        std::to_string(cores));
  return blocks;
}

} // namespace tilewright_project
