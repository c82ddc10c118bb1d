// The generated conversions between memories or pipes and their names.

#include "tilewright/Target/Memory.h"

#include "tilewright/Target/Memory.cpp.inc"
