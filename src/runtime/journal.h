// How the findings of every process in a run reach `wavetank run`.
//
// The journal is a file in memory that `run` holds open, and that the processes reach through /proc. So it needs no
// writable folder, survives programs that close their descriptors, and leaves nothing behind however the run ends.
// Each finding is one line of JSON, appended in one write.
#pragma once

#include <string>
#include <vector>

#include "runtime/finding.h"
#include "runtime/profile.h"

namespace wavetank {

// The side of `wavetank run`.
class Journal {
 public:
  Journal();
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // For other processes to open.
  std::string path() const;
  // These three throw an Error if it had no room for everything.
  std::vector<Finding> read() const;
  // Whether any kernel has run that was checked or profiled.
  bool saw_a_kernel() const;
  // Of a journal that holds profiles instead: their sum.
  Profile read_profile() const;
  // Whether a process that holds a JournalMembership is still alive.
  bool has_members() const;

 private:
  int file_;
};

// The side of the runtime. All do nothing if `path` is not a journal, as when `run` has ended, and these return false.
bool append_to_journal(const std::string& path, const std::vector<Finding>& findings);
// A finding that may be made again has a number, of this process's choosing, by which its count is raised.
bool append_to_journal(const std::string& path, const Finding& finding, u64 number);
bool repeat_in_journal(const std::string& path, u64 number, u64 count);
bool append_to_journal(const std::string& path, const Profile& profile);
bool note_kernel_in_journal(const std::string& path);

// Says, for as long as it lives, that this process may yet have something to append.
class JournalMembership {
 public:
  explicit JournalMembership(const std::string& path);
  ~JournalMembership();
  JournalMembership(const JournalMembership&) = delete;
  JournalMembership& operator=(const JournalMembership&) = delete;

 private:
  int file_;
};

}  // namespace wavetank
