#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/byte_view.h"
#include "binary/elf_file.h"
#include "device/target_id.h"

namespace wavetank {

class Allowance;
class KernelDescriptor;

// Addresses below are the file's own: a loader adds its base. In an unlinked object they are offsets in a section.

struct Segment {
  u64 address = 0;
  u64 memory_size = 0;  // At least `bytes.size()`; the rest is zero. `address + memory_size` does not wrap.
  u64 alignment = 0;
  ByteView bytes;
  bool writable = false, executable = false;
};

struct Symbol {
  enum class Type : u8 { kOther, kObject, kFunction, kVersion2Kernel };
  enum class Binding : u8 { kLocal, kGlobal, kWeak };

  std::string_view name;
  u64 address = 0, size = 0;
  Type type = Type::kOther;
  Binding binding = Binding::kLocal;
  u16 section = 0;
  bool defined = false;
  bool absolute = false;                      // `address` is a plain number, to which no base is added.
  bool writable = false, executable = false;  // Of its section.
  u64 alignment = 0;                          // Of its section.
};

struct Relocation {
  // The R_AMDGPU_* values that a loader meets. A file may hold others.
  enum class Type : u32 { kNone = 0, kAbs32Lo = 1, kAbs32Hi = 2, kAbs64 = 3, kAbs32 = 6, kRelative64 = 13 };

  u64 address = 0;
  Type type = Type::kNone;
  std::optional<Symbol> symbol;
  i64 addend = 0;
};

struct KernelCode {
  std::string_view name;    // Mangled.
  std::string_view symbol;  // The descriptor's: the name and ".kd", or the name alone in version 2.
  u64 descriptor_address = 0;
  ByteView descriptor;  // 64 bytes, or in version 2 the 256-byte header that stands in their place.
  u64 code_address = 0;
  u16 code_section = 0;
  ByteView code;  // Empty if the descriptor does not point into a code section.
};

// An AMDGPU ELF file for the HSA runtime. It and all it returns point into the bytes given, which must outlive them.
// The constructor and each reader throw an Error on damage.
class CodeObject {
 public:
  // Whether the header claims to be a code object. The rest may still be damaged.
  static bool is_one(ByteView bytes);

  explicit CodeObject(ByteView bytes);

  ByteView bytes() const { return elf_.bytes(); }
  const ElfFile& elf() const { return elf_; }
  unsigned version() const { return version_; }  // 2 to 6.
  const TargetId& target() const { return target_; }
  // A shared object, which can be loaded, and not a relocatable one.
  bool is_linked() const { return elf_.header().e_type != ET_REL; }

  std::vector<Segment> segments() const;
  // The full table, or the dynamic one if the file was stripped.
  std::vector<Symbol> symbols() const;
  // What a loader exports and has to resolve.
  std::vector<Symbol> dynamic_symbols() const;
  std::vector<Relocation> dynamic_relocations() const;
  // In the order of their descriptors. They come from the symbols, so they need no metadata.
  std::vector<KernelCode> kernels() const;
  // In version 2, the same settings from its header.
  KernelDescriptor descriptor_of(const KernelCode& kernel) const;
  // The bytes of a defined symbol.
  ByteView contents(const Symbol& symbol) const;

 private:
  Symbol symbol_at(const Elf64_Shdr& table, u64 index, Allowance& names) const;
  std::vector<Symbol> symbols_in(const Elf64_Shdr* table) const;

  ElfFile elf_;
  unsigned version_;
  TargetId target_;
};

}  // namespace wavetank
