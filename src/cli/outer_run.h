// A `run` or `launch` may itself be under a `run`, as when tests from wavetank_add_test are run by `wavetank run
// ctest`. The inner one then also looks for what the outer one asked for, and hands that on without judging it. So each
// reports, suppresses and exits by its own options.
#pragma once

#include <vector>

#include "runtime/finding.h"
#include "runtime/journal.h"
#include "runtime/profile.h"
#include "runtime/settings.h"

namespace wavetank {

// With no outer run, it changes nothing.
class OuterRun {
 public:
  // Reads the environment, so make it before the inner run's settings are put there.
  OuterRun();

  // `inner`, and what the outer run observes besides, with the earlier of their deadlines.
  Settings widened(Settings inner) const;

  // Gives the outer run all of `findings`, and leaves those that `inner` asked for.
  void share(std::vector<Finding>& findings, const CheckOptions& inner) const;
  void share(const Profile& profile) const;
  void note_kernel() const { note_kernel_in_journal(outer_.journal); }

 private:
  Settings outer_;
  // At its deadline the outer run then waits for this one's reports.
  JournalMembership membership_{outer_.journal};
};

}  // namespace wavetank
