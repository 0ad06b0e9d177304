#include "base/output_file.h"

#include <sys/stat.h>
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

// Null unless standard output or error goes to that file.
std::FILE* standard_stream_to(const fs::path& path) {
  struct stat named{}, held{};
  if (stat(path.c_str(), &named) != 0 || !S_ISREG(named.st_mode)) return nullptr;
  for (std::FILE* stream : {stdout, stderr})
    if (fstat(fileno(stream), &held) == 0 && held.st_dev == named.st_dev && held.st_ino == named.st_ino) return stream;
  return nullptr;
}

}  // namespace

void write_file(const fs::path& path, std::string_view contents) {
  if (std::FILE* stream = standard_stream_to(path)) {
    if (std::fwrite(contents.data(), 1, contents.size(), stream) != contents.size() || std::fflush(stream) != 0)
      check(path, {errno, std::generic_category()});
  } else if (is_stream(path)) {
    check(path, write_in_place(path, "w", contents));
  } else {
    replace_file(destination_of(path), contents);
  }
}

bool is_stream(const fs::path& path) {
  std::error_code absent;
  return fs::is_other(path, absent) || standard_stream_to(path) != nullptr;
}

fs::path destination_of(const fs::path& path) {
  std::error_code error, absent;
  fs::path whole = fs::absolute(path);
  // The library does not follow a link to a file that is not yet there.
  while (fs::is_symlink(whole, absent) && fs::status(whole, absent).type() == fs::file_type::not_found)
    whole = whole.parent_path() / fs::read_symlink(whole);
  const bool is_new = fs::status(whole, absent).type() == fs::file_type::not_found;
  whole = is_new ? fs::canonical(whole.parent_path(), error) / whole.filename() : fs::canonical(whole, error);
  check(path, error);
  return whole;
}

void check_writable(const fs::path& path) {
  if (standard_stream_to(path) != nullptr) return;
  const fs::path whole = is_stream(path) ? path : destination_of(path);
  if (fs::is_directory(whole)) throw Error("cannot write {}: it is a folder", path.string());
  const auto require_access = [&](const fs::path& place) {
    if (access(place.c_str(), W_OK) != 0) check(path, {errno, std::generic_category()});
  };
  require_access(fs::exists(whole) ? whole : whole.parent_path());
  // A file is replaced by one that is first written beside it.
  if (fs::is_regular_file(whole)) require_access(whole.parent_path());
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
