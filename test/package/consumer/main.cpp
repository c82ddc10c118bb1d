// A program outside the project, which compiles and runs a kernel through the
// installed library.

#include "tilewright/Driver/Program.h"

#include <array>

using namespace tilewright;

static constexpr const char *kSquare = R"(
!g = tensor<5xf32, #asctile.global>
!t = tensor<5xf32, #asctile.local<UB>>
func.func @square(%p: memref<*xf32, 22>) {
  %zero = arith.constant 0 : i32
  %g = asctile.tensor %p() : memref<*xf32, 22>, !g
  %x = asctile.load %g[%zero] : !g, !t
  %y = arith.mulf %x, %x : !t
  asctile.store %y, %g[%zero] : !t, !g
  return
})";

int main() {
  llvm::ExitOnError check;
  std::array<float, 5> data = {1, 2, 3, 4, 5};
  auto program = check(Program::fromText(kSquare, "square.mlir", Options()));
  check(program->launch(
      Argument::array(DType::F32, data.data(), sizeof(data), true), Launch()));
  return data == std::array<float, 5>{1, 4, 9, 16, 25} ? 0 : 1;
}
