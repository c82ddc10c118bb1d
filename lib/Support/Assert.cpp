// Raises a failed assertion as one of LLVM's fatal errors.

#include "Support/Assert.h"

#include "llvm/ADT/Twine.h"
#include "llvm/Support/ErrorHandling.h"

void tilewright::reportBug(const char *message, const char *file, int line) {
  llvm::report_fatal_error(llvm::Twine(message) + " (" + file + ":" +
                           llvm::Twine(line) + ")");
}
