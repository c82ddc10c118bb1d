// The passes that work on `ascendc` IR.

include "mlir/Pass/PassBase.td"

class AscendC_Pass<string flag> : Pass<"ascendc-" # flag, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect",
                           "::tilewright::ascendc::AscendCDialect"];
}

def PlaceCarriedTilesPass : AscendC_Pass<"place-carried-tiles"> {
  let summary = "Gives fixed buffers to the tiles that control flow carries";
  let description = [{
    Before this pass an allocation is a fresh buffer at each execution, and
    `scf.for`, `scf.if`, `scf.while` and `arith.select` may pass buffers on.
    After it none does, so that each allocation can have one address.

    A UB tile gets a buffer of its own, or that of a value which dies where it
    begins. Each yield becomes a parallel copy, so `a, b = b, a + b` keeps its
    meaning; `ascendc-coalesce-copies` removes most of those copies.

    Tiles in the cube's memories cannot be copied, and a tile loaded for a later
    iteration should not be, if memory allows. All that flow into one carried value share an
    allocation with slots, and the loop carries the slot's index.
  }];
}

def CoalesceCopiesPass : AscendC_Pass<"coalesce-copies"> {
  let summary = "Removes copies between buffers that can be one buffer";
  let description = [{
    A copy of a whole UB buffer goes if the source dies there and the
    destination's old contents are not needed while the source is written.
  }];
}

def FuseInstructionsPass : AscendC_Pass<"fuse-instructions"> {
  let summary = "Joins two vector instructions into one that gives the same bits";
  let description = [{
    An `Add` or `Sub` whose result only the next instruction reads becomes
    `AddRelu` or `SubRelu`, or `AbsSub` or `ExpSub` on a chip that has those.
    A product and a sum stay apart: the vendor does not say how its fused forms
    round.
  }];
}

def HoistInvariantsPass : AscendC_Pass<"hoist-invariants"> {
  let summary = "Moves the loads, fills and arithmetic that every iteration repeats";
  let description = [{
    A buffer that is made from nothing that its loop changes is made once, before
    the loop. A load moves only if the loop writes no array that may be its own,
    and runs only if the loop does. A buffer stays if keeping it for the whole
    loop would cost another its slots, or overflow the memory.
  }];
}

def PrefetchPass : AscendC_Pass<"prefetch"> {
  let summary = "Issues an iteration's loads one iteration early";
  let description = [{
    Slots let the scalar pipe issue the next loads while the other pipes work. A
    loop stalls that pipe if it reads a scalar from a tile, or fills a pipe's
    queue in one iteration as a matmul's does, so its loads would be late. In
    such a loop, each iteration starts by loading the next one's tiles.
    A load stays if its place depends on a carried value, if a store that it
    would pass may overlap it, or if two slots do not fit.
  }];
}

def ComputeInPlacePass : AscendC_Pass<"compute-in-place"> {
  let summary = "Lets an element-wise instruction overwrite an input that dies";
  let description = [{
    `exp %b, %a` becomes `exp %a, %a` if nothing reads `%a` later. A buffer that
    is loaded is not joined with one that is stored, because the next load would
    wait for the store; the planner does that only when memory is short.
  }];
}

def AssignSlotsPass : AscendC_Pass<"assign-slots"> {
  let summary = "Chooses the buffers that get slots, so that iterations overlap";
  let description = [{
    A buffer that passes from one pipe to another becomes `exclusive`: the
    planner does not give its address to another buffer of its loop. That keeps
    the copies of an unrolled loop apart. In a loop that was not unrolled, it
    also gets one slot for each of its pipes, which the iterations take in turn.
  }];
  let options = [
    Option<"multiBuffer", "multi-buffer", "bool", "true",
           "Give slots to the buffers of loops that were not unrolled">
  ];
}

def SpreadBanksPass : AscendC_Pass<"spread-banks"> {
  let summary = "Staggers buffers over the banks of UB";
  let description = [{
    A repeat covers half of the groups of banks. On a chip that reads two sources
    in one group in turn, the sources of an instruction get a `bank_offset` in
    opposite halves, and its destination the half of the first. Where wishes
    clash, inner loops and large tiles win.
  }];
}

def PlanMemoryPass : AscendC_Pass<"plan-memory"> {
  let summary = "Gives each allocation an address";
  let description = [{
    Buffers that are never live together may share bytes. A buffer that a loop
    uses, and that was allocated outside it, is live throughout the loop; one
    that the cores of a mixed kernel share is live throughout the kernel.

    While a memory overflows, the planner gives up wishes, the least valuable
    first: bank offsets, optional slots, then exclusive addresses. Last it lets
    results overwrite the inputs that die with them. If that is not enough, the
    error names the memory, the bytes and the largest live tiles.

    The function gets `ascendc.memory`, the bytes used of each memory, and
    `ascendc.memory_map`, each buffer's address, lifetime and location.
  }];
}

def InsertSyncPass : AscendC_Pass<"insert-sync"> {
  let summary = "Inserts the flags and barriers that order the pipes";
  let description = [{
    Memory must be planned. Two calls are ordered if one writes bytes that the
    other touches, on the chip or in global memory, and no other flag already
    orders them. A flag's set and wait are in one block, so they balance on every
    path. One that links an iteration to a later one is raised when the kernel
    starts and lowered when it ends, and has an id for each slot.

    When a pair of pipes runs out of event ids, flags are merged or moved, which
    costs overlap and never order. Pipes that have no event between them are
    ordered by a barrier on all pipes. Each core region of a mixed kernel is
    synchronised by itself.
  }];
}

def FlushScalarCachePass : AscendC_Pass<"flush-scalar-cache"> {
  let summary = "Keeps scalar accesses to global memory coherent with transfers";
  let description = [{
    The scalar unit's cache does not see transfers, nor they it. A scalar write
    drops its cache line before, and writes it back after. A scalar read drops
    its line first, unless the kernel never writes that array. The pass runs
    after `ascendc-insert-sync`, so that flushes land inside the flags.
  }];
}

def LoopOverBlocksPass : AscendC_Pass<"loop-over-blocks"> {
  let summary = "Lets a kernel run more blocks than a device starts";
  let description = [{
    A device starts at most 65,535 blocks, and of a mixed kernel at most one for
    each cube core. So the kernel gets a last argument, the number of blocks to
    run, and of `n` started blocks the `i`-th runs `i`, `i + n` and so on. Between
    two of them all its pipes and cores meet, so each finds its memories free.

    The kernel must be synchronised already. One with `ascendc.sync_all` is left
    as it is, since all its blocks must run at once.
  }];
}
