// The parts of the extension module.

#pragma once

#include "mlir/IR/BuiltinOps.h"

#include <nanobind/nanobind.h>

namespace tilewright::python {

namespace nb = nanobind;

void bindBuilder(nb::module_ &module);
void bindDispatch(nb::module_ &module);
void bindProgram(nb::module_ &module);
void bindValues(nb::module_ &module);

/// The module of a `Builder`, which owns it.
mlir::ModuleOp moduleOf(nb::handle builder);

} // namespace tilewright::python
