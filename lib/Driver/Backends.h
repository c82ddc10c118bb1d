// Joins each target to its back end.

#pragma once

#include "Launch/Backend.h"

namespace tilewright {

const Backend &backendOf(const Target &target);

} // namespace tilewright
