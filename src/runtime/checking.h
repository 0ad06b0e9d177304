// The runtime's side of the checkers: it makes them, tells them what the host does, and turns what they see into
// findings. Other parts of the runtime reach it through a pointer that is null when nothing is observed.
#pragma once

#include <set>

#include "base/name_pattern.h"
#include "check/checker.h"
#include "check/profiler.h"
#include "runtime/settings.h"
#include "runtime/symbolizer.h"

namespace wavetank {

class Runtime;

// All members are safe to call from any thread.
class Checking : private MemoryWatcher, private Observer {
 public:
  // Null if the settings ask for no observer. Of `runtime`, only the memory map need exist yet.
  static std::unique_ptr<Checking> create(Runtime& runtime, const Settings& settings);
  ~Checking() override;

  // As LoadedCode::prepared, with the observers woven in. The code then stays loaded, for reports to come.
  std::shared_ptr<Kernel> prepared(const std::shared_ptr<LoadedCode>& code, const KernelCode& kernel);

  // See Checker.
  void host_asks_to(std::string_view what, Access access, u64 address, u64 size);
  void host_waits(bool begins);
  void host_asks_to_free(u64 address);
  void hip_allocated_for_program(u64 address) { ledger_.claim(address); }
  void transferred(const HostTransfer& transfer);

  // See include/wavetank/pool.h. The first and third throw an Error if the range cannot be what it is said to be.
  void create_pool(u64 address, u64 size);
  void destroy_pool(u64 address);
  void allocate_block(u64 address, u64 size);
  void free_block(u64 address);

  // As describe_fault, with what the checkers know besides. If the fault follows from one that they have
  // reported, it ends the run instead.
  Finding describe(const Fault& fault);

  // The first call of either tells the checkers that the run is over, and publishes all that they have seen.
  void finish() { finish(false); }
  void finish_early() { finish(true); }

  HostOrder order;

 private:
  Checking(Runtime& runtime, const Settings& settings);

  Needs needs() const override { return {.single_waves = false}; }
  void add_variables(const LoadedCode& code);
  void added(const Region& region) override;
  void removed(const Region& region) override;
  Extent narrowed(Extent pages, u64 address, Access access) const override;
  void dispatch_ends(Dispatch& dispatch) override { sightings_.publish(dispatch); }

  void finish(bool cut_short);
  void publish(const std::vector<Sightings::Counted>& all);
  Finding finding_of(const Sightings::Counted& counted);
  AllocationReport allocation_of(const LedgerEntry& entry, std::optional<u64> address);

  Runtime& runtime_;
  const CheckOptions options_;
  const std::string journal_, profile_journal_;
  const NamePattern pattern_;
  const int process_;
  Ledger ledger_;
  Sightings sightings_;
  const CheckContext context_{options_, sightings_, ledger_};
  std::vector<std::unique_ptr<Checker>> checkers_;
  Profiler profiler_;
  std::atomic<bool> finished_ = false, saw_a_kernel_ = false;

  std::mutex code_mutex_;
  std::set<std::shared_ptr<LoadedCode>> kept_code_;

  std::mutex report_mutex_;
  Symbolizer symbolizer_;
  std::map<Sightings::Counted::Place, std::optional<u64>> numbers_;  // In the journal. None if --match drops it.
};

}  // namespace wavetank
