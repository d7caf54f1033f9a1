// Threads and memory under the limits of containers and clusters.
#include <numeric>

#include "host/runs/cores.hpp"
#include "kernels/cpu/control_groups.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {
namespace {

TEST(ControlGroups, Version1) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/other\n4:memory:/slurm/job\n2:cpu,cpuacct:/docker/hidden\n0::/\n");
  root.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
  root.write("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "8000\n");
  root.write("sys/fs/cgroup/memory/slurm/memory.stat", "cache 4000\nrss 10\ntotal_rss 3000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cpu::memory_within_limits(1'000'000, root / ""), 5000);
  EXPECT_EQ(cpu::memory_within_limits(100, root / ""), 100);
  EXPECT_EQ(cpu::processor_quota(root / ""), INFINITY);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "250000\n");
  EXPECT_EQ(cpu::processor_quota(root / ""), 2.5);
}

TEST(ControlGroups, Version2) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", "0::/pod/box\n");
  root.write("sys/fs/cgroup/pod/box/memory.max", "max\n");
  root.write("sys/fs/cgroup/pod/box/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/pod/memory.max", "8000\n");
  root.write("sys/fs/cgroup/pod/memory.stat", "anon 1000\nfile 6000\n");
  root.write("sys/fs/cgroup/pod/cpu.max", "200000 50000\n");
  EXPECT_EQ(cpu::memory_within_limits(1'000'000, root / ""), 7000);
  EXPECT_EQ(cpu::processor_quota(root / ""), 4);
}

TEST(Cores, AreSplitAmongThoseAllowedOnThem) {
  std::vector<int> low(6);
  std::iota(low.begin(), low.end(), 0);
  const std::vector<int> high = {6, 7, 8, 9};
  EXPECT_EQ(share_of_cores(low, {low, high}, INFINITY), 6);
  EXPECT_EQ(share_of_cores(low, {low, low, low, high}, INFINITY), 2);
  EXPECT_EQ(share_of_cores({0}, {{0}, {0}}, INFINITY), 1);
  EXPECT_EQ(share_of_cores(low, {low}, 2.5), 3);
  EXPECT_EQ(share_of_cores(low, {low, high}, 4), 2);
}

}  // namespace
}  // namespace qflip::testing
