// The passes that cut tiles into slices.

#ifndef TILEWRIGHT_ASCEND_FIT_PASSES_TD
#define TILEWRIGHT_ASCEND_FIT_PASSES_TD

include "mlir/Pass/PassBase.td"

def TileCubeVectorLoop : Pass<"tile-cube-vector-loop", "::mlir::ModuleOp"> {
  let summary = "Splits each iteration of a cube or vector loop into slices";
  let description = [{
    Takes each `scf.for` whose `hivm.loop_core_type` is `#hivm.tcore_type<CUBE>`
    or `<VECTOR>`, in `asctile` or `hivm`. Its copy-outs and carried tiles, with
    all that produces them, move into an inner loop marked `sub_tile`.

    A slice is `ceil(extent / count)` long, rounded up to whole fractals on the
    cube, so there may be fewer than `count`. A cube loop is cut along M or N,
    and a vector loop along its outermost axis that nothing reduces. If the
    accumulator outlives the marked loop, the new loop goes around it.

    A remark says why a loop is left alone: its products already fit L0C and its
    operands L1; a slice would be below UB alignment; no axis is free; or the
    slices would reorder accesses that may overlap. Sizes come from the module's
    `dlti.target_system_spec`, or else from the chip. Results do not change.
  }];
  let options = [
    Option<"cubeCount", "tile-mix-cube-loop", "unsigned", "1",
           "Slices of each cube loop; 1 is off, 0 the fewest that fit">,
    Option<"vectorCount", "tile-mix-vector-loop", "unsigned", "1",
           "Slices of each vector loop; 1 is off, 0 the fewest that fit">
  ];
}

def FitTiles : Pass<"asctile-fit-tiles", "::mlir::ModuleOp"> {
  let summary = "Splits tiles that are too large for their memory";
  let description = [{
    Lowers a copy of each kernel and asks the memory planner what it needs, so
    that padding, unrolling and the scratch of library calls all count. While a
    memory overflows, the ops along one axis of the tiles at its peak move into a
    loop over slices, marked `sub_tile`. The axis may be a product's K or one that
    is reduced, which changes the order of a float sum and nothing else. If that
    is not enough, products that share an operand load it each for itself, and
    large tiles of UB are taken in several passes, each of which loads and
    computes what it needs. Next, every large tile of UB is stored to a workspace
    where it is made, and loaded again where it is used. The last resort is to
    unroll no loop.

    A kernel that fits is not changed. One that cannot be made to fit gets the
    overflow error, with a note on what stops each axis. The pass runs after
    `-tilewright-simplify`, and as a flag it does what it does in a launch with
    the default options.
  }];
  // It cannot do without a lowering, which the driver gives it.
  let constructor = "::tilewright::slicing::createFitTiles(lowering)";
}

def FitAccumulators : Pass<"asctile-fit-accumulators", "::mlir::ModuleOp"> {
  let summary = "Shares L0C between accumulators that do not fit it together";
  let description = [{
    Acts only on a kernel that `-asctile-fit-tiles` would refuse, and before the
    kernel is divided between the cores. It cuts the accumulators along M or N,
    together with the vector work that feeds them. Where that is not enough, an
    accumulator moves to a workspace in global memory: each product is added
    there as it leaves L0C, and a read is a load on the vector core. Only the
    order of a float sum changes.
  }];
  let constructor = "::tilewright::slicing::createFitAccumulators(fitting)";
}

#endif // TILEWRIGHT_ASCEND_FIT_PASSES_TD
