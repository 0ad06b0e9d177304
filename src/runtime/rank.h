// Where a process stands in an MPI job. wavetank links no MPI: each launcher says so in the environment.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>

#include "base/types.h"

namespace wavetank {

struct Rank {
  u32 number = 0;                     // In the whole job.
  u32 local = 0, local_count = 1;     // Among the ranks on this machine.
  std::optional<u32> allotted_cores;  // For those ranks together, where a batch system decides that.
  const char* variable = nullptr;     // That gave the number.
  // mpirun binds a rank to as little as one core, and expects its GPU to need none.
  bool may_leave_its_cores = false;

  // Empty outside a job, and in a job of one rank.
  static std::optional<Rank> from_environment();

  // The process that started this machine's ranks: the nearest ancestor that is not one of them.
  pid_t launcher() const;
  // This rank's part of `cores`, and at least one.
  u32 share_of(u32 cores) const;
  // findings.json becomes findings.rank3.json. A stream or a folder keeps its name.
  std::filesystem::path own_version_of(const std::filesystem::path& path) const;
};

// A launcher kills all ranks once one has failed, and so would cost the others their reports. While this lives, its
// rank has one to write.
class UnwrittenReport {
 public:
  explicit UnwrittenReport(const Rank& rank);
  ~UnwrittenReport();
  UnwrittenReport(const UnwrittenReport&) = delete;
  UnwrittenReport& operator=(const UnwrittenReport&) = delete;

  // Ends this rank's claim, and gives the other ranks on this machine some seconds to end theirs.
  void wait_for_others() const;

 private:
  int launcher_;
};

}  // namespace wavetank
