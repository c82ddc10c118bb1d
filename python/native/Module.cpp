// The extension module `tilewright._native`.

#include "Bindings.h"

using namespace tilewright::python;

NB_MODULE(_native, module) {
  bindBuilder(module);
  bindValues(module);
  bindProgram(module);
  bindDispatch(module);
}
