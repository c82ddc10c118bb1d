// The passes for kernels that use both the cube core and the vector cores, in
// the order in which they run.

include "mlir/Pass/PassBase.td"

class MixedPass<string flag, string root = "::mlir::func::FuncOp"> : Pass<flag, root> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect",
    "::mlir::scf::SCFDialect",
    "::tilewright::ascendc::AscendCDialect",
    "::tilewright::asctile::AscTileDialect",
    "::tilewright::hivm::HIVMDialect"
  ];
}

def ExpandDumps : MixedPass<"asctile-expand-dumps"> {
  let summary = "Prints tiles and global tensors in their shape, wherever they lie";
  let description = [{
    Runs on every target, before `-asctile-resolve-locations`. A `dump_tensor`
    becomes loops that print brackets, around a print of each element of a global
    tensor, or a `dump_tensor` of each row of a tile. The back ends lower that to
    the row's elements alone.

    A product is moved to UB, and a tile in L1, L0A, L0B or BT is loaded again.
  }];
  let options = [
    Option<"useWorkspace", "use-workspace", "bool", "false",
           "Pass large tiles through global memory, so that they need not fit UB">
  ];
}

def LegalizeCubeMoves : MixedPass<"asctile-legalize-cube-moves"> {
  let summary = "Finds another way for each move that the cube core cannot make";
  let description = [{
    Runs after `-asctile-transform-store-fixpipe`. No result changes.

    | Input | Becomes |
    |---|---|
    | a transpose in L1, L0A or L0B | a transposing copy from L1 |
    | a window of L1 that may start inside a fractal | a load of just that window or, if memory may have changed, a copy from UB |
    | a bf16 bias on a chip that cannot widen it | a cast in UB |
    | a copy from L0C to L1 of 32-bit elements, or of part of a strip | a store to a workspace and a load |
    | a load or store whose column may be negative and inside a strip, or on the 950 a store that may start at a row of L0C that is no multiple of 4 | a run-time test, which sends that case through UB |

    Whatever goes through UB makes the kernel a mixed one.
  }];
}

def PartitionCores : MixedPass<"asctile-partition-cores"> {
  let summary = "Turns each value that passes between cube and vector cores into a hand-over";
  let description = [{
    A kernel is *mixed* if it has tiles in UB and in the cube core's memories, or
    tells its vector cores apart. It gets the attribute `ascendc.cv_ratio`, on
    which the later passes act. Each copy between the two kinds of core becomes a
    store and a load of a workspace, a tensor behind a new hidden argument.

    `distrib` becomes offsets by the sub-block, and a scalar that the cube core
    needs from a reduction goes through a workspace too. Afterwards
    `get_block_idx` is the launch's block on every core.
  }];
  let options = [
    Option<"cvRatio", "cv-ratio", "int", "1",
           "Vector cores for each cube core; 0 is 2, or 1 where a kernel names sub-blocks">
  ];
}

def PipelineCores : MixedPass<"asctile-pipeline-cores"> {
  let summary = "Turns mixed loops into stage loops, so that the cores overlap";
  let description = [{
    A loop with hand-overs becomes a loop over groups of `cv-depth` iterations.
    In it, each stage has a loop over the group, marked `hivm.loop_core_type`, and
    each hand-over has a slot for each iteration.

    From a depth of 2 the third and later stages run one group late, so that
    neither core waits for the other's answer. They do not if the loop carries a
    counter, or has another hand-over from the first two stages to a later one.

    A tile that a later stage of the same core needs waits in UB; the depth is
    lowered to keep those within a third of it. Loads of memory that the loop
    leaves alone, and scalar arithmetic, are repeated in each stage that uses
    them. A loop stays as it is if one core needs the other's previous iteration,
    or if both work inside one branch or inner loop of it. No result changes.
  }];
  let options = [
    Option<"depth", "cv-depth", "int", "2", "Iterations in a group, from 1 to 8">
  ];
}

def SplitSubBlocks : MixedPass<"asctile-split-sub-blocks"> {
  let summary = "Gives each of two vector cores half of the vector work";
  let description = [{
    With `ascendc.cv_ratio = 2`, each store is cut along its outermost axis that
    nothing reduces, together with all that produces it, carried tiles included.
    Of an odd number of rows the second core has one fewer. A store with no such
    axis, a scalar store and a print are left to the first core. In a kernel that
    tells its vector cores apart, only what `cv_strategy` covered is touched.
  }];
}

def SortLongRows : MixedPass<"asctile-sort-long-rows"> {
  let summary = "Sorts rows that UB cannot hold in global memory";
  let description = [{
    Runs before `-asctile-fit-tiles`, which can cut the row of a `sort_by` only if
    few of it are kept. Any other stores its keys and labels to workspaces, sorts
    them in runs, and merges pairs of runs until one is left. No result changes.
  }];
}

def KeepHandOversOnChip : MixedPass<"asctile-keep-hand-overs-on-chip", "::mlir::ModuleOp"> {
  let summary = "Picks the hand-overs that take the chip's direct paths";
  let description = [{
    With two vector cores, on a chip with paths from L0C to UB and from UB to L1,
    marks each hand-over that moves whole rows and whose slots can be read in
    place. In the pipeline the largest then go back to global memory until the
    kernel fits.
  }];
}

def InsertCrossCoreSync : MixedPass<"asctile-insert-cross-core-sync"> {
  let summary = "Inserts the flags that order the cores of a block";
  let description = [{
    A hand-over gets a *ready* flag, and a *free* flag that guards the reuse of
    its slots. Hand-overs between the same two stages share their flags. The free
    flag is left out if no slot is used twice, or if an answer computed from the
    slot already shows that it has been read.

    Any other pair of accesses from two cores that may overlap, one of them a
    write, gets a barrier between those cores. So does a hand-over for which the
    chip has no flag left. No counter passes 15.
  }];
}

def SeparateCores : MixedPass<"asctile-separate-cores"> {
  let summary = "Splits a mixed kernel into a region for each kind of core";
  let description = [{
    The body becomes two `ascendc.core_region` ops. Each has its core's tile ops
    and flags, and a copy of the control flow and scalars that they need.
  }];
}

def LowerHandOvers : MixedPass<"asclower-hand-overs"> {
  let summary = "Lowers the hand-overs that stay on the chip";
  let description = [{
    Each gets one `LocalTensorAutoOp` outside the cores' regions. A store becomes
    a `FixpipeOp` to UB or `DataCopyL0Op`s to L1, and a load a view of its slot.
  }];
}

def PackWorkspace : MixedPass<"ascendc-pack-workspace"> {
  let summary = "Merges a kernel's workspaces into one last argument";
  let description = [{
    The argument's `ascendc.workspace` attribute gives the bytes for each block,
    which the launcher allocates. A kernel that uses none gets no argument. The
    pass runs last, so that no analysis has to tell the parts apart.
  }];
}
