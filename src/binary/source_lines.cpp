#include "binary/source_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/MemoryBuffer.h>

#include <algorithm>

#include "binary/code_object.h"
#include "binary/demangle.h"

namespace wavetank {

struct SourceLines::Dwarf {
  std::unique_ptr<llvm::MemoryBuffer> bytes;
  std::unique_ptr<llvm::object::ObjectFile> file;
  std::unique_ptr<llvm::DWARFContext> context;
};

SourceLines::SourceLines(const CodeObject& object) : SourceLines(object.elf()) {}

SourceLines::SourceLines(const ElfFile& elf) {
  if (std::ranges::none_of(elf.sections(), [&](const Elf64_Shdr& s) { return elf.name(s) == ".debug_line"; })) return;

  auto dwarf = std::make_unique<Dwarf>();
  // LLVM needs aligned bytes, and a copy is aligned.
  const llvm::StringRef text = elf.bytes().text();
  dwarf->bytes = llvm::isAddrAligned(llvm::Align(8), text.data()) ? llvm::MemoryBuffer::getMemBuffer(text, "", false)
                                                                  : llvm::MemoryBuffer::getMemBufferCopy(text);
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  auto file = llvm::object::ObjectFile::createELFObjectFile(*dwarf->bytes);
  if (!file) {
    ignore(file.takeError());
    return;
  }
  dwarf->file = std::move(*file);
  dwarf->context = llvm::DWARFContext::create(*dwarf->file, llvm::DWARFContext::ProcessDebugRelocations::Process,
                                              nullptr, "", ignore, ignore);
  dwarf_ = std::move(dwarf);
}

SourceLines::~SourceLines() = default;

bool SourceLines::available() const { return dwarf_ != nullptr; }

std::vector<u64> SourceLines::line_starts() const {
  std::vector<u64> starts;
  if (!dwarf_) return starts;
  for (const auto& unit : dwarf_->context->compile_units()) {
    const llvm::DWARFDebugLine::LineTable* table = dwarf_->context->getLineTableForUnit(unit.get());
    if (table == nullptr) continue;
    for (const llvm::DWARFDebugLine::Row& row : table->Rows)
      if (!row.EndSequence) starts.push_back(row.Address.Address);
  }
  return starts;
}

std::vector<SourceFrame> SourceLines::frames_at(u64 address, std::optional<u16> section) const {
  if (!dwarf_) return {};
  using Specifier = llvm::DILineInfoSpecifier;
  llvm::object::SectionedAddress place{address};
  if (section) place.SectionIndex = *section;
  const llvm::DIInliningInfo inlined = dwarf_->context->getInliningInfoForAddress(
      place, Specifier(Specifier::FileLineInfoKind::AbsoluteFilePath, Specifier::FunctionNameKind::LinkageName));

  std::vector<SourceFrame> frames;
  for (u32 i = 0; i < inlined.getNumberOfFrames(); ++i) {
    const llvm::DILineInfo& frame = inlined.getFrame(i);
    if (frame.FileName == llvm::DILineInfo::BadString) continue;
    const bool named = frame.FunctionName != llvm::DILineInfo::BadString;
    frames.push_back({named ? demangle(frame.FunctionName) : "", frame.FileName, frame.Line, frame.Column});
  }
  return frames;
}

}  // namespace wavetank
