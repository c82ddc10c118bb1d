// The Ascend chips, as data. A pass asks a chip for a size, or for a row of
// Capabilities.def; it never tests which chip it has.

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
#define FEATURE(name, ...) name,
#include "Target/Capabilities.def"
};

enum class Instruction : uint8_t {
#define INSTRUCTION(name, ...) name,
#include "Target/Capabilities.def"
};

/// An `AvoidedCast` exists, but legalisation makes two casts of it.
enum class Conversion : uint8_t { Cast, AvoidedCast, Fixpipe };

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
  /// The cache that all cores share.
  int64_t l2Bytes;
  /// Event ids that a kernel may use, for each pair of pipes.
  int eventIds;
  /// How many of those from M to MTE1 the vendor's `TPipe` keeps for itself.
  int heldMmadEventIds;
  /// Cross-core flag ids that a kernel may use.
  int crossCoreFlags;
  llvm::ArrayRef<MemorySpec> memories;
  /// Its column of Capabilities.def.
  int column;

  bool has(Feature feature) const;
  bool has(Instruction instruction, mlir::Type element) const;
  bool has(Conversion conversion, mlir::Type from, mlir::Type to) const;
  /// Whether some chip has it. Tile IR, which is for every target, allows that.
  template <typename... Question>
  static bool anyHas(Question... question) {
    return llvm::any_of(
        all(), [&](const Chip &chip) { return chip.has(question...); });
  }
  /// The types in which some chip has it, such as `f32 or i32`.
  static std::string listTypes(Instruction instruction);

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
