// The parts of the extension module.

#pragma once

#include "Launch/Source.h"

#include <nanobind/nanobind.h>

namespace tilewright::python {

namespace nb = nanobind;

void bindBuilder(nb::module_ &module);
void bindDispatch(nb::module_ &module);
void bindProgram(nb::module_ &module);
void bindValues(nb::module_ &module);

/// Takes its module from a `Builder`.
ParsedModule finish(nb::handle builder);

} // namespace tilewright::python
