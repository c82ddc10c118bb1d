// What each call costs. An instruction's record is made from a row of this
// table, which is looked up as the simulator is built: a call that has no row
// does not compile.

#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace tilewright::sim {

/// The rule by which a call is costed, and what its record's `amounts` are.
enum class Work : uint8_t {
  /// Only sets a register. Like scalar arithmetic, it is never issued.
  Setting,
  /// GetValue, SetValue and their kin.
  Scalar,
  /// Its bytes, at the rate of their path.
  Move,
  /// `amounts` are m, n and k.
  Mmad,
  /// `amounts` are m, n and matrices.
  Fixpipe,

  // Vector instructions. `amounts` are repeats, elements, and whether the
  // vendor's header builds the call from several instructions.
  /// The row's `cycles` for each repeat.
  Vector,
  /// As `Vector`, but at least `integerRepeatCycles` for an integer result.
  Arithmetic,
  /// As `Arithmetic`, or built from additions.
  Ramp,
  /// At `slowElements`, or built from the row's `fast` and `slow` instructions.
  Slow,
  BlockReduction,
  Reduction,
  Gather,
  Transpose,
  Sort,

  /// The row's passes over a tile. `amounts` are its rows and columns.
  Library,

  /// `amounts` are the source pipe, the target pipe and the id.
  SetFlag,
  WaitFlag,
  Barrier,
  /// `amounts[0]` is the mutex.
  Lock,
  Unlock,
  /// `amounts` are the mode and the id.
  CrossCoreSet,
  CrossCoreWait,
  /// `amounts[0]` is whether only vector cores take part.
  SyncAll,
  /// A wait that the vendor builds on global memory: one trip there.
  Signal,
};

struct Price {
  const char *api;
  Work work;
  /// Of one repeat, on the 910B and on the 950. In a library call, those of a
  /// pass that rounds to whole numbers.
  struct {
    int memory, registers;
  } cycles = {};
  /// Passes at a repeat a cycle, and at the rate of Exp and Div.
  int fast = 0, slow = 0;
  /// Reductions that end in one repeat for each row.
  int reductions = 0;
};

constexpr Price passes(const char *api, Work work, int fast, int slow,
                       int reductions = 0) {
  return {api, work, {}, fast, slow, reductions};
}

