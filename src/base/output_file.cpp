#include "base/output_file.h"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <random>

#include "base/error.h"
#include "base/unix_signals.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

// A write past the limit on file size gives an error, and also a signal that would end the process.
void drop_blocked_file_size_signal() {
  sigset_t too_large;
  sigemptyset(&too_large);
  sigaddset(&too_large, SIGXFSZ);
  constexpr timespec kNoWait{};
  sigtimedwait(&too_large, nullptr, &kNoWait);
}

std::error_code write_in_place(const fs::path& path, const char* mode, std::string_view contents) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return {errno, std::generic_category()};
  const bool written = std::fwrite(contents.data(), 1, contents.size(), file) == contents.size();
  if (std::fclose(file) != 0 || !written) return {errno, std::generic_category()};
  return {};
}

void check(const fs::path& path, std::error_code error) {
  if (error) throw Error("cannot write {}: {}", path.string(), error.message());
}

}  // namespace

void write_file(const fs::path& path, std::string_view contents) {
  std::error_code absent;
  const fs::file_status status = fs::status(path, absent);
  if (absent) return replace_file(path, contents);
  if (fs::is_regular_file(status)) return replace_file(fs::canonical(path), contents);
  check(path, write_in_place(path, "w", contents));
}

void check_writable(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  if (fs::is_directory(whole)) throw Error("cannot write {}: it is a folder", path.string());
  const auto require_access = [&](const fs::path& place) {
    if (access(place.c_str(), W_OK) != 0) check(path, {errno, std::generic_category()});
  };
  require_access(fs::exists(whole) ? whole : whole.parent_path());
  // A file is replaced by one that is first written beside it.
  if (fs::is_regular_file(whole)) require_access(fs::canonical(whole).parent_path());
}

void replace_file(const fs::path& path, std::string_view contents) {
  // A signal that ended the process halfway would leave the temporary file behind.
  const UnixSignalsBlocked until_renamed;
  const fs::path temporary = path.parent_path() / fmt::format(".wavetank-{:08x}", std::random_device()());
  std::error_code error = write_in_place(temporary, "wx", contents), ignored;
  drop_blocked_file_size_signal();
  const fs::file_status old = fs::symlink_status(path, ignored);
  if (!error && fs::is_regular_file(old)) fs::permissions(temporary, old.permissions() & fs::perms::all, error);
  if (!error) fs::rename(temporary, path, error);
  if (error) fs::remove(temporary, ignored);
  check(path, error);
}

}  // namespace wavetank
