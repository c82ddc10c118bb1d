// What a launch does about PyTorch, which only the user's program imports.

#pragma once

#include "Bindings.h"

namespace tilewright::python {

bool isTorchTensor(nb::handle value);

/// A function that calls its first argument with the rest. It keeps
/// `torch.compile` from taking our own Python for a part of the user's model.
nb::handle eagerCaller();

/// Calls a function of `_runtime/pytorch.py`.
nb::object askPyTorch(const char *function, nb::handle argument);

} // namespace tilewright::python
