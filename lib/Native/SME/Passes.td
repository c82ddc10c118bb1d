// The passes from the vector dialect to SME code, in the order that they run.

include "mlir/Pass/PassBase.td"

def EnableArmStreamingPass
    : Pass<"enable-arm-streaming", "::mlir::func::FuncOp"> {
  let summary = "Run functions in streaming mode";
  let description = [{
    Marks every function that has a body, except those with the attribute
    `enable_arm_streaming_ignore`.

    | Option | Attribute | Who switches the mode |
    |---|---|---|
    | `mode=default` | `arm_streaming` | the caller |
    | `mode=locally` | `arm_locally_streaming` | the function itself |
    | `enable-za` | `arm_new_za` | the function starts with a ZA of its own |

    The vector length may differ between the modes, so a scalable vector in the
    signature of a locally streaming function is an error.
  }];
  let options = [
    Option<"mode", "mode", "StreamingMode", "StreamingMode::Default",
           "Who switches to streaming mode", [{::llvm::cl::values(
      clEnumValN(StreamingMode::Default, "default", "The caller"),
      clEnumValN(StreamingMode::Locally, "locally", "The function itself"))}]>,
    Option<"enableZA", "enable-za", "bool", "false", "Give access to ZA">
  ];
}

def ConvertVectorToArmSMEPass
    : Pass<"convert-vector-to-arm-sme", "::mlir::func::FuncOp"> {
  let summary = "Rewrite vector ops on ZA tiles as `arm_sme` ops";
  let description = [{
    Loads, stores and transfers may be masked by `vector.create_mask` or
    `vector.constant_mask`, and a transposing transfer uses vertical slices.
    Constants, broadcasts, transposes, inserts, extracts, outer products and
    element-wise ops are converted too. A vector of several tiles, such as
    `vector<[8]x[8]xf32>`, is first split into them, and a tile is printed row by
    row.

    A chain of outer products whose operands are extended from f16, bf16 or i8
    becomes widening products. That changes rounding: two products are summed
    before they are accumulated, and the bf16 instruction rounds to odd and
    flushes subnormals.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect", "::tilewright::sme::ArmSMEDialect"
  ];
}

def ConvertRunnerCallsPass
    : Pass<"arm-sme-convert-runner-calls", "::mlir::ModuleOp"> {
  let summary = "Do with the C library what MLIR's runner libraries would do";
  let description = [{
    Runs after `convert-vector-to-scf`, which leaves prints of scalars.

    | Before | After |
    |---|---|
    | `vector.print` | `printf`, in the same format |
    | a call of `printMemrefF32` or its kin, on the cast of a ranked memref | loops around `printf` |
    | a call of `setArmSVLBits` at the start of a public function | `prctl`, in a new function around it that is not streaming |
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect"
  ];
}

def ConvertVectorToLLVMPass : Pass<"convert-vector-to-llvm"> {
  let summary = "Lower vector ops to LLVM, and `arm_sme` ops to intrinsics";
  let description = [{
    Runs upstream's pass of this name. With `enable-arm-sme` it first lowers
    each `arm_sme` op by a local rewrite, between casts.

    The intrinsics update tiles in place, and after this pass tiles are no
    longer values. So it is here that a tile is copied if its old value is still
    needed, and that the least used tiles move to the stack when ZA is full.

    Tiles may pass through `scf` ops. One that crosses a function boundary is an
    error.
  }];
  let options = [
    Option<"enableArmSME", "enable-arm-sme", "bool", "false",
           "Lower `arm_sme` ops to intrinsics">,
    Option<"only", "only", "std::string", [{""}],
           "Lower one kind of op alone, such as `tile_load`, to show its rewrite">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::ub::UBDialect",
    "::mlir::vector::VectorDialect", "::tilewright::sme::ArmSMEDialect"
  ];
}

def AllocateArmSMETilesPass
    : Pass<"allocate-arm-sme-tiles", "::mlir::func::FuncOp"> {
  let summary = "Replace each `arm_sme.get_tile_id` by a tile's number";
  let description = [{
    Runs after `convert-vector-to-llvm`. Ids that meet in an `scf` op get one
    number, a tile is free again after its last use, and tiles of different
    widths that share rows of ZA are never live together. The casts go.

    It fails if ZA is too small, which only ids written by hand can cause.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ConvertArmSMEToLLVMPass
    : Pass<"convert-arm-sme-to-llvm", "::mlir::func::FuncOp"> {
  let summary = "Turn `arm_sme.intr` ops into calls of LLVM's intrinsics";
  let description = [{
    Every tile id must by now be a constant that names a tile of its width.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}
