#include "binary/code_object.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/allowance.h"
#include "base/error.h"
#include "binary/kernel_descriptor.h"

namespace wavetank {
namespace {

constexpr u8 kOsAbiHsa = 64;
constexpr u8 kSymbolTypeVersion2Kernel = 10;
constexpr u32 kNoteIsaVersion = 3, kNoteHsail = 2;
constexpr u32 kFlagXnackVersion2 = 1;
constexpr std::string_view kDescriptorSuffix = ".kd";
constexpr u64 kEntryOffsetAt = 16;  // In a descriptor, and in version 2's header.

unsigned read_version(const ElfFile& elf) {
  const Elf64_Ehdr& header = elf.header();
  if (header.e_machine != EM_AMDGPU)
    elf.bytes().throw_expected(offsetof(Elf64_Ehdr, e_machine),
                               fmt::format("an ELF file for AMDGPU, not for machine {}", header.e_machine));
  if (header.e_ident[EI_OSABI] != kOsAbiHsa)
    elf.bytes().throw_expected(
        EI_OSABI, fmt::format("a code object for HSA (OS ABI {}), not {}", kOsAbiHsa, header.e_ident[EI_OSABI]));
  const unsigned version = header.e_ident[EI_ABIVERSION] + 2;
  if (version > 6)
    elf.bytes().throw_expected(EI_ABIVERSION, fmt::format("code object version 2 to 6, not {}", version));
  if (elf.sections().empty()) elf.bytes().throw_expected(offsetof(Elf64_Ehdr, e_shoff), "section headers");
  return version;
}

// Version 2 gives an ISA number in a note, and each number stands for fixed features.
std::optional<TargetId> target_from_notes(const ElfFile& elf) {
  // The numbers that are not simply a processor's name.
  constexpr std::pair<std::string_view, std::string_view> kTargets[] = {
      {"gfx800", "gfx802"},        {"gfx801", "gfx801:xnack+"},          {"gfx804", "gfx803"},
      {"gfx810", "gfx810:xnack+"}, {"gfx900", "gfx900:xnack-"},          {"gfx901", "gfx900:xnack+"},
      {"gfx902", "gfx902:xnack-"}, {"gfx903", "gfx902:xnack+"},          {"gfx904", "gfx904:xnack-"},
      {"gfx905", "gfx904:xnack+"}, {"gfx906", "gfx906:sramecc-:xnack-"}, {"gfx907", "gfx906:sramecc-:xnack+"},
      {"gfx90c", "gfx90c:xnack-"},
  };
  struct IsaVersion {
    u16 vendor_size, architecture_size;
    u32 major, minor, stepping;
  };

  std::string name;
  bool from_finalizer = false;
  for (const ElfFile::Note& note : elf.notes()) {
    if (note.owner != "AMD") continue;
    from_finalizer |= note.type == kNoteHsail;
    if (note.type != kNoteIsaVersion) continue;
    const auto isa = note.contents.read<IsaVersion>(0, "an ISA version");
    name = fmt::format("gfx{}{}{:x}", isa.major, isa.minor, isa.stepping);
  }
  const auto* listed = std::ranges::find(kTargets, name, [](const auto& row) { return row.first; });
  if (listed == std::end(kTargets) && find_processor(name) == nullptr) return std::nullopt;
  TargetId target = parse_target_id(listed != std::end(kTargets) ? listed->second : name);
  if (from_finalizer && target.processor->has(Processor::kXnack))
    target.xnack = (elf.header().e_flags & kFlagXnackVersion2) != 0 ? Feature::kOn : Feature::kOff;
  return target;
}

TargetId read_target(const ElfFile& elf, unsigned version) {
  const u32 flags = elf.header().e_flags;
  std::optional<TargetId> target = version == 2 ? target_from_notes(elf) : std::nullopt;
  if (!target) target = target_from_elf_flags(flags, version);
  if (!target)
    elf.bytes().throw_expected(offsetof(Elf64_Ehdr, e_flags),
                               fmt::format("a known processor, not machine {:#x}", flags & 0xff));
  return *target;
}

Symbol::Type symbol_type(u8 type) {
  if (type == STT_OBJECT || type == STT_COMMON) return Symbol::Type::kObject;
  if (type == STT_FUNC) return Symbol::Type::kFunction;
  return type == kSymbolTypeVersion2Kernel ? Symbol::Type::kVersion2Kernel : Symbol::Type::kOther;
}

Symbol::Binding symbol_binding(u8 binding) {
  if (binding == STB_LOCAL) return Symbol::Binding::kLocal;
  return binding == STB_WEAK ? Symbol::Binding::kWeak : Symbol::Binding::kGlobal;
}

// In an unlinked object a symbol's address is an offset, even where the section claims an address of its own.
u64 offset_in(const CodeObject& object, const Elf64_Shdr& section, u64 address) {
  return object.is_linked() ? address - section.sh_addr : address;
}

bool is_in_section(const Symbol& symbol) { return symbol.defined && symbol.section < SHN_LORESERVE; }

// Finds where a kernel's code lies, from the symbols of the code sections.
class CodeFinder {
 public:
  CodeFinder(const CodeObject& object, const std::vector<Symbol>& symbols) : object_(object) {
    for (const Symbol& symbol : symbols) {
      if (!symbol.executable) continue;
      if (!object.is_linked()) by_name_.emplace(symbol.name, &symbol);
      if (symbol.type == Symbol::Type::kFunction || symbol.type == Symbol::Type::kVersion2Kernel)
        functions_.push_back(&symbol);
    }
    std::ranges::sort(functions_, {}, place);
    const auto& sections = object.elf().sections();
    for (u16 i = 0; i < std::min<size_t>(sections.size(), SHN_LORESERVE); ++i)
      if (object.is_linked() && (sections[i].sh_flags & SHF_EXECINSTR) != 0 && sections[i].sh_size != 0)
        code_sections_[sections[i].sh_addr] = i;
  }

