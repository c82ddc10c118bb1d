// The passes that decide in what steps and order a kernel reads global memory.

include "mlir/Pass/PassBase.td"

class LocalityPass<string name> : Pass<"asctile-" # name, "::mlir::func::FuncOp"> {
  let dependentDialects = ["::tilewright::asctile::AscTileDialect",
                           "::mlir::scf::SCFDialect"];
}

def OrderTiles : LocalityPass<"order-tiles"> {
  let summary = "Take the tiles of a product in bands, and several at once";
  let description = [{
    Looks for a tile's number that is split into a row and a column by `/` and
    `%`: the counter of a loop from the block's index in steps of the block count,
    or the index itself. The loop's iterations must be shown to be independent.

    The tiles are then taken band by band, down as many columns as keep their
    operand within a quarter of L2. That width is computed as the kernel starts.

    If the loop runs on the cube core alone, its loads take longer than its
    products, and L0C has room, neighbouring tiles are joined and so share their
    operands. A first loop takes the joined tiles for as long as every block has
    one, and a second takes the rest as they were written.
  }];
}

def StageProducts : LocalityPass<"stage-products"> {
  let summary = "Choose the steps in which a sum of products goes along K";
  let description = [{
    Takes a loop that only loads the next factors and adds their products to
    accumulators, with no unroll factor. Whatever step it had, it then loads
    panels whose rows have 512 bytes or more into L1, and multiplies them in the
    longest steps that L0A and L0B hold twice. The last panel may be short.

    A factor that the loop around does not change is loaded in front of that
    loop, and stays in L1: all of it, or as much as fits.
  }];
}

def MergeTransfers : LocalityPass<"merge-transfers"> {
  let summary = "Take several small tiles of a stream at once";
  let description = [{
    Takes a loop whose independent iterations each move on by their own tile, and
    load under 8 KiB into UB. A first loop takes tiles that are several times as
    long, for as long as every block has one. A second takes the rest as they
    were written.
  }];
}

def MarkStreams : LocalityPass<"mark-streams"> {
  let summary = "Mark the arrays of which no element is read twice";
  let description = [{
    A tensor gets `asctile.read_once` if one load is all that touches its array,
    and no two iterations or blocks read the same element. Its transfers bypass
    L2 in a launch whose tensors together are larger than that.
  }];
}
