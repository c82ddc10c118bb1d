// The Ascend chips, as data. A pass asks a chip for a size or a feature; it
// never tests which chip it has.

#pragma once

#include "Target/Memory.h"

namespace tilewright {

/// The module attribute that selects the chip, by any name that
/// `Chip::lookup` knows.
inline constexpr llvm::StringLiteral kArchAttrName = "asc.compilation_arch";

/// The most blocks that a device starts in one launch.
inline constexpr int64_t kMostDeviceBlocks = 65535;
/// The unit of UB alignment and of most strides.
inline constexpr int64_t kBlockBytes = 32;
/// What one repeat of a vector instruction covers.
inline constexpr int64_t kRepeatBytes = 256;
/// One block of each of UB's groups of banks, with `SourcesShareBanks`.
inline constexpr int64_t kBankRowBytes = 512;
/// The rows of a fractal, whose width is one block.
inline constexpr int64_t kFractalRows = 16;

enum class Feature : uint8_t {
  // Paths beyond those of every chip.
  PathL0CToUB,
  PathUBToL1,
  // Cube.
  L0AIsNZ,      ///< L0A holds NZ fractals, not ZZ.
  LoadData2DV2, ///< L1 to L0 transfers take the V2 parameters.
  FixpipeV2,    ///< Fixpipe takes FixpipeParamsArch3510.
  CanDisableGemv,
  BiasFromBF16,  ///< The L1 to BT transfer widens bf16.
  BiasBlocks32B, ///< That transfer counts 32-byte blocks, not 64-byte ones.
  // Vector.
  ExtendedVectorTypes, ///< The wider set of instruction and dtype pairs.
  IntegerCompare,      ///< Integers compare in every mode.
  StridedLoad,         ///< A load may permute dimensions at a fair speed.
  WholeTileSoftmax,    ///< The library's softmax needs scratch for every row.
  FusedSubtraction,    ///< AbsSub and ExpSub.
  SourcesShareBanks,   ///< Two sources in one group of banks are read in turn.
  FlushesSubnormals,   ///< Div, Exp, Ln and Sqrt do, unless told otherwise.
  NotEqualHoldsForNaN, ///< Otherwise Compare's NE is false, like the others.
  RoundingKeepsMinusZero, ///< Otherwise rounding -0 to a whole number gives +0.
  RampNeedsNoScalarPipe,  ///< Otherwise CreateVecIndex starts with SetValue.
  // Synchronisation.
  OrdersVectorPipe, ///< Dependent vector instructions need no barrier.
  CubeScalarEvents, ///< A cube core has events to and from its scalar pipe.
  CrossCoreWaitIsPerPipe,
};

struct MemorySpec {
  Memory memory;
  int64_t bytes;
  /// What a kernel may allocate; the vendor's code reserves the rest.
  int64_t usableBytes;
  int64_t alignment;
};

struct Chip {
  /// The target's name, such as `ascend910b` or `Ascend910B4`.
  llvm::StringRef name;
  /// The architecture, such as `c220`.
  llvm::StringRef arch;
  /// The vendor's `__NPU_ARCH__`.
  int npuArch;
  int cubeCores;
  int vectorCoresPerCube;
  /// Event ids that a kernel may use, for each pair of pipes.
  int eventIds;
  /// How many of those from M to MTE1 the vendor's `TPipe` keeps for itself.
  int heldMmadEventIds;
  /// Cross-core flag ids that a kernel may use.
  int crossCoreFlags;
  llvm::ArrayRef<MemorySpec> memories;
  llvm::ArrayRef<Feature> features;

  bool has(Feature feature) const;
  /// The event ids from one pipe to another; 0 if a core has no such event.
  int eventIdsBetween(Pipe from, Pipe to, bool onCubeCore) const;
  /// `memory` must not be `Auto`.
  const MemorySpec &spec(Memory memory) const;
  int64_t capacity(Memory memory) const { return spec(memory).usableBytes; }
  int64_t alignment(Memory memory) const { return spec(memory).alignment; }

  /// The value of `asc.compilation_arch` that selects this chip.
  llvm::StringRef attributeValue() const;

  /// The largest chip of each architecture, the default first.
  static llvm::ArrayRef<Chip> all();
  /// The vendor's parts. Each is one of `all` with a name and cores of its own.
  static llvm::ArrayRef<Chip> parts();
  /// The chip with this target name, architecture or part name, or null.
  static const Chip *lookup(llvm::StringRef name);
  /// The chip that the module around `op` selects, or else the default.
  static const Chip &of(mlir::Operation *op);
};

} // namespace tilewright
