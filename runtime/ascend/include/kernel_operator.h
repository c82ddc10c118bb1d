// Ascend C on the host CPU: the language's extensions, and the API over the
// simulator's library. Every kernel parses this, so it includes no header of
// the C++ library.

#pragma once

#if __NPU_ARCH__ != 2201 && __NPU_ARCH__ != 3510
#error "__NPU_ARCH__ must be 2201 (Ascend 910B) or 3510 (Ascend 950)"
#endif

#include "ascendc/Api.h"

// A kernel's kind is read from its text, so the qualifiers mean nothing here.
// `tilewright cc` reads them after preprocessing, and removes them itself.
#ifndef TILEWRIGHT_CC
#define __global__
#define __aicore__
#define __host__
#define __vector__
#define __cube__
#define __mix__(cube, vector)
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define __schedmode__(mode)
#endif
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __kfc_workspace__

#define GM_ADDR uint8_t *
#define g_coreType                                                             \
  (::tilewright::sim::coreId().isCube ? ::AscendC::AIC : ::AscendC::AIV)
#define ASCEND_IS_AIC (::tilewright::sim::coreId().isCube)
#define ASCEND_IS_AIV (!::tilewright::sim::coreId().isCube)
#define ASCEND_IS_NOT_AIC ASCEND_IS_AIV
#define ASCEND_IS_NOT_AIV ASCEND_IS_AIC

#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#define ASSERT(...) ascendc_assert(__VA_ARGS__)
#define ASCENDC_ASSERT(condition, ...) ascendc_assert(condition)
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

namespace tilewright::sim {
/// A built-in variable whose value depends on the core that reads it.
template <int64_t CoreId::*Member>
struct BuiltIn {
  operator int64_t() const { return coreId().*Member; }
};
} // namespace tilewright::sim

inline constexpr tilewright::sim::BuiltIn<&tilewright::sim::CoreId::block>
    block_idx;
inline constexpr tilewright::sim::BuiltIn<&tilewright::sim::CoreId::blocks>
    block_num;
inline int64_t get_block_idx() { return block_idx; }
inline int64_t get_block_num() { return block_num; }

namespace AscendC {
inline constexpr uint32_t TOTAL_UB_SIZE =
    (__NPU_ARCH__ == 3510 ? 248 : 192) * 1024;
#if __NPU_ARCH__ == 3510
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
inline uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetVecLen() { return ONE_REPEAT_BYTE_SIZE; }
#endif
} // namespace AscendC
