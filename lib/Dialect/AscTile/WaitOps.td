// Ops for blocks that wait for each other through global memory.

include "Dialect/AscTile/Base.td"

def AscTile_FenceOp : AscTile_Op<"fence", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Ends the block's earlier accesses before its later ones start";
  let description = [{ `asctile-mark-waits` adds it. }];
  let assemblyFormat = "attr-dict";
}

def AscTile_PollOp : AscTile_Op<"poll", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Ends a round of a loop that may be waiting for another block";
  let description = [{
    Other blocks may run here, and the next round reads memory anew. `again` is
    the loop's condition. With `idle` the loop changes nothing and only memory
    can end it, so it is a deadlock if no block is left to write.
    `asctile-mark-waits` adds it.
  }];
  let arguments = (ins I1:$again, UnitAttr:$idle);
  let assemblyFormat = "(`idle` $idle^)? $again attr-dict";
}
