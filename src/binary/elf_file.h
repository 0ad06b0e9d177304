#pragma once

#include <elf.h>

#include <vector>

#include "base/byte_view.h"

namespace wavetank {

// The tables of a 64-bit little-endian ELF file, for the host or the GPU. LLVM's reader does not serve here: it needs
// aligned bytes, which bundles and archives do not promise, and its errors lack the offset in the enclosing file.
class ElfFile {
 public:
  struct Note {
    std::string_view owner;
    u32 type;
    ByteView contents;
  };

  static bool has_magic(ByteView bytes) { return bytes.text().starts_with(ELFMAG); }
  static bool is_64_bit_little_endian(ByteView bytes);

  // The size of the ELF file that starts `bytes`, for callers that were given only a pointer to it.
  static u64 extent(ByteView bytes);

  explicit ElfFile(ByteView bytes);

  ByteView bytes() const { return bytes_; }
  const Elf64_Ehdr& header() const { return header_; }
  const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  std::vector<Elf64_Phdr> program_headers() const;

  const Elf64_Shdr& section(u64 index) const;
  const Elf64_Shdr* find_section(u32 type) const;
  std::string_view name(const Elf64_Shdr& section) const;
  // Empty for a section that takes no room in the file.
  ByteView contents(const Elf64_Shdr& section) const;
  std::vector<Note> notes() const;

 private:
  ByteView bytes_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Shdr> sections_;
};

}  // namespace wavetank