  void find(const Symbol& descriptor, KernelCode& kernel) const {
    kernel.code_address = descriptor.address + kernel.descriptor.read<u64>(kEntryOffsetAt, "an entry offset");
    if (descriptor.type == Symbol::Type::kVersion2Kernel) {
      kernel.code_section = descriptor.section;
    } else if (const auto named = by_name_.find(kernel.name); named != by_name_.end()) {
      // Until it is linked, the descriptor's offset is a relocation against this symbol.
      kernel.code_address = named->second->address;
      kernel.code_section = named->second->section;
    } else if (const auto after = code_sections_.upper_bound(kernel.code_address); after != code_sections_.begin()) {
      const auto [address, index] = *std::prev(after);
      if (kernel.code_address - address < object_.elf().section(index).sh_size) kernel.code_section = index;
    }

    const Elf64_Shdr& section = object_.elf().section(kernel.code_section);
    const ByteView text = object_.elf().contents(section);
    const u64 offset = offset_in(object_, section, kernel.code_address);
    if (offset >= text.size()) return;
    kernel.code = text.slice(offset, std::min(text.size() - offset, size_limit(kernel)), "a kernel's code");
  }

 private:
  static std::pair<u16, u64> place(const Symbol* symbol) { return {symbol->section, symbol->address}; }

  // Assembly often leaves a function's size out. It then runs to the next function.
  u64 size_limit(const KernelCode& kernel) const {
    const auto next =
        std::ranges::upper_bound(functions_, std::pair(kernel.code_section, kernel.code_address), {}, place);
    if (next != functions_.begin()) {
      const Symbol& own = **std::prev(next);
      const u64 into = kernel.code_address - own.address;
      if (own.section == kernel.code_section && into < own.size) return own.size - into;
    }
    const bool has_next = next != functions_.end() && (*next)->section == kernel.code_section;
    return has_next ? (*next)->address - kernel.code_address : ~u64{0};
  }

