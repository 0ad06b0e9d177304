#include "base/text_file.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/error.h"

namespace wavetank {

std::string read_text_file(const std::string& path, size_t limit_mib) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) throw Error("cannot be opened: {}", std::strerror(errno));

  std::string text;
  char block[1 << 16];
  while (!std::feof(file.get())) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
    if (std::ferror(file.get())) throw Error("cannot be read: {}", std::strerror(errno));
    if (text.size() > limit_mib << 20) throw Error("is larger than the limit of {} MiB", limit_mib);
  }
  if (text.find('\0') != std::string::npos) throw Error("holds zero bytes: it is binary or UTF-16, not UTF-8 text");
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

}  // namespace wavetank
