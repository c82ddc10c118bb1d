// Objects that are slow to make, kept for the compile that needs one next.

#pragma once

#include "Support/Fork.h"

#include <map>
#include <string>

namespace tilewright::native {

/// `Owner` is a `unique_ptr`. Any thread may use this. It is never destroyed,
/// since LLVM's globals may be gone by then.
template <typename Owner>
class Spares {
public:
  /// Null if there is none.
  static Owner take(const std::string &kind = {}) {
    std::unique_lock lock = lockAgainstFork();
    auto spare = kept().extract(kind);
    return spare ? std::move(spare.mapped()) : nullptr;
  }

  static void put(Owner spare, const std::string &kind = {}) {
    std::unique_lock lock = lockAgainstFork();
    kept().emplace(kind, std::move(spare));
  }

private:
  static std::multimap<std::string, Owner> &kept() {
    static auto &all = *new std::multimap<std::string, Owner>;
    return all;
  }
};

} // namespace tilewright::native
