// The vendor's header for printf.

#pragma once

#include "kernel_operator.h"