// The rates are from the vendor's summaries of theoretical performance, in the
// appendix of its API reference: that of vector instructions for the 910B, and
// that of register instructions for the 950, whose tensor calls are loops of
// those. What is "counted" comes from the vendor's headers.
inline constexpr Price kPrices[] = {
    {"Add", Work::Arithmetic, {1, 1}},
    {"Sub", Work::Arithmetic, {1, 1}},
    {"Mul", Work::Arithmetic, {1, 1}},
    {"Adds", Work::Arithmetic, {1, 1}},
    {"Subs", Work::Arithmetic, {1, 1}},
    {"Muls", Work::Arithmetic, {1, 1}},
    {"Abs", Work::Arithmetic, {1, 1}},
    {"Neg", Work::Arithmetic, {1, 1}},
    {"Cast", Work::Arithmetic, {1, 1}},
    {"MulAddDst", Work::Arithmetic, {2, 1}},
    {"CreateVecIndex", Work::Ramp, {1, 1}},

    {"Max", Work::Vector, {1, 1}},
    {"Min", Work::Vector, {1, 1}},
    {"Maxs", Work::Vector, {1, 1}},
    {"Mins", Work::Vector, {1, 1}},
    {"And", Work::Vector, {1, 1}},
    {"Or", Work::Vector, {1, 1}},
    {"Ands", Work::Vector, {1, 1}},
    {"Ors", Work::Vector, {1, 1}},
    {"Not", Work::Vector, {1, 1}},
    {"ShiftLeft", Work::Vector, {1, 1}},
    {"ShiftRight", Work::Vector, {1, 1}},
    {"Relu", Work::Vector, {1, 1}},
    {"LeakyRelu", Work::Vector, {1, 1}},
    {"Prelu", Work::Vector, {1, 1}},
    {"Axpy", Work::Vector, {1, 1}},
    {"FusedMulAdd", Work::Vector, {1, 1}},
    {"AbsSub", Work::Vector, {1, 1}},
    {"MulsCast", Work::Vector, {1, 1}},
    {"Duplicate", Work::Vector, {1, 1}},
    {"Copy", Work::Vector, {1, 1}},
    {"Brcb", Work::Vector, {1, 1}},
    {"Compare", Work::Vector, {1, 1}},
    {"Compares", Work::Vector, {1, 1}},
    {"Select", Work::Vector, {1, 1}},
    {"SetCmpMask", Work::Vector, {1, 1}},
    {"GetCmpMask", Work::Vector, {1, 1}},
    {"Interleave", Work::Vector, {1, 1}},
    {"DeInterleave", Work::Vector, {1, 1}},
    {"Truncate", Work::Vector, {1, 2}},
    {"Gatherb", Work::Vector, {3, 2}},
    // The 950 does it by Squeeze.
    {"GatherMask", Work::Vector, {2, 5}},
    // One instruction on the 910B, and one for each step on the 950.
    {"AddRelu", Work::Vector, {1, 2}},
    {"SubRelu", Work::Vector, {1, 2}},
    {"MulAddRelu", Work::Vector, {1, 2}},
    {"MulCast", Work::Vector, {1, 2}},
    {"AddReluCast", Work::Vector, {1, 3}},
    {"SubReluCast", Work::Vector, {1, 3}},
    // Counted.
    {"AddDeqRelu", Work::Vector, {8, 7}},

    // The 950's forms that keep subnormals are counted, less the instructions
    // that only load a constant.
    passes("Exp", Work::Slow, 3, 3),
    passes("Ln", Work::Slow, 5, 1),
    passes("Sqrt", Work::Slow, 5, 1),
    passes("Div", Work::Slow, 81, 1),
    passes("Reciprocal", Work::Slow, 81, 1),
    passes("Rsqrt", Work::Slow, 86, 2),
    {"Divs", Work::Slow},
    {"ExpSub", Work::Slow},

    {"ReduceDataBlock", Work::BlockReduction},
    {"ReduceRepeat", Work::Reduction},
    {"ReducePairElem", Work::Reduction},
    {"ReduceSum", Work::Reduction},
    {"ReduceMax", Work::Reduction},
    {"ReduceMin", Work::Reduction},
    {"Gather", Work::Gather},
    {"Scatter", Work::Gather},
    {"Transpose", Work::Transpose},
    {"TransDataTo5HD", Work::Transpose},
    {"Sort32", Work::Sort},
    {"MrgSort", Work::Sort},

    // The library has no published rates, so a call costs the primitives that
    // it needs. A polynomial takes a multiply and an add for each term.
    passes("Broadcast", Work::Library, 1, 0),
    passes("a reduction of rows", Work::Library, 1, 0, 1),
    passes("a reduction of columns", Work::Library, 1, 0),
    // Maximum, subtract and sum; exponential and divide.
    passes("SoftMax", Work::Library, 3, 2, 2),
    // Square, sum, scale and multiply by gamma.
    passes("RmsNorm", Work::Library, 4, 0, 1),
    passes("Log", Work::Library, 0, 1),
    passes("Log2", Work::Library, 1, 1),
    passes("Log10", Work::Library, 1, 1),
    // A clamp, a square and a quotient of two polynomials of five terms.
    passes("Erf", Work::Library, 23, 1),
    // Ten passes reduce the range, five terms follow, and five passes sign it.
    passes("Sin", Work::Library, 25, 0),
    passes("Cos", Work::Library, 25, 0),
    passes("Tan", Work::Library, 30, 1),
    // A series of eight terms on each side of a select.
    passes("Asin", Work::Library, 40, 1),
    passes("Acos", Work::Library, 42, 1),
    passes("Atan", Work::Library, 40, 3),
    passes("Sinh", Work::Library, 3, 2),
    passes("Cosh", Work::Library, 3, 2),
    passes("Tanh", Work::Library, 5, 2),
    passes("Sigmoid", Work::Library, 3, 2),
    // Counted: a Cast of f32 on the 910B, and a Truncate on the 950.
    {"Ceil", Work::Library, {1, 2}},
    {"Floor", Work::Library, {1, 2}},
    {"Round", Work::Library, {1, 2}},
    {"Trunc", Work::Library, {1, 2}},

    // The rates of the rest are in TimingConstants.def.
    {"DataCopy", Work::Move},
    {"DataCopyPad", Work::Move},
    {"InitOutput", Work::Move},
    {"Fill", Work::Move},
    {"LoadData", Work::Move},
    {"LoadDataWithTranspose", Work::Move},
    {"Mmad", Work::Mmad},
    {"Fixpipe", Work::Fixpipe},

    {"GetValue", Work::Scalar},
    {"SetValue", Work::Scalar},
    {"ReadGmByPassDCache", Work::Scalar},
    {"WriteGmByPassDCache", Work::Scalar},
    {"AtomicAdd", Work::Scalar},
    {"AtomicMax", Work::Scalar},
    {"AtomicMin", Work::Scalar},
    {"AtomicExch", Work::Scalar},
    {"AtomicCas", Work::Scalar},
    {"DataCacheCleanAndInvalid", Work::Scalar},
    {"DumpTensor", Work::Scalar},
    {"SetLoopModePara", Work::Setting},
    {"SetAtomicType", Work::Setting},

    // A queue's calls, and a TPipe's, cost the flags that they use.
    {"SetFlag", Work::SetFlag},
    {"WaitFlag", Work::WaitFlag},
    {"PipeBarrier", Work::Barrier},
    {"DataSyncBarrier", Work::Barrier},
    {"Lock", Work::Lock},
    {"Unlock", Work::Unlock},
    {"CrossCoreSetFlag", Work::CrossCoreSet},
    {"CrossCoreWaitFlag", Work::CrossCoreWait},
    {"SyncAll", Work::SyncAll},
    {"IBWait", Work::Signal},
};

static_assert(std::ranges::all_of(kPrices,
                                  [](const Price &row) {
                                    bool hasCycles = row.cycles.memory &&
                                                     row.cycles.registers;
                                    if (row.work == Work::Library)
                                      return hasCycles ||
                                             row.fast + row.slow > 0;
                                    return hasCycles ==
                                           (row.work >= Work::Vector &&
                                            row.work <= Work::Ramp);
                                  }),
              "a row lacks the figures that its rule needs");

/// A row of `kPrices`. It can be had only by naming one in the source.
class Priced {
public:
  consteval Priced(const char *api) : row(kPrices) {
    while (row->api != std::string_view(api))
      if (++row == std::end(kPrices))
        throw "add this call to kPrices";
  }
  const Price &operator*() const { return *row; }
  const Price *operator->() const { return row; }

private:
  const Price *row;
};

} // namespace tilewright::sim
