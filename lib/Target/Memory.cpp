// The generated conversions between memories or pipes and their names.

#include "Target/Memory.h"

#include "Target/Memory.cpp.inc"
