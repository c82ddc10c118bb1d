// The vector core's instructions that sort. A record is two words: a score, and
// a label. Scores descend, NaN comes first, and equal ones keep their order.

include "Dialect/AscendC/AscendCBase.td"

def Sort32Op : AscendC_CallOp<"sort32", "V", "AscendC::Sort32($0, $1, $2, $3)"> {
  let summary = "Sorts 32 scores and their labels into records, in each repeat";
  let arguments = (ins Writes<>:$dst, Reads<>:$scores, Reads<>:$labels, AscendC_Int:$repeats);
}

def MergeSortedOp : AscendC_CallOp<"merge_sorted", "V",
    "{ const uint16_t lengths[] = {$lengths}; AscendC::MrgSort($0, "
    # "AscendC::MrgSortSrcList<$T0>($1, $2, $3, $4), "
    # "AscendC::MrgSort4Info(lengths, false, $valid, $5)); }"> {
  let summary = "Merges up to four sorted lists of records (`MrgSort`)";
  let description = [{
    `valid` has a bit for each list. To repeat, there must be four of one length,
    which follow each other.
  }];
  let arguments = (ins Writes<>:$dst, Reads<>:$first, Reads<>:$second, Reads<>:$third,
      Reads<>:$fourth, AscendC_Int:$repeats, DenseI64ArrayAttr:$lengths, I64Attr:$valid);
}
