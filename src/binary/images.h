#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "binary/code_object.h"

namespace wavetank {

// What holds an image most closely.
enum class Container : u8 {
  kNone,  // The file is the code object.
  kBundle,
  kCompressedBundle,
  kOffloadBinary,
  kBundleSection,  // A section of an object built with -fgpu-rdc.
  kEmbedded,       // Found among ordinary data, where GCC's OpenMP keeps it. The program may never load it.
};

enum class Payload : u8 { kCodeObject, kBitcode, kSpirv, kOther };

std::string_view to_string(Container container);
std::string_view to_string(Payload payload);

// Device code for one target. A copy keeps its bytes alive, so keeping images keeps whole decompressed bundles.
struct Image {
  std::string file;
  std::string member;  // Of a static archive.
  Container container = Container::kNone;
  // Counts from 0 in each file. Images with the same number are one translation unit, built for several targets.
  u32 fat_binary = 0;
  std::string label;  // The container's ID for it, which can be wrong.
  Payload payload = Payload::kOther;
  // A code object's own target ID. For other payloads it is from the label, and may be no AMD target: "spirv64".
  std::string target;
  std::optional<CodeObject> code_object;
  ByteView bytes;
  std::shared_ptr<const void> storage;

  // "libfoo.a(bar.o)"
  std::string location() const;
  // Absent if `target` names no AMD processor.
  std::optional<TargetId> target_id() const;
};

struct ImageVisitor {
  // An Error that it throws becomes a problem with that image.
  std::function<void(const Image&)> image;
  // Takes a message that names the file, the offset and what was expected there. Reading goes on after it.
  std::function<void(const std::string&)> problem;
  // Optional. Takes the share of the work that is done, from 0 to 1.
  std::function<void(f64)> progress;
};

// Visits every image in the files, and in the folders at any depth, in a fixed order. Files are known by content.
// A file of another kind is a problem if it was named, and is passed over in a folder. A program with no GPU code is
// no problem. A file with several names, as shared libraries have, is read once.
void read_images(const std::vector<std::string>& paths, const ImageVisitor& visitor);

// The files that `read_images` would take for binaries, with the members of thin archives.
std::vector<std::string> list_binaries(const std::vector<std::string>& paths);

}  // namespace wavetank
