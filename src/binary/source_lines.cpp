// LLVM's reader of object files ends the process on some damage. So ours finds the debug sections, and only their
// contents go to LLVM.

#include "binary/source_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFCompileUnit.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/Decompressor.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "binary/bundle.h"
#include "binary/code_object.h"
#include "binary/demangle.h"
#include "binary/dwarf_check.h"

namespace wavetank {
namespace {

using Sections = llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>>;

// All that it takes to find the lines of code. is_safe_to_read knows the dangers of no others.
constexpr std::string_view kSectionNames[] = {".debug_abbrev",   ".debug_addr",     ".debug_info",
                                              ".debug_line",     ".debug_line_str", ".debug_ranges",
                                              ".debug_rnglists", ".debug_str",      ".debug_str_offsets"};

// In an unlinked object every section starts at address 0, so each is given a place of its own.
u64 unlinked_address(u64 section, u64 offset) { return (section << 32) + offset; }

std::unique_ptr<llvm::WritableMemoryBuffer> plain_copy(const ElfFile& elf, const Elf64_Shdr& section) {
  const ByteView bytes = elf.contents(section);
  const bool is_compressed = (section.sh_flags & SHF_COMPRESSED) != 0;
  const u64 size = is_compressed ? bytes.read<Elf64_Chdr>(0, "a compression header").ch_size : bytes.size();
  auto copy = size <= std::min(bytes.size() * kBestZstdRatio, kMaxDecompressedSize)
                  ? llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size)
                  : nullptr;
  if (!copy) bytes.throw_expected(0, "a smaller section");
  if (!is_compressed) {
    std::ranges::copy(bytes.text(), copy->getBufferStart());
    return copy;
  }
  auto decompressor = llvm::object::Decompressor::create("", bytes.text(), /*IsLE=*/true, /*Is64Bit=*/true);
  if (llvm::errorToBool(decompressor ? decompressor->decompress({reinterpret_cast<u8*>(copy->getBufferStart()), size})
                                     : decompressor.takeError()))
    bytes.throw_expected(0, "a compressed section");
  return copy;
}

void relocate(const ElfFile& elf, const Elf64_Shdr& relocations, llvm::WritableMemoryBuffer& section) {
  const ByteView table = elf.contents(relocations), symbols = elf.contents(elf.section(relocations.sh_link));
  for (u64 at = 0; at < table.size(); at += sizeof(Elf64_Rela)) {
    const auto entry = table.read<Elf64_Rela>(at, "a relocation");
    const auto type = Relocation::Type(ELF64_R_TYPE(entry.r_info));
    if (type != Relocation::Type::kAbs64 && type != Relocation::Type::kAbs32) continue;
    const auto symbol = symbols.read<Elf64_Sym>(ELF64_R_SYM(entry.r_info) * sizeof(Elf64_Sym), "a symbol");
    const bool is_code =
        symbol.st_shndx < SHN_LORESERVE && (elf.section(symbol.st_shndx).sh_flags & SHF_EXECINSTR) != 0;
    const u64 value = unlinked_address(is_code ? symbol.st_shndx : 0, symbol.st_value + entry.r_addend);
    const u64 size = type == Relocation::Type::kAbs64 ? sizeof(u64) : sizeof(u32);
    if (!ByteView(section.getBufferStart(), section.getBufferSize()).holds(entry.r_offset, size))
      table.throw_expected(at, "a relocation within its section");
    std::memcpy(section.getBufferStart() + entry.r_offset, &value, size);
  }
}

// By their names without the dot.
Sections debug_sections(const ElfFile& elf) {
  std::unordered_map<u64, const Elf64_Shdr*> relocations;
  for (const Elf64_Shdr& section : elf.sections())
    if (elf.header().e_type == ET_REL && section.sh_type == SHT_RELA) relocations.emplace(section.sh_info, &section);

  Sections sections;
  for (const Elf64_Shdr& section : elf.sections()) {
    const std::string_view name = elf.name(section);
    // Units of types have groups of their own, and the same name as the units that we want.
    if (std::ranges::count(kSectionNames, name) == 0 || (section.sh_flags & SHF_GROUP) != 0 ||
        sections.contains(name.substr(1)))
      continue;
    const auto found = relocations.find(&section - elf.sections().data());
    if (found == relocations.end() && (section.sh_flags & SHF_COMPRESSED) == 0) {
      sections[name.substr(1)] = llvm::MemoryBuffer::getMemBuffer(elf.contents(section).text(), "", false);
      continue;
    }
    std::unique_ptr<llvm::WritableMemoryBuffer> copy = plain_copy(elf, section);
    if (found != relocations.end()) relocate(elf, *found->second, *copy);
    sections[name.substr(1)] = std::move(copy);
  }
  return sections;
}

}  // namespace

