// Raises a failed assertion as one of LLVM's fatal errors, which `runGuarded`
// catches along with LLVM's own.

#include "Support/Assert.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

void tilewright::reportBug(const char *message, const char *file, int line) {
  llvm::reportFatalInternalError(llvm::Twine("the assertion \"") + message +
                                 "\" failed at " + file + ":" +
                                 llvm::Twine(line));
}
