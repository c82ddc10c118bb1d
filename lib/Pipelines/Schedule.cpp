// The means by which pipelines are put together.

#include "Pipelines/Pipelines.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tilewright;

void Schedule::add(std::unique_ptr<Pass> pass) {
  if (pass->getOpName() == func::FuncOp::getOperationName())
    passes.addNestedPass<func::FuncOp>(std::move(pass));
  else
    passes.addPass(std::move(pass));
}

void Schedule::addOptional(std::unique_ptr<Pass> pass) {
  StringRef flag = pass->getArgument();
  optionalFlags.push_back(flag);
  if (!llvm::is_contained(llvm::split(options.disablePasses, ','), flag))
    add(std::move(pass));
}

void Schedule::canonicalize() { add(createCanonicalizerPass()); }

void Schedule::cleanUp() {
  canonicalize();
  add(createCSEPass());
}

void Schedule::endStage() {
  for (StringRef flag : llvm::split(options.betweenStages, ','))
    if (!flag.empty())
      add(flag == "canonicalize" ? createCanonicalizerPass()
          : flag == "cse"        ? createCSEPass()
                                 : createLoopInvariantCodeMotionPass());
}

std::unique_ptr<Pass> tilewright::createInlinePass() {
  return createInlinerPass({}, [](OpPassManager &) {});
}
