// Launches from Python, and raises the driver's errors as exceptions.

#pragma once

#include "Values.h"

#include "tilewright/Driver/Program.h"

namespace tilewright::python {

/// A message as `tilewright._errors.Message`.
nb::object toPython(const Message &message);

[[noreturn]] void raiseError(llvm::Error error);

inline void check(llvm::Error error) {
  if (error)
    raiseError(std::move(error));
}

/// Runs a kernel, whose prints go to `sys.stdout`.
void launch(Program &program, const PassedValues &values, const Grid &grid,
            Profile *profile = nullptr);

} // namespace tilewright::python
