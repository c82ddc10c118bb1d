// CPU quotas, as containers show them.

#include "tilewright/runtime/Threads.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

using tilewright::runtime::cpuQuota;

namespace {

class Quota : public testing::Test {
protected:
  Quota() { EXPECT_TRUE(mkdtemp(root.data())); }
  ~Quota() override { std::filesystem::remove_all(root); }

  void write(const std::string &path, const std::string &text) {
    std::filesystem::path whole = root + path;
    std::filesystem::create_directories(whole.parent_path());
    std::ofstream(whole) << text << '\n';
  }

  std::string root = testing::TempDir() + "quota-XXXXXX";
};

TEST_F(Quota, IsAbsentWithoutCgroups) {
  EXPECT_EQ(cpuQuota(root), std::nullopt);
}

TEST_F(Quota, OfVersion2IsTheTightestUpTheTree) {
  write("/proc/self/cgroup", "0::/pods/one/main");
  write("/proc/self/mountinfo",
        "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
        "30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  write("/sys/fs/cgroup/pods/one/main/cpu.max", "max 100000");
  write("/sys/fs/cgroup/pods/other/cpu.max", "100000 100000");
  EXPECT_EQ(cpuQuota(root), std::nullopt);
  write("/sys/fs/cgroup/pods/one/main/cpu.max", "800000 100000");
  EXPECT_EQ(cpuQuota(root), 8);
  write("/sys/fs/cgroup/pods/cpu.max", "250000 100000");
  EXPECT_EQ(cpuQuota(root), 3);
}

TEST_F(Quota, OfVersion2IsAtTheTopInANamespace) {
  write("/proc/self/cgroup", "0::/");
  write("/proc/self/mountinfo",
        "30 20 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw");
  write("/sys/fs/cgroup/cpu.max", "50000 100000");
  EXPECT_EQ(cpuQuota(root), 1);
}

TEST_F(Quota, OfVersion1IsUnderAMountOfPartOfTheTree) {
  write("/proc/self/cgroup", "5:cpuset:/\n4:cpu,cpuacct:/docker/a/job\n0::/");
  write("/proc/self/mountinfo",
        "31 30 0:27 / /cg/cpuset ro - cgroup cgroup rw,cpuset\n"
        "32 30 0:28 /docker/a /cg/cpu ro - cgroup cgroup rw,cpu,cpuacct");
  write("/cg/cpu/cpu.cfs_quota_us", "-1");
  write("/cg/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cpuQuota(root), std::nullopt);
  write("/cg/cpu/cpu.cfs_quota_us", "400000");
  EXPECT_EQ(cpuQuota(root), 4);
  write("/cg/cpu/job/cpu.cfs_quota_us", "100000");
  write("/cg/cpu/job/cpu.cfs_period_us", "50000");
  EXPECT_EQ(cpuQuota(root), 2);
}

} // namespace
