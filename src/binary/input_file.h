#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/byte_view.h"

namespace wavetank {

// A file's contents, mapped where the file is large. They last as long as a copy of `storage` does.
struct FileBytes {
  std::shared_ptr<const void> storage;
  ByteView bytes;
};

// Throws an Error, without the path, if it is not a regular file that can be read.
FileBytes map_file(const std::string& path);

// The device and inode, which all the names of a file or folder share. Nothing if it cannot be reached.
using FileIdentity = std::pair<u64, u64>;
std::optional<FileIdentity> identify_file(const std::string& path);

struct ArchiveMember {
  std::string name;
  ByteView bytes;
  std::string path;  // In a thin archive, the file that holds the bytes.
};

bool is_archive(ByteView bytes);
// Throws an Error at the first damaged header, after visiting the members before it.
void for_each_member(const std::string& path, ByteView archive, const std::function<void(const ArchiveMember&)>& visit);

}  // namespace wavetank
