#pragma once

#include <filesystem>
#include <string_view>

namespace wavetank {

// Writes all of `contents`, or throws an Error and leaves what was at `path` as it was.
// It is for a path that the user named: a symbolic link is followed, and a stream is written to directly.
void write_file(const std::filesystem::path& path, std::string_view contents);

// Whether it is a pipe, a device, or the file that standard output or error goes to, as /dev/stdout may be.
bool is_stream(const std::filesystem::path& path);

// The whole path of the file that `write_file` replaces or makes. Throws an Error if it cannot be followed.
std::filesystem::path destination_of(const std::filesystem::path& path);

// Throws the Error that `write_file` can be seen to end in, which is better had before a run of an hour than after it.
void check_writable(const std::filesystem::path& path);

// As `write_file`, for a path that wavetank chose: whatever is there is replaced, and never written through.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace wavetank
