// Containers nest in a fixed order, and any level can also be a file of its own:
//
//   folder > archive > host ELF file > section > bundle, compressed bundle or offload binary > image
//
// A linker joins the sections of its objects, so a section holds one wrapper for each translation unit, with zeros
// between them. Each level catches the errors of the one below, and goes on to its next part.

#include "binary/images.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "base/error.h"
#include "binary/bundle.h"
#include "binary/input_file.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBitcodeMagic = "BC\xc0\xde";
constexpr std::string_view kSpirvMagic = "\x03\x02\x23\x07";
constexpr std::string_view kHsaElfMagic = ELFMAG "\x02\x01\x01\x40";
constexpr std::string_view kWrapperSections[] = {".hip_fatbin", ".llvm.offloading", ".kernel"};
constexpr std::string_view kDataSections[] = {".rodata", ".data", ".lrodata", ".ldata"};
// Each may have taken a pass over all that follows it.
constexpr u32 kMostUnreadableWrappers = 16;

bool starts_wrapper(std::string_view bytes) {
  return bytes.starts_with(kBundleMagic) || bytes.starts_with(kCompressedBundleMagic) ||
         bytes.starts_with(kOffloadBinaryMagic);
}

Payload payload_of(ByteView bytes, std::string_view label) {
  if (CodeObject::is_one(bytes)) return Payload::kCodeObject;
  if (bytes.text().starts_with(kBitcodeMagic)) return Payload::kBitcode;
  if (bytes.text().starts_with(kSpirvMagic)) return Payload::kSpirv;
  // Other vendors' images are listed. What is labelled as AMD's and is nothing known is a damaged code object, unless
  // it is assembly or IR as text.
  const bool is_text = bytes.text().find('\0') == std::string_view::npos || is_archive(bytes);
  return label.find("-amdgcn-") != std::string_view::npos && !is_text ? Payload::kCodeObject : Payload::kOther;
}

class FileReader {
 public:
  FileReader(const std::string& path, const ImageVisitor& visitor, std::function<void(u64)> reached)
      : visitor_(visitor), reached_(std::move(reached)), place_{.file = path} {}

  void read(bool was_named) {
    guard("", [&] {
      const ByteView bytes = open(place_.file);
      if (is_archive(bytes)) return read_archive(bytes);
      if (read_object(bytes) || !was_named) return;
      bytes.throw_expected(0, fmt::format("a 64-bit ELF file, a static archive or an offload bundle, but found {}",
                                          describe_foreign(bytes)));
    });
  }

 private:
  static std::string describe_foreign(ByteView bytes) {
    const std::string_view text = bytes.text();
    if (text.empty()) return "an empty file";
    if (text.starts_with(kBitcodeMagic)) return "LLVM bitcode";
    if (text.starts_with("version https://git-lfs")) return "a Git LFS pointer";
    if (text.starts_with("#!")) return "a script";
    if (ElfFile::has_magic(bytes)) return "a 32-bit or big-endian ELF file";
    return fmt::format("\"{}\"", text.substr(0, std::min<size_t>(text.find('\0'), 16)));
  }

