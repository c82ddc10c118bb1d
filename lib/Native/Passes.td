// The passes of the `cpu` and `sme` branch, in the order that they run.

include "mlir/Pass/PassBase.td"

def MergeSubBlocksPass
    : Pass<"native-merge-sub-blocks", "::mlir::func::FuncOp"> {
  let summary = "Run the cube core and the vector cores of a block as one";
  let description = [{
    Takes a kernel that asks for its sub-block or shares tiles with `distrib`.
    With two vector cores, whatever differs between them is computed twice, one
    after the other. A split becomes a copy of each half, and a join a concat.
    Loops and branches around matrix products follow the cube core.
  }];
  let options = [
    Option<"cvRatio", "cv-ratio", "int", "1", "Vector cores in a block">,
    Option<"onlyToCheck", "only-to-check", "bool", "false",
           "Where the vector cores part around a product, give each its own. "
           "That keeps every use of a lane, but not every result">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::tilewright::asctile::AscTileDialect"
  ];
}

def CheckUndefinedPass
    : Pass<"native-check-undefined", "::mlir::func::FuncOp"> {
  let summary = "Fault when an undefined lane reaches an array or steers the kernel";
  let description = [{
    Takes kernels as the first stage leaves them, without masks or groups.

    Undefined lanes come from a UB load with no pad that overhangs its tensor, a
    copy that overhangs its tile, `empty`, and a `reindex` out of range. They
    spread to every lane that is computed from them. A select passes on only
    what it chooses, and a defined operand can decide an `and` or an `or`.

    A use that is provably safe gets no code. Any other gets a guard of scalar
    comparisons. Under it the kernel computes a *shadow*, a tile that names the
    origin of each undefined lane, and asserts that the lanes in use have none.
    Loops and branches carry a flag and a shadow where that is needed.

    The indices of a gather or scatter without `checkBounds` are checked too.
  }];
  let options = [
    Option<"checkNaN", "check-nan", "bool", "false",
           "Count a NaN that an op makes from other values as undefined">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
    "::tilewright::asctile::AscTileDialect"
  ];
}

def KeepOnlyChecksPass : Pass<"native-keep-only-checks", "::mlir::ModuleOp"> {
  let summary = "Cut kernels down to their checks for undefined lanes";
  let description = [{
    Keeps the assertions of `native-check-undefined` and what they depend on. A
    write stays only if a read that stays may see it, and a kernel with no such
    assertion goes whole. The host runs the result before a launch on the
    simulator, so that the code for the chip holds no checks.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::tilewright::asctile::AscTileDialect"
  ];
}

def ConvertAscTileToVectorPass
    : Pass<"convert-asctile-to-vector", "::mlir::ModuleOp"> {
  let summary = "Lower tile kernels to loops over vectors";
  let description = [{
    Takes kernels as the first stage leaves them, without masks or groups.

    A tile is a view of memory or a formula. A load is a view of the array
    itself, unless it overhangs the tensor or a store may overwrite it. A chain
    of element-wise ops is evaluated in registers, inside the loop of the store
    or reduction that needs it. The size of the code does not depend on the size
    of the tiles.

    Each pointer becomes a flat memref, whose extent every transfer is checked
    against. The kernel gains four arguments: its block, the block count,
    scratch memory and the launch's context.

    f16 and bf16 are computed in f32 and rounded after each op. Sums are taken
    in another order than element by element, and matrix products use fused
    multiply-adds.
  }];
  let options = [
    Option<"vectorBits", "vector-bits", "int", "256", "The width of a register">,
    Option<"registers", "registers", "int", "16", "How many vector registers">,
    Option<"cacheBytes", "cache-bytes", "int64_t", "524288",
           "The size of a core's level 2 cache">,
    Option<"streamedBytes", "streamed-bytes", "int64_t", "0",
           "On x86, the least array that is stored past the caches; 0 for none">,
    Option<"useSME", "sme", "bool", "false", "Use scalable vectors and ZA tiles">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect", "::tilewright::sme::ArmSMEDialect"
  ];
}

def SplitFunctionsPass : Pass<"native-split-functions", "::mlir::ModuleOp"> {
  let summary = "Move parts of a large lowered kernel into functions of their own";
  let description = [{
    LLVM's time grows faster than the size of a function. So a block of more than
    twice `part-size` ops becomes a sequence of calls. No vector crosses a call.
    A part's first result tells whether it ran to its end.
  }];
  let options = [
    Option<"partSize", "part-size", "int64_t", "2000", "The ops of one part">
  ];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect"];
}

def ExpandMathPass : Pass<"native-expand-math", "::mlir::func::FuncOp"> {
  let summary = "Replace f32 math functions by branch-free arithmetic";
  let description = [{
    Covers `powf` and every function of tiles that is no instruction, on scalars
    and on fixed or scalable vectors, so that no loop calls the C library. The
    results are within 4 units in the last place over all of f32, subnormals
    included, and follow C at infinities and NaN.
  }];
  let options = [
    Option<"hasScale", "has-scale", "bool", "false",
           "The machine multiplies by a power of two in one instruction">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect"
  ];
}

def ConvertKernelToLLVMPass
    : Pass<"convert-kernel-to-llvm", "::mlir::ModuleOp"> {
  let summary = "Finish the lowering to the LLVM dialect, and add entry points";
  let description = [{
    Lowers what is left of upstream's dialects. In a tile kernel a failed
    `cf.assert` returns to the caller. Each public function `f` becomes private,
    behind a function `tilewright_f_block` with the signature that all kernels
    share. An op with no lowering is an error.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::cf::ControlFlowDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::ub::UBDialect"
  ];
}