struct SourceLines::Dwarf {
  bool is_linked;
  Sections sections;
  std::unique_ptr<llvm::DWARFContext> context;
};

SourceLines::SourceLines(const CodeObject& object) : SourceLines(object.elf()) {}

SourceLines::SourceLines(const ElfFile& elf) {
  if (std::ranges::none_of(elf.sections(), [&](const Elf64_Shdr& s) { return elf.name(s) == ".debug_line"; })) return;
  try {
    dwarf_ = std::make_unique<Dwarf>(Dwarf{elf.header().e_type != ET_REL, debug_sections(elf)});
  } catch (const Error&) {
    return;  // The code is still of use without its lines.
  }
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  dwarf_->context = llvm::DWARFContext::create(dwarf_->sections, sizeof(u64), /*isLittleEndian=*/true, ignore, ignore);
  if (!is_safe_to_read(*dwarf_->context)) dwarf_.reset();
}

SourceLines::~SourceLines() = default;

bool SourceLines::available() const { return dwarf_ != nullptr; }

std::vector<u64> SourceLines::line_starts() const {
  std::vector<u64> starts;
  if (!dwarf_) return starts;
  std::unordered_set<const llvm::DWARFDebugLine::LineTable*> seen;  // Units may share one.
  for (const auto& unit : dwarf_->context->compile_units()) {
    const llvm::DWARFDebugLine::LineTable* table = dwarf_->context->getLineTableForUnit(unit.get());
    if (table == nullptr || !seen.insert(table).second) continue;
    for (const llvm::DWARFDebugLine::Row& row : table->Rows)
      if (!row.EndSequence) starts.push_back(row.Address.Address);
  }
  return starts;
}

std::vector<SourceFrame> SourceLines::frames_at(u64 address, std::optional<u16> section) const {
  if (!dwarf_) return {};
  if (!dwarf_->is_linked) address = unlinked_address(section.value_or(0), address);
  llvm::DWARFCompileUnit* unit = dwarf_->context->getCompileUnitForCodeAddress(address);
  const llvm::DWARFDebugLine::LineTable* table = unit != nullptr ? dwarf_->context->getLineTableForUnit(unit) : nullptr;
  if (table == nullptr) return {};

  // LLVM's own function for this would open whatever file a split unit names.
  std::vector<SourceFrame> frames;
  const auto add = [&](const char* function, u32 file, u32 line, u32 column) {
    std::string path;
    if (table->getFileNameByIndex(file, unit->getCompilationDir(),
                                  llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, path))
      frames.push_back({function != nullptr ? demangle(function) : "", std::move(path), line, column});
  };
  const auto name_of = [](const llvm::DWARFDie& entry) {
    return entry ? entry.getSubroutineName(llvm::DINameKind::LinkageName) : nullptr;
  };
  llvm::DWARFDie function = unit->getSubroutineForAddress(address);
  if (const u32 index = table->lookupAddress({address}); index != table->UnknownRowIndex) {
    const llvm::DWARFDebugLine::Row& row = table->Rows[index];
    add(name_of(function), row.File, row.Line, row.Column);
  }
  while (function && !function.isSubprogramDIE()) {
    u32 file = 0, line = 0, column = 0, discriminator = 0;
    function.getCallerFrame(file, line, column, discriminator);
    do function = function.getParent();
    while (function && !function.isSubroutineDIE());
    if (function) add(name_of(function), file, line, column);
  }
  return frames;
}

}  // namespace wavetank
