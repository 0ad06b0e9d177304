#pragma once

#include <filesystem>
#include <string_view>

namespace wavetank {

// Writes all of `contents`, or throws an Error and leaves what was at `path` as it was.
// It is for a path that the user named: a symbolic link is followed, and a pipe or device is written to directly.
void write_file(const std::filesystem::path& path, std::string_view contents);

// The same for a path that wavetank chose: whatever is there is replaced, and never written through.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace wavetank
