// A bug of the compiler is reported as ours, and the process lives on.

#include "Ascend/Fit/Passes.h"
#include "Launch/Compile.h"
#include "Support/Assert.h"
#include "Support/Files.h"
#include "tilewright/Driver/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"
#include "llvm/Support/FileSystem.h"

#include <gtest/gtest.h>

#include <csignal>
#include <sys/wait.h>

using namespace mlir;
using namespace tilewright;
using llvm::cantFail;
using llvm::Expected;

namespace {

constexpr StringLiteral kKernel = R"(
  func.func @k(%p: memref<*xf32, 22>, %i: i32) {
    %g = asctile.tensor %p() : memref<*xf32, 22>, tensor<1xf32, #asctile.global>
    %v = asctile.get_value %g[%i] : tensor<1xf32, #asctile.global>
    asctile.set_value %v, %g[%i] : f32, tensor<1xf32, #asctile.global>
    return
  })";

struct Step : PassWrapper<Step, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Step)
  using Body = LogicalResult (*)(func::FuncOp);

  Step(StringRef flag, Body body) : flag(flag), body(body) {}
  StringRef getArgument() const override { return flag; }
  void runOnOperation() override {
    if (failed(body(getOperation())))
      signalPassFailure();
  }

  StringRef flag;
  Body body;
};

const Step kIdle("idle", [](func::FuncOp) { return success(); });
const Step kBreak("break", [](func::FuncOp kernel) {
  kernel.setType(FunctionType::get(kernel.getContext(), {}, {}));
  return success();
});
const Step kMend("mend", [](func::FuncOp kernel) {
  kernel.setType(FunctionType::get(kernel.getContext(),
                                   kernel.front().getArgumentTypes(), {}));
  return success();
});
const Step kRefuse("refuse", [](func::FuncOp kernel) -> LogicalResult {
  return kernel.emitError("not this kernel");
});
const Step kGiveUpHalfWay("give-up", [](func::FuncOp kernel) {
  (void)kBreak.body(kernel);
  return kRefuse.body(kernel);
});
const Step kFailSilently("silent", [](func::FuncOp) { return failure(); });
const Step kAssert("assert", [](func::FuncOp kernel) {
  TW_ASSERT(kernel.isExternal(), "a kernel has no body");
  return success();
});
const Step kUnreachable("unreachable", [](func::FuncOp) -> LogicalResult {
  TW_UNREACHABLE("no one comes here");
});
const Step kCrash("crash", [](func::FuncOp) {
  std::raise(SIGSEGV);
  return success();
});
const Step kExitInLLVM("exit", [](func::FuncOp) -> LogicalResult {
  llvm::reportFatalUsageError("cannot select");
});

/// Has only a pipeline, whose passes may be those of fitting's trial lowering.
struct StepsBackend : Backend {
  void buildPipeline(OpPassManager &passes, const Options &) const override {
    auto add = [this](OpPassManager &into, auto &&...) {
      for (const Step *step : steps)
        into.addNestedPass<func::FuncOp>(std::make_unique<Step>(*step));
    };
    if (!isTrial)
      return add(passes);
    passes.addPass(slicing::createFitTiles(add));
  }
  LogicalResult translate(ModuleOp, const Options &, Kernel &) const override {
    return success();
  }
  std::string describe(const Target &) const override { return {}; }
  Expected<std::string> buildBinary(const Kernel &,
                                    const std::atomic<bool> *) const override {
    return "";
  }
  Expected<std::unique_ptr<Executable>> load(const Kernel &,
                                             StringRef) const override {
    return nullptr;
  }

  std::vector<const Step *> steps;
  bool isTrial = false;
};

/// The parameter says whether the compile can be cancelled, and so has a thread
/// of its own.
class Bugs : public testing::TestWithParam<bool> {
protected:
  llvm::Error compile(std::vector<const Step *> steps) {
    backend.steps = std::move(steps);
    compilation.blank.target = &cantFail(Target::lookup("cpu"));
    compilation.backend = &backend;
    compilation.blank.name = "k";
    compilation.source =
        std::make_shared<Source>(cantFail(Source::fromText(kKernel, "k.mlir")));
    std::atomic<bool> cancel = false;
    CompilerScope scope;
    return compilation.lower({}, GetParam() ? &cancel : nullptr).takeError();
  }

