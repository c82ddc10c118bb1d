// What is known of how a launch's arrays lie: which overlap, and which have
// gaps.

#pragma once

#include "tilewright/Launch/Arguments.h"

#include "llvm/ADT/SmallVector.h"

namespace tilewright {

/// By default nothing is known: any two arrays may overlap.
class Aliasing {
public:
  /// What the arguments' address ranges show.
  static Aliasing of(llvm::ArrayRef<Argument> arguments);
  /// The promise that no two arrays overlap.
  static Aliasing none(llvm::ArrayRef<Parameter> parameters);

  /// Whether this parameter is an array that overlaps no other.
  bool isUnaliased(size_t index) const { return at(index) == kUnaliased; }
  /// Arrays of one group have one address and dtype, and overlap no others, as
  /// in an in-place call.
  std::optional<int> groupOf(size_t index) const {
    return at(index) >= 0 ? std::optional(at(index)) : std::nullopt;
  }
  /// The parameters whose arrays are not dense.
  llvm::ArrayRef<unsigned> stridedArrays() const { return strided; }

  /// Differs exactly when the knowledge does.
  std::string key() const;
  bool operator==(const Aliasing &) const = default;

private:
  static constexpr int kUnknown = -2, kUnaliased = -1;

  int at(size_t index) const {
    return index < states.size() ? states[index] : kUnknown;
  }

  /// For each parameter: one of the above, or the first index of its group.
  llvm::SmallVector<int, 16> states;
  llvm::SmallVector<unsigned, 0> strided;
};

} // namespace tilewright
