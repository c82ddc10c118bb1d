// The extension module `tilewright._core`.

#include "Bindings.h"

using namespace tilewright::python;

NB_MODULE(_core, module) {
  bindBuilder(module);
  bindValues(module);
  bindProgram(module);
  bindDispatch(module);
}
