#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "builds.h"
#include "host_run.h"
#include "support/process.h"

namespace wavetank::random_kernels {

struct Verdict {
  enum class Kind : u8 { kSame, kDiffers, kFaults, kNotCompiled };

  Kind kind = Kind::kSame;
  std::string text;
};

// One source file of kernels, built once for the host and then for any number of GPUs. Kernels run in child
// processes, as a fault ends the process that it happens in.
class Trial {
 public:
  // Throws an Error if the source does not compile for the host.
  Trial(const Compiler& compiler, const std::string& source);

  // One verdict for each kernel. Throws an Error if one fails on the host, which is a fault of the source.
  std::vector<Verdict> judge(const Build& build);

  // Those of the latest `judge`.
  std::string code_object() const { return folder_ / "kernels.hsaco"; }

 private:
  const HostResult* host_results(u32 wave_size);
  size_t judge_until_fault(const Build& build, size_t first, std::span<Verdict> verdicts);

  const Compiler& compiler_;
  test::TempFolder folder_;
  std::string source_, library_;
  std::vector<std::string> kernels_;
  std::map<u32, std::shared_ptr<HostResult>> host_results_;
};

// Deletes statements from the source of one kernel for as long as its verdict keeps its kind.
std::string shrunk(const Compiler& compiler, const std::string& source, const Build& build);

}  // namespace wavetank::random_kernels
