// Which of the memory that a strided array spans is its own.

#pragma once

#include "tilewright/Launch/Arguments.h"

namespace tilewright {

/// The layout that `native/Gaps.h` reads, with `unit` offsets to an element.
std::vector<int64_t> layoutOf(const Argument &array, int64_t unit = 1);

} // namespace tilewright
