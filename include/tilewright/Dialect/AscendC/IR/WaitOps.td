// The call with which blocks hand over through global memory.

#ifndef TILEWRIGHT_DIALECT_ASCENDC_IR_WAITOPS_TD
#define TILEWRIGHT_DIALECT_ASCENDC_IR_WAITOPS_TD

include "tilewright/Dialect/AscendC/IR/AscendCBase.td"

def DataSyncBarrierOp : AscendC_CallOp<"data_sync_barrier", "S",
    "AscendC::DataSyncBarrier<AscendC::MemDsbT::DDR>()"> {
  let summary = "Waits for the scalar unit's earlier accesses to global memory";
  let assemblyFormat = "attr-dict";
}

#endif // TILEWRIGHT_DIALECT_ASCENDC_IR_WAITOPS_TD
