#include "Target/Chip.h"
#include "tilewright/sim/Timing.h"

#include <gtest/gtest.h>

using namespace tilewright;

TEST(Chip, IsFoundByTargetArchitectureOrPlatform) {
  EXPECT_EQ(Chip::lookup("ascend910b")->arch, "c220");
  EXPECT_EQ(Chip::lookup("c310")->name, "ascend950");
  EXPECT_EQ(Chip::lookup("Ascend910B4_1")->name, "Ascend910B4-1");
  EXPECT_EQ(Chip::lookup("ascend950pr_9589")->cubeCores, 32);
  EXPECT_EQ(Chip::lookup("Ascend910B9"), nullptr);
  EXPECT_EQ(Chip::lookup(""), nullptr);
}

TEST(Chip, ListsEveryMemoryInOrder) {
  for (const Chip &chip : Chip::all())
    for (uint32_t i = 0; i < static_cast<uint32_t>(Memory::Auto); ++i) {
      const MemorySpec &spec = chip.spec(static_cast<Memory>(i));
      EXPECT_EQ(spec.memory, static_cast<Memory>(i));
      EXPECT_LE(spec.usableBytes, spec.bytes);
    }
}

TEST(Chip, KeepsToWhatTheVendorsHeadersDemand) {
  for (const Chip &chip : Chip::all()) {
    EXPECT_EQ(chip.alignment(Memory::BT), 128);
    EXPECT_EQ(chip.eventIdsBetween(Pipe::M, Pipe::MTE1, /*onCubeCore=*/true),
              3);
  }
}

TEST(Chip, HasAsManyCoresAsTheSimulatorsPart) {
  for (const Chip &part : Chip::parts()) {
    EXPECT_EQ(sim::TimingConstants::of(part.npuArch, part.name).cubeCores,
              part.cubeCores)
        << part.name.str();
    EXPECT_EQ(Chip::lookup(part.attributeValue()), &part);
  }
}