  // Returns whether `step` succeeded.
  template <typename Step>
  bool guard(std::string_view context, Step step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      visitor_.problem(fmt::format("{}: {}{}{}", place_.location(), decompressed_from_, context, error.what()));
      return false;
    }
  }

  void start_fat_binary() {
    place_.fat_binary = fat_binaries_++;
    offload_ids_.clear();
  }

  ByteView open(const std::string& path) {
    FileBytes file = map_file(path);
    place_.storage = std::move(file.storage);
    return file.bytes;
  }

  void read_archive(ByteView bytes) {
    const auto archive_storage = place_.storage;
    for_each_member(place_.file, bytes, [&](const ArchiveMember& member) {
      place_.member = member.name;
      guard("", [&] { read_object(member.path.empty() ? member.bytes : open(member.path)); });
      place_.member.clear();
    });
  }

  // Returns whether the bytes are of a known kind.
  bool read_object(ByteView bytes) {
    if (starts_wrapper(bytes.text())) {
      read_wrappers(bytes);
    } else if (CodeObject::is_one(bytes)) {
      start_fat_binary();
      visit(bytes, Container::kNone, "");
    } else if (ElfFile::has_magic(bytes) && ElfFile::is_64_bit_little_endian(bytes)) {
      read_host_file(ElfFile(bytes));
    } else {
      return false;
    }
    return true;
  }

  void read_host_file(const ElfFile& elf) {
    if (elf.sections().empty())
      elf.bytes().throw_expected(offsetof(Elf64_Ehdr, e_shoff), "section headers, without which no image can be found");
    const u32 earlier_fat_binaries = fat_binaries_;
    bool has_bundle_sections = false;
    for (const Elf64_Shdr& section : elf.sections()) {
      const std::string_view name = elf.name(section);
      if (std::ranges::count(kWrapperSections, name) != 0) {
        guard("", [&] { read_wrappers(elf.contents(section)); });
      } else if (name.starts_with(kBundleMagic)) {
        if (!std::exchange(has_bundle_sections, true)) start_fat_binary();
        guard("", [&] { visit(elf.contents(section), Container::kBundleSection, name.substr(kBundleMagic.size())); });
      }
    }
    if (fat_binaries_ != earlier_fat_binaries) return;
    for (const Elf64_Shdr& section : elf.sections())
      if (std::ranges::count(kDataSections, elf.name(section)) != 0) read_embedded(elf.contents(section));
  }

  void read_embedded(ByteView data) {
    u32 unreadable = 0;
    for (u64 at = 0; (at = data.text().find(kHsaElfMagic, at)) != std::string_view::npos;) {
      ByteView image = data.from(at, "a code object");
      try {
        image = image.slice(0, ElfFile::extent(image), "a code object");
        const CodeObject checked(image);
      } catch (const Error&) {
        // Programs that read or write code objects hold the magic number alone.
        if (++unreadable == kMostUnreadableWrappers) return;
        ++at;
        continue;
      }
      start_fat_binary();
      guard("", [&] { visit(image, Container::kEmbedded, ""); });
      at += image.size();
    }
  }

  void read_wrappers(ByteView bytes) {
    const std::string_view text = bytes.text();
    offload_ids_.clear();
    u32 unreadable = 0;
    for (u64 at = 0; (at = text.find_first_not_of('\0', at)) != std::string_view::npos;) {
      reached_(bytes.file_offset() + at);
      bool is_whole = false;
      const bool is_read = guard("", [&] { at += read_wrapper(bytes.from(at, "a bundle"), is_whole); });
      if (!is_read && ++unreadable == kMostUnreadableWrappers)
        throw Error("at offset {:#x}: gave up after {} bundles that cannot be read", bytes.file_offset() + at,
                    unreadable);
      if (!is_read) ++at;
      // Where a damaged wrapper ends is unknown.
      if (!is_whole)
        while (at < text.size() && !starts_wrapper(text.substr(at))) ++at;
    }
  }

  // Returns the wrapper's size, which can be too small unless `is_whole` is set.
  u64 read_wrapper(ByteView bytes, bool& is_whole) {
    if (bytes.text().starts_with(kCompressedBundleMagic)) {
      start_fat_binary();
      const u64 size = read_compressed(bytes);
      is_whole = true;
      return size;
    }
    const bool is_bundle = bytes.text().starts_with(kBundleMagic);
    if (!starts_wrapper(bytes.text())) bytes.throw_expected(0, "an offload bundle or an offload binary");
    const Bundle bundle = is_bundle ? read_bundle(bytes) : read_offload_binary(bytes);
    // An offload binary holds one image, so those of a translation unit are a run in which no target repeats.
    if (is_bundle || offload_ids_.empty() || offload_ids_.contains(bundle.entries[0].id)) start_fat_binary();
    if (!is_bundle) offload_ids_.insert(bundle.entries[0].id);
    is_whole = visit_entries(bytes, bundle, is_bundle ? Container::kBundle : Container::kOffloadBinary);
    return bundle.size;
  }

  u64 read_compressed(ByteView bytes) {
    const DecompressedBundle plain = decompress_bundle(bytes);
    const auto file_storage = std::exchange(place_.storage, plain.storage);
    decompressed_from_ = fmt::format("in the bundle decompressed from offset {:#x}: ", bytes.file_offset());
    guard("", [&] {
      if (!plain.bytes.text().starts_with(kBundleMagic)) plain.bytes.throw_expected(0, "an offload bundle");
      visit_entries(plain.bytes, read_bundle(plain.bytes), Container::kCompressedBundle);
    });
    decompressed_from_.clear();
    place_.storage = file_storage;
    return plain.compressed_size;
  }

  // Returns whether all entries were good.
  bool visit_entries(ByteView bytes, const Bundle& bundle, Container container) {
    bool all_good = true;
    for (const BundleEntry& entry : bundle.entries) {
      all_good &= guard(fmt::format("{} image: ", entry_target(entry.id)),
                        [&] { visit(bytes.slice(entry.offset, entry.size, "an image"), container, entry.id); });
    }
    return all_good;
  }

  void visit(ByteView bytes, Container container, std::string_view label) {
    if (is_host_entry(label) || bytes.empty()) return;
    Image image = place_;
    image.container = container;
    image.label = label;
    image.payload = payload_of(bytes, label);
    image.bytes = bytes;
    if (image.payload == Payload::kCodeObject) image.code_object.emplace(bytes);
    image.target = image.code_object ? to_string(image.code_object->target()) : std::string(entry_target(label));
    visitor_.image(image);
  }

  const ImageVisitor& visitor_;
  std::function<void(u64)> reached_;
  Image place_;                    // What the images at the current position have in common.
  std::string decompressed_from_;  // For messages, as offsets are then not the file's.
  u32 fat_binaries_ = 0;
  std::set<std::string> offload_ids_;  // In the current fat binary.
};