  const CodeObject& object_;
  std::vector<const Symbol*> functions_;
  std::unordered_map<std::string_view, const Symbol*> by_name_;
  std::map<u64, u16> code_sections_;  // By address.
};

}  // namespace

bool CodeObject::is_one(ByteView bytes) {
  constexpr u64 kMachineAt = offsetof(Elf64_Ehdr, e_machine);
  return ElfFile::has_magic(bytes) && bytes.holds(kMachineAt, 2) && bytes.read<u16>(kMachineAt, "") == EM_AMDGPU;
}

CodeObject::CodeObject(ByteView bytes)
    : elf_(bytes), version_(read_version(elf_)), target_(read_target(elf_, version_)) {}

std::vector<Segment> CodeObject::segments() const {
  std::vector<Segment> segments;
  Allowance allowance(bytes(), "segments");
  u64 at = elf_.header().e_phoff;
  for (const Elf64_Phdr& header : elf_.program_headers()) {
    if (header.p_type == PT_LOAD) {
      if (header.p_filesz > header.p_memsz || header.p_vaddr + header.p_memsz < header.p_vaddr)
        bytes().throw_expected(at, "a segment that holds its contents and fits in the address space");
      segments.push_back({header.p_vaddr, header.p_memsz, header.p_align,
                          bytes().slice(header.p_offset, header.p_filesz, "a segment's contents"),
                          (header.p_flags & PF_W) != 0, (header.p_flags & PF_X) != 0});
      allowance.spend(header.p_filesz);
    }
    at += sizeof header;
  }
  return segments;
}

Symbol CodeObject::symbol_at(const Elf64_Shdr& table, u64 index, Allowance& names) const {
  const auto entry = elf_.contents(table).read<Elf64_Sym>(index * sizeof(Elf64_Sym), "a symbol");
  if (entry.st_shndx == SHN_XINDEX) throw Error("it uses more than {} sections; link it first", SHN_LORESERVE - 1);
  Symbol symbol{
      .name = names.c_string(elf_.contents(elf_.section(table.sh_link)), entry.st_name, "a symbol's name"),
      .address = entry.st_value,
      .size = entry.st_size,
      .type = symbol_type(ELF64_ST_TYPE(entry.st_info)),
      .binding = symbol_binding(ELF64_ST_BIND(entry.st_info)),
      .section = entry.st_shndx,
      .defined = entry.st_shndx != SHN_UNDEF,
      .absolute = entry.st_shndx == SHN_ABS,
  };
  if (is_in_section(symbol)) {
    const Elf64_Shdr& section = elf_.section(symbol.section);
    symbol.writable = (section.sh_flags & SHF_WRITE) != 0;
    symbol.executable = (section.sh_flags & SHF_EXECINSTR) != 0;
    symbol.alignment = section.sh_addralign;
  }
  return symbol;
}

std::vector<Symbol> CodeObject::symbols_in(const Elf64_Shdr* table) const {
  const u64 count = table != nullptr ? elf_.contents(*table).size() / sizeof(Elf64_Sym) : 0;
  std::vector<Symbol> symbols;
  symbols.reserve(count);
  Allowance names(bytes(), "symbols' names");
  for (u64 i = 1; i < count; ++i) symbols.push_back(symbol_at(*table, i, names));
  return symbols;
}

std::vector<Symbol> CodeObject::symbols() const {
  const Elf64_Shdr* full = elf_.find_section(SHT_SYMTAB);
  return full != nullptr ? symbols_in(full) : dynamic_symbols();
}

std::vector<Symbol> CodeObject::dynamic_symbols() const { return symbols_in(elf_.find_section(SHT_DYNSYM)); }

std::vector<Relocation> CodeObject::dynamic_relocations() const {
  std::vector<Relocation> relocations;
  // Any number of relocations may name one symbol, so each is read once.
  std::map<std::pair<u32, u64>, Symbol> symbols;
  Allowance names(bytes(), "symbols' names");
  for (const Elf64_Shdr& section : elf_.sections()) {
    if (section.sh_type != SHT_RELA || (section.sh_flags & SHF_ALLOC) == 0) continue;
    const ByteView table = elf_.contents(section);
    for (u64 at = 0; at < table.size(); at += sizeof(Elf64_Rela)) {
      const auto entry = table.read<Elf64_Rela>(at, "a relocation");
      Relocation relocation{entry.r_offset, Relocation::Type(ELF64_R_TYPE(entry.r_info)), {}, entry.r_addend};
      if (const u64 index = ELF64_R_SYM(entry.r_info); index != 0) {
        const auto [known, is_new] = symbols.try_emplace({section.sh_link, index});
        if (is_new) known->second = symbol_at(elf_.section(section.sh_link), index, names);
        relocation.symbol = known->second;
      }
      relocations.push_back(relocation);
    }
  }
  return relocations;
}

ByteView CodeObject::contents(const Symbol& symbol) const {
  const Elf64_Shdr& section = elf_.section(symbol.section);
  return elf_.contents(section).slice(offset_in(*this, section, symbol.address), symbol.size, "a symbol's contents");
}

std::vector<KernelCode> CodeObject::kernels() const {
  const std::vector<Symbol> all = symbols();
  const CodeFinder finder(*this, all);
  std::vector<KernelCode> kernels;
  for (Symbol symbol : all) {
    const bool is_version_2 = symbol.type == Symbol::Type::kVersion2Kernel;
    const bool is_descriptor = symbol.type == Symbol::Type::kObject && symbol.name.ends_with(kDescriptorSuffix);
    if (!is_in_section(symbol) || !(is_version_2 || is_descriptor)) continue;

    KernelCode kernel{.name = symbol.name, .symbol = symbol.name, .descriptor_address = symbol.address};
    if (is_descriptor) kernel.name.remove_suffix(kDescriptorSuffix.size());
    symbol.size = is_version_2 ? KernelDescriptor::kVersion2HeaderSize : KernelDescriptor::kSize;
    kernel.descriptor = contents(symbol);
    finder.find(symbol, kernel);
    kernels.push_back(kernel);
  }
  std::ranges::sort(kernels, {}, [](const KernelCode& kernel) { return kernel.descriptor.file_offset(); });
  return kernels;
}

KernelDescriptor CodeObject::descriptor_of(const KernelCode& kernel) const {
  return kernel.descriptor.size() == KernelDescriptor::kSize
             ? KernelDescriptor(*target_.processor, kernel.descriptor)
             : KernelDescriptor::from_v2_header(*target_.processor, kernel.descriptor);
}

}  // namespace wavetank
