#include "runtime/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "runtime/finding_json.h"

namespace wavetank {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kName = "wavetank-journal";

// A program that has closed standard error would otherwise get that descriptor, and print into the journal.
int above_standard_streams(int file) {
  if (file < 0 || file > STDERR_FILENO) return file;
  const int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

// Returns -1 on failure. If `run` has ended, its process ID may be another's, whose files must be left alone.
int open_journal(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::read_symlink(path, ignored).string().starts_with(fmt::format("/memfd:{}", kName))) return -1;
  return above_standard_streams(open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
}

}  // namespace

Journal::Journal() : file_(above_standard_streams(memfd_create(kName, MFD_CLOEXEC))) {
  if (file_ < 0) throw Error("cannot make a file for findings: {}", std::strerror(errno));
}

Journal::~Journal() { close(file_); }

std::string Journal::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_); }

std::vector<Finding> Journal::read() const {
  std::vector<Finding> findings;
  std::ifstream in(path());
  // A line with no end is one whose writer was killed.
  for (std::string line; std::getline(in, line) && !in.eof();) findings.push_back(Json::parse(line));
  return findings;
}

// Members hold a shared lock. Linux drops it when they end, and does not hand it to their children.
bool Journal::has_members() const {
  struct flock exclusive{.l_type = F_WRLCK};
  return fcntl(file_, F_GETLK, &exclusive) == 0 && exclusive.l_type != F_UNLCK;
}

JournalMembership::JournalMembership(const std::string& path) : file_(open_journal(path)) {
  const struct flock shared{.l_type = F_RDLCK};
  if (file_ >= 0) fcntl(file_, F_SETLK, &shared);
}

JournalMembership::~JournalMembership() {
  if (file_ >= 0) close(file_);
}

void append_to_journal(const std::string& path, const std::vector<Finding>& findings) {
  const int file = open_journal(path);
  if (file < 0) return;
  std::string lines;
  for (const Finding& finding : findings) {
    lines += Json(finding).dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  }
  // The file stays open: closing it would end this process's membership before it has finished its report.
  if (write(file, lines.data(), lines.size()) < 0) std::perror("wavetank: cannot record a finding");
}

}  // namespace wavetank