  /// Expects our bug with these words, and a reproducer that holds the kernel.
  void expectBug(std::vector<const Step *> steps, ArrayRef<StringRef> words) {
    llvm::Error result = compile(std::move(steps));
    ASSERT_TRUE(bool(result));
    DriverError error = DriverError::take(std::move(result));
    StringRef text = error.messages[0].text;
    ASSERT_EQ(error.kind, ErrorKind::Internal) << text.str();
    EXPECT_TRUE(text.starts_with("this is a bug in Tilewright"));
    for (StringRef word : words)
      EXPECT_TRUE(text.contains(word)) << text.str();
    StringRef path = text.drop_back().rsplit('\'').second;
    EXPECT_EQ(*llvm::sys::fs::getPermissions(path), 0600);
    auto again =
        cantFail(Program::fromText(cantFail(readFile(path)), path, {}));
    EXPECT_TRUE(StringRef(again->tileIR()).contains("asctile.set_value"));
    EXPECT_FALSE(llvm::sys::fs::remove(path));
  }

  StepsBackend backend;
  Compilation compilation;
};

INSTANTIATE_TEST_SUITE_P(Threaded, Bugs, testing::Bool());

TEST_P(Bugs, ThePassThatLeavesInvalidIRIsNamed) {
  expectBug({&kIdle, &kBreak, &kIdle},
            {"invalid ('func.func' op entry block", "in the pass 'break'\n"});
}

TEST_P(Bugs, ARefusalOfInvalidIRIsNotTheUsersFault) {
  expectBug({&kBreak, &kRefuse}, {"in the pass 'break'\n"});
}

TEST_P(Bugs, VerifyEachSeesWhatALaterPassMends) {
  EXPECT_FALSE(llvm::errorToBool(compile({&kBreak, &kMend})));
  compilation.options.verifyEach = true;
  expectBug({&kBreak, &kMend}, {"in the pass 'break'\n"});
}

TEST_P(Bugs, ARefusalStaysTheUsersEvenIfItLeavesAMess) {
  for (const Step *step : {&kRefuse, &kGiveUpHalfWay}) {
    DriverError error = DriverError::take(compile({&kIdle, step}));
    EXPECT_EQ(error.kind, ErrorKind::Refused);
    ASSERT_EQ(error.messages.size(), 1u);
    EXPECT_EQ(error.messages[0].text, "not this kernel");
  }
}

/// This fails in a build without `TILEWRIGHT_ASSERTIONS`, which CI must not
/// use.
TEST_P(Bugs, AssertionsAreOn) {
  expectBug({&kIdle, &kAssert},
            {"\"a kernel has no body\" failed at BugTest.cpp:",
             "in the pass 'assert'\n"});
}

TEST_P(Bugs, NoOtherWayOfFailingEndsTheProcess) {
  expectBug({&kUnreachable}, {"no one comes here", "'unreachable'\n"});
  expectBug({&kCrash}, {"crashed, in the pass 'crash'\n"});
  expectBug({&kExitInLLVM}, {"cannot select, in the pass 'exit'\n"});
  expectBug({&kFailSilently}, {"no reason given"});
  EXPECT_FALSE(llvm::errorToBool(compile({&kIdle})));
}

TEST_P(Bugs, ATrialOfFittingHidesARefusalButNoBug) {
  backend.isTrial = true;
  EXPECT_FALSE(llvm::errorToBool(compile({&kRefuse})));
  expectBug({&kBreak, &kIdle}, {"'break', in the pass 'asctile-fit-tiles'\n"});
  expectBug({&kAssert}, {"'assert', in the pass 'asctile-fit-tiles'\n"});
}

TEST_P(Bugs, TheProcessCanStillFork) {
  expectBug({&kCrash}, {});
  pid_t child = fork();
  if (child == 0)
    _exit(0);
  EXPECT_EQ(waitpid(child, nullptr, 0), child);
}

} // namespace
