// The call with which blocks hand over through global memory.

#ifndef TILEWRIGHT_DIALECT_ASCENDC_WAITOPS_TD
#define TILEWRIGHT_DIALECT_ASCENDC_WAITOPS_TD

include "Dialect/AscendC/AscendCBase.td"

def DataSyncBarrierOp : AscendC_CallOp<"data_sync_barrier", "S",
    "AscendC::DataSyncBarrier<AscendC::MemDsbT::DDR>()"> {
  let summary = "Waits for the scalar unit's earlier accesses to global memory";
  let assemblyFormat = "attr-dict";
}

#endif // TILEWRIGHT_DIALECT_ASCENDC_WAITOPS_TD
