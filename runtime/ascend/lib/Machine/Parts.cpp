// The table of parts, from the platform tables of the vendor's runtime.

#include "Machine/Chip.h"

namespace tilewright::sim {

static constexpr const Chip &k910B = kChips[0], &k950 = kChips[1];

static constexpr Part kParts[] = {
    {"ascend910b", k910B, 24},
    {"ascend950", k950, 36},
    {"Ascend910B1", k910B, 24, 1850, 192},
    {"Ascend910B2", k910B, 24, 1800, 192},
    {"Ascend910B2C", k910B, 24, 1800, 192},
    {"Ascend910B3", k910B, 20, 1800, 192},
    {"Ascend910B4", k910B, 20, 1500, 96},
    {"Ascend910B4-1", k910B, 20, 1500, 168},
    {"Ascend910_9362", k910B, 20, 1500, 168},
    {"Ascend910_9363", k910B, 20, 1500, 168},
    {"Ascend910_9372", k910B, 20, 1800, 192},
    {"Ascend910_9381", k910B, 24, 1800, 192},
    {"Ascend910_9382", k910B, 24, 1800, 192},
    {"Ascend910_9391", k910B, 24, 1850, 192},
    {"Ascend910_9392", k910B, 24, 1850, 192},
    {"Ascend950PR_950z", k950, 4, 1650, 16},
    {"Ascend950PR_9579", k950, 28, 1650, 128},
    {"Ascend950PR_957b", k950, 28, 1650, 112},
    {"Ascend950PR_957bx", k950, 28, 1650, 112},
    {"Ascend950PR_957c", k950, 28, 1650, 112},
    {"Ascend950PR_957d", k950, 28, 1650, 96},
    {"Ascend950PR_9589", k950, 32, 1650, 128},
    {"Ascend950PR_958b", k950, 32, 1650, 112},
    {"Ascend950PR_9599", k950, 36, 1800, 128},
    {"Ascend950DT_950x", k950, 8, 1650, 32},
    {"Ascend950DT_950y", k950, 8, 1650, 32},
    {"Ascend950DT_9571", k950, 28, 1650, 128},
    {"Ascend950DT_9572", k950, 28, 1650, 128},
    {"Ascend950DT_9573", k950, 28, 1650, 112},
    {"Ascend950DT_9574", k950, 28, 1650, 112},
    {"Ascend950DT_9575", k950, 28, 1650, 128},
    {"Ascend950DT_9576", k950, 28, 1650, 128},
    {"Ascend950DT_9577", k950, 28, 1650, 112},
    {"Ascend950DT_9578", k950, 28, 1650, 112},
    {"Ascend950DT_9581", k950, 32, 1650, 128},
    {"Ascend950DT_9582", k950, 32, 1650, 128},
    {"Ascend950DT_9582x", k950, 32, 1650, 128},
    {"Ascend950DT_9583", k950, 32, 1650, 112},
    {"Ascend950DT_9584", k950, 32, 1650, 112},
    {"Ascend950DT_9585", k950, 32, 1650, 128},
    {"Ascend950DT_9586", k950, 32, 1650, 128},
    {"Ascend950DT_9587", k950, 32, 1650, 112},
    {"Ascend950DT_9588", k950, 32, 1650, 112},
    {"Ascend950DT_9591", k950, 36, 1800, 128},
    {"Ascend950DT_9592", k950, 36, 1800, 128},
    {"Ascend950DT_9595", k950, 36, 1800, 128},
    {"Ascend950DT_9596", k950, 36, 1800, 128},
    {"Ascend950DT_95A1", k950, 36, 1800, 128},
    {"Ascend950DT_95A2", k950, 36, 1800, 128},
};

const Part *findPart(int arch, std::string_view name) {
  for (const Part &part : kParts)
    if (part.chip.arch == arch && (name.empty() || name == part.name))
      return &part;
  return nullptr;
}

} // namespace tilewright::sim
