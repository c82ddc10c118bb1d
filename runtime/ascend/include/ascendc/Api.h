// The whole API. The simulator's library exports all that these headers
// declare, so a file that defines any of it includes this one first.

#pragma once

#pragma GCC visibility push(default)
#include "ascendc/Copy.h"
#include "ascendc/Cube.h"
#include "ascendc/Debug.h"
#include "ascendc/Fixpipe.h"
#include "ascendc/Library.h"
#include "ascendc/Permute.h"
#include "ascendc/Pipe.h"
#include "ascendc/Reduce.h"
#include "ascendc/Select.h"
#include "ascendc/Sort.h"
#include "ascendc/Sync.h"
#include "ascendc/System.h"
#include "ascendc/Traits.h"
#include "ascendc/Vector.h"
#pragma GCC visibility pop
