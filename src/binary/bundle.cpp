// LLVM has readers for these wrappers, but they trust the offsets in the file, and misread a section that holds
// several compressed bundles.

#include "binary/bundle.h"

#include <fmt/core.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/MD5.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <new>

#include "base/allowance.h"

namespace wavetank {
namespace {

constexpr u64 kMaxIdSize = 4096;

enum class Method : u16 { kZlib, kZstd };

struct CompressedHeader {
  Method method;
  u64 plain_size = 0, hash = 0;
  u64 plain_size_at = 0, hash_at = 0, size = 0;
  ByteView stream;  // Version 1 does not say where it ends.
};

CompressedHeader read_compressed_header(ByteView bytes) {
  const auto version = bytes.read<u16>(4, "a compressed bundle's version");
  if (version < 1 || version > 3) bytes.throw_expected(4, fmt::format("bundle version 1 to 3, not {}", version));
  CompressedHeader header{bytes.read<Method>(6, "a compression method")};
  if (header.method != Method::kZlib && header.method != Method::kZstd)
    bytes.throw_expected(6, fmt::format("compression method 0 (zlib) or 1 (zstd), not {}", u16(header.method)));

  const u64 width = version == 3 ? 8 : 4;
  const auto size_at = [&](u64 at) {
    return width == 8 ? bytes.read<u64>(at, "a size") : bytes.read<u32>(at, "a size");
  };
  if (version > 1) bytes = bytes.slice(0, size_at(8), "a compressed bundle");
  header.plain_size_at = version > 1 ? 8 + width : 8;
  header.plain_size = size_at(header.plain_size_at);
  header.hash_at = header.plain_size_at + width;
  header.hash = bytes.read<u64>(header.hash_at, "a hash");
  header.size = header.hash_at + sizeof header.hash;
  header.stream = bytes.from(header.size, "compressed data");
  return header;
}

// The most that the stream can yield, found without decompressing it.
u64 plain_size_bound(const CompressedHeader& header) {
  const ByteView stream = header.stream;
  if (header.method == Method::kZlib) return stream.size() * kBestZlibRatio;
  const u64 stated = ZSTD_getFrameContentSize(stream.data(), stream.size());
  return std::min(stated, stream.size() * kBestZstdRatio);
}

// Fills `plain`, and returns how much of the stream that took.
u64 decompress(const CompressedHeader& header, u8* plain) {
  const ByteView stream = header.stream;
  size_t used = stream.size(), produced = header.plain_size;
  if (header.method == Method::kZlib) {
    const int status = uncompress2(plain, &produced, stream.data(), &used);
    if (status != Z_OK) stream.throw_expected(0, fmt::format("zlib data ({})", zError(status)));
  } else {
    used = ZSTD_findFrameCompressedSize(stream.data(), stream.size());
    produced = ZSTD_isError(used) ? used : ZSTD_decompress(plain, header.plain_size, stream.data(), used);
    if (ZSTD_isError(produced)) stream.throw_expected(0, fmt::format("zstd data ({})", ZSTD_getErrorName(produced)));
  }
  if (produced != header.plain_size)
    stream.throw_expected(0, fmt::format("data that decompresses to {} bytes, not {}", header.plain_size, produced));
  return used;
}

struct OffloadHeader {
  u32 magic, version;
  u64 size, entry_offset, entry_size;
};

struct OffloadEntry {
  u16 image_kind, offload_kind;
  u32 flags;
  u64 strings_offset, string_count, image_offset, image_size;
};

struct OffloadString {
  u64 key_offset, value_offset;
};

std::string_view offload_kind_name(u16 kind) {
  switch (kind) {
    case 1:
      return "openmp";
    case 2:
      return "cuda";
    case 3:  // HIP's number before the kinds became bits.
    case 4:
      return "hip";
    case 8:
      return "sycl";
    default:
      return "none";
  }
}

}  // namespace

Bundle read_bundle(ByteView bytes) {
  struct EntryHeader {
    u64 offset, size, id_size;
  };
  u64 at = kBundleMagic.size();
  const auto count = bytes.read<u64>(at, "the number of entries in a bundle");
  if (count > bytes.size() / sizeof(EntryHeader))
    bytes.throw_expected(at, fmt::format("a number of entries that fits in {} bytes, not {}", bytes.size(), count));
  at += sizeof count;

  Bundle bundle;
  for (u64 i = 0; i < count; ++i) {
    const auto entry = bytes.read<EntryHeader>(at, "a bundle entry's header");
    if (entry.id_size == 0 || entry.id_size > kMaxIdSize)
      bytes.throw_expected(at + offsetof(EntryHeader, id_size),
                           fmt::format("an entry ID of 1 to {} bytes, not {}", kMaxIdSize, entry.id_size));
    at += sizeof entry;
    bundle.entries.push_back(
        {std::string(bytes.slice(at, entry.id_size, "a bundle entry's ID").text()), entry.offset, entry.size});
    at += entry.id_size;
    if (bytes.holds(entry.offset, entry.size)) bundle.size = std::max(bundle.size, entry.offset + entry.size);
  }
  bundle.size = std::max(bundle.size, at);
  Allowance allowance(bytes.slice(0, bundle.size, "a bundle"), "entries");
  for (const BundleEntry& entry : bundle.entries)
    if (bytes.holds(entry.offset, entry.size)) allowance.spend(entry.size);
  return bundle;
}

Bundle read_offload_binary(ByteView bytes) {
  const auto header = bytes.read<OffloadHeader>(0, "an offload binary's header");
  if (header.version != 1) bytes.throw_expected(4, fmt::format("offload binary version 1, not {}", header.version));
  bytes = bytes.slice(0, header.size, "an offload binary");
  const auto entry = bytes.read<OffloadEntry>(header.entry_offset, "an offload binary's entry");
  bytes.slice(entry.image_offset, entry.image_size, "an offload binary's image");

  std::string_view triple, arch;
  Allowance allowance(bytes, "strings");
  for (u64 i = 0; i < entry.string_count; ++i) {
    const auto string = bytes.read<OffloadString>(entry.strings_offset + i * sizeof(OffloadString), "a string entry");
    const std::string_view key = allowance.c_string(bytes, string.key_offset, "a key");
    if (key == "triple") triple = allowance.c_string(bytes, string.value_offset, "a triple");
    if (key == "arch") arch = allowance.c_string(bytes, string.value_offset, "a target ID");
  }
  std::string id = fmt::format("{}-{}--{}", offload_kind_name(entry.offload_kind), triple, arch);
  return {{{std::move(id), entry.image_offset, entry.image_size}}, header.size};
}

DecompressedBundle decompress_bundle(ByteView bytes) {
  const CompressedHeader header = read_compressed_header(bytes);
  const u64 bound = std::min(plain_size_bound(header), kMaxDecompressedSize);
  if (header.plain_size > bound)
    bytes.throw_expected(header.plain_size_at,
                         fmt::format("a decompressed size of at most {} bytes, not {}", bound, header.plain_size));

  const std::shared_ptr<u8[]> plain(new (std::nothrow) u8[header.plain_size]);
  if (!plain)
    bytes.throw_expected(header.plain_size_at,
                         fmt::format("a bundle that fits in memory, not one of {} bytes", header.plain_size));
  const u64 used = decompress(header, plain.get());
  // Clang's zstd frames have no checksum of their own, so only this tells a flipped bit from another instruction.
  if (llvm::MD5::hash({plain.get(), header.plain_size}).low() != header.hash)
    bytes.throw_expected(header.hash_at, "a hash that matches the decompressed bundle");
  return {plain, {plain.get(), header.plain_size}, header.size + used};
}

std::string_view entry_target(std::string_view id) {
  // Older IDs have one dash before the processor, and a target ID has dashes of its own.
  if (const size_t processor = id.find("-gfx"); processor != std::string_view::npos) return id.substr(processor + 1);
  const std::string_view rest = id.substr(id.find('-') + 1);
  const size_t arch = rest.find("--");
  if (arch != std::string_view::npos && arch + 2 < rest.size()) return rest.substr(arch + 2);
  return rest.substr(0, rest.find_last_not_of('-') + 1);
}

}  // namespace wavetank