struct Input {
  std::string path;
  bool was_named = false;
  u64 size = 0;
};

void list_folder(const fs::path& folder, const ImageVisitor& visitor, std::vector<fs::directory_entry>& files) {
  std::error_code error, ignored;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (entry->is_regular_file(ignored)) files.push_back(*entry);
    if (entry->is_directory(ignored) && !entry->is_symlink(ignored)) list_folder(*entry, visitor, files);
  }
  if (error) visitor.problem(fmt::format("{}: {}", folder.string(), error.message()));
}

std::vector<Input> list_inputs(const std::vector<std::string>& paths, const ImageVisitor& visitor) {
  std::vector<Input> inputs;
  std::set<FileIdentity> seen;
  const auto add = [&](const std::string& path, bool was_named) {
    if (const auto identity = identify_file(path); identity && !seen.insert(*identity).second) return;
    std::error_code error;
    const u64 size = fs::file_size(path, error);
    inputs.push_back({path, was_named, error ? 0 : size});
  };

  for (const std::string& path : paths) {
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) {
      add(path, true);
      continue;
    }
    std::vector<fs::directory_entry> files;
    list_folder(path, visitor, files);
    // Links go last, so that a file is reported under its real name.
    std::ranges::sort(files, {}, [&](const fs::directory_entry& file) {
      return std::pair<bool, const fs::path&>(file.is_symlink(ignored), file.path());
    });
    for (const fs::directory_entry& file : files) add(file.path(), false);
  }
  return inputs;
}

}  // namespace

std::string_view to_string(Container container) {
  constexpr std::string_view kNames[] = {"none",           "bundle",         "compressed-bundle",
                                         "offload-binary", "bundle-section", "embedded"};
  return kNames[size_t(container)];
}

std::string_view to_string(Payload payload) {
  constexpr std::string_view kNames[] = {"code-object", "bitcode", "spir-v", "other"};
  return kNames[size_t(payload)];
}

std::string Image::location() const { return member.empty() ? file : fmt::format("{}({})", file, member); }

std::optional<TargetId> Image::target_id() const {
  if (code_object) return code_object->target();
  try {
    return parse_target_id(target);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void read_images(const std::vector<std::string>& paths, const ImageVisitor& visitor) {
  const std::vector<Input> inputs = list_inputs(paths, visitor);
  u64 total = 1, done = 0;
  for (const Input& input : inputs) total += input.size;
  for (const Input& input : inputs) {
    const auto reached = [&](u64 offset) {
      if (visitor.progress) visitor.progress(f64(done + std::min(offset, input.size)) / f64(total));
    };
    reached(0);
    FileReader(input.path, visitor, reached).read(input.was_named);
    done += input.size;
  }
}

std::vector<std::string> list_binaries(const std::vector<std::string>& paths) {
  std::vector<std::string> binaries;
  for (const Input& input : list_inputs(paths, {.problem = [](const std::string&) {}})) {
    try {
      const FileBytes file = map_file(input.path);
      if (is_archive(file.bytes)) {
        for_each_member(input.path, file.bytes, [&](const ArchiveMember& member) {
          if (!member.path.empty()) binaries.push_back(member.path);
        });
      } else if (!input.was_named && !starts_wrapper(file.bytes.text()) && !ElfFile::has_magic(file.bytes)) {
        continue;
      }
      binaries.push_back(input.path);
    } catch (const Error&) {
      binaries.push_back(input.path);  // Reading it will say what is wrong.
    }
  }
  return binaries;
}

}  // namespace wavetank
