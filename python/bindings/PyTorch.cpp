// What a launch does about PyTorch, which only the user's program imports.

#include "PyTorch.h"

using namespace tilewright;
using namespace tilewright::python;

/// The module if it has been imported, or else an invalid handle.
static nb::handle importedModule(const char *name) {
  return PyDict_GetItemString(PyImport_GetModuleDict(), name);
}

bool python::isTorchTensor(nb::handle value) {
  nb::handle torch = importedModule("torch");
  nb::object type =
      torch ? nb::getattr(torch, "Tensor", nb::handle()) : nb::object();
  return type && nb::isinstance(value, type);
}

nb::handle python::eagerCaller() {
  // Imports release the GIL, so they must not initialise a static.
  static nb::handle plain, shielded;
  if (!plain)
    plain = nb::object(nb::module_::import_("operator").attr("call")).release();
  if (!shielded && importedModule("torch._dynamo"))
    shielded =
        nb::module_::import_("torch.compiler").attr("disable")(plain).release();
  return shielded ? shielded : plain;
}

nb::object python::askPyTorch(const char *function, nb::handle argument) {
  constexpr const char *kName = "tilewright._runtime.pytorch";
  static nb::handle module;
  if (!module)
    module = eagerCaller()(
                 nb::module_::import_("importlib").attr("import_module"), kName)
                 .release();
  return eagerCaller()(module.attr(function), argument);
}
