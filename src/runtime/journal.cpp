#include "runtime/journal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "runtime/clock.h"
#include "runtime/finding_json.h"

namespace wavetank {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kName = "wavetank-journal";
constexpr const char* kKernelNote = "saw a kernel";

// A program that has closed standard error would otherwise get that descriptor, and print into the journal.
int above_standard_streams(int file) {
  if (file < 0 || file > STDERR_FILENO) return file;
  const int moved = fcntl(file, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(file);
  return moved;
}

bool is_journal(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::read_symlink(path, ignored).string().starts_with(fmt::format("/memfd:{}", kName));
}

// Returns -1 on failure. If `run` has ended, its process ID may be another's, whose files must be left alone.
int open_journal(const std::string& path) {
  return is_journal(path) ? above_standard_streams(open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC)) : -1;
}

// The break in front ends a line whose writer was killed halfway.
std::string line_of(const Json& json) {
  return '\n' + json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool append_lines(const std::string& path, const std::string& lines) {
  // The file stays open, as closing it would end this process's membership. But the program may have closed it.
  static std::mutex mutex;
  static int file = -1;
  const std::scoped_lock lock(mutex);
  struct stat held{}, named{};
  if (fstat(file, &held) != 0 || stat(path.c_str(), &named) != 0 || held.st_ino != named.st_ino ||
      held.st_dev != named.st_dev || (fcntl(file, F_GETFL) & O_APPEND) == 0) {
    file = open_journal(path);
  }
  if (file < 0) return false;
  const ssize_t written = write(file, lines.data(), lines.size());
  if (written < 0) std::perror("wavetank: cannot record a finding");
  return written == std::ssize(lines);
}

// Processes in different containers may have the same ID, so the time of its first use is part of it.
std::string key_of(u64 number) {
  static const u64 first_use = timestamp();
  return fmt::format("{}.{:x}.{}", getpid(), first_use, number);
}

bool is_kernel_note(const Json& entry) { return entry == kKernelNote; }

std::vector<Json> entries_of(const std::string& path) {
  // The limit binds a file in memory too.
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && std::filesystem::file_size(path) >= limit.rlim_cur)
    throw Error("cannot keep all the results of the run: the limit on file size (ulimit -f) is {} bytes",
                limit.rlim_cur);
  std::vector<Json> entries;
  std::ifstream in(path);
  for (std::string line; std::getline(in, line);) {
    // Only an empty line and an unfinished one are not JSON.
    Json entry = Json::parse(line, nullptr, /*allow_exceptions=*/false);
    if (!entry.is_discarded()) entries.push_back(std::move(entry));
  }
  return entries;
}

}  // namespace

Journal::Journal() : file_(above_standard_streams(memfd_create(kName, MFD_CLOEXEC))) {
  if (file_ < 0) throw Error("cannot make a file for findings: {}", std::strerror(errno));
}

Journal::~Journal() { close(file_); }

std::string Journal::path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_); }

std::vector<Finding> Journal::read() const {
  std::vector<Finding> findings;
  std::map<std::string, size_t> index_of_key;
  for (const Json& json : entries_of(path())) {
    if (is_kernel_note(json)) continue;
    if (json.contains("again")) {
      const auto first = index_of_key.find(json["again"]);
      if (first != index_of_key.end()) findings[first->second].count += json["count"].get<u64>();
      continue;
    }
    if (json.contains("key")) index_of_key[json["key"]] = findings.size();
    findings.push_back(json);
  }
  return findings;
}

bool Journal::saw_a_kernel() const { return std::ranges::any_of(entries_of(path()), is_kernel_note); }

Profile Journal::read_profile() const {
  Profile sum;
  for (const Json& json : entries_of(path())) sum += json.get<Profile>();
  return sum;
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

bool append_to_journal(const std::string& path, const std::vector<Finding>& findings) {
  std::string lines;
  for (const Finding& finding : findings) lines += line_of(finding);
  return append_lines(path, lines);
}

bool append_to_journal(const std::string& path, const Finding& finding, u64 number) {
  Json json = finding;
  json["key"] = key_of(number);
  return append_lines(path, line_of(json));
}

bool append_to_journal(const std::string& path, const Profile& profile) { return append_lines(path, line_of(profile)); }

bool note_kernel_in_journal(const std::string& path) { return append_lines(path, line_of(kKernelNote)); }

bool repeat_in_journal(const std::string& path, u64 number, u64 count) {
  return append_lines(path, line_of({{"again", key_of(number)}, {"count", count}}));
}

}  // namespace wavetank
