// The precompiled headers of the `cpu` and `sme` branch, which also needs the
// vector and LLVM dialects.

#pragma once

#include "Support/Precompiled.h"

#include "mlir/Conversion/LLVMCommon/Pattern.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/Support/JSON.h"
