// LLVM's DWARF reader makes most checks itself, but trusts four things: that a length does not wrap around and take it
// backwards, that a LEB128 number does not start past the end of its section, that entries are not nested deeply, and
// that a line table's header has only forms that it knows. An unknown form indexes past the end of a table of jumps.
//
// It also reads a table again for each unit or entry that points into it, which can take quadratic time. Compilers and
// linkers share tables of abbreviations and of lines only whole, and those LLVM reads once. So they must not overlap.
// What it repeats for each entry is counted, and held to a few passes over the sections.

#include "binary/dwarf_check.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugAbbrev.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugRangeList.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugRnglists.h>
#include <llvm/DebugInfo/DWARF/DWARFFormValue.h>

#include <algorithm>
#include <unordered_set>

#include "base/allowance.h"

namespace wavetank {
namespace {

using namespace llvm::dwarf;

constexpr u64 kDeepestEntry = 4096;

llvm::DWARFDataExtractor reader_of(llvm::StringRef section) { return {section, /*IsLittleEndian=*/true, sizeof(u64)}; }

bool units_advance(llvm::StringRef section) {
  const llvm::DWARFDataExtractor data = reader_of(section);
  for (u64 at = 0; data.isValidOffset(at);) {
    const u64 length = data.getInitialLength(&at).first;
    if (length == 0 || length > section.size()) return false;
    at += length;
  }
  return true;
}

// Returns whether it went forwards, and no further than the end.
bool skip_value(Form form, const llvm::DataExtractor& data, u64& at, FormParams sizes) {
  const u64 start = at;
  return llvm::DWARFFormValue::skipValue(form, data, &at, sizes) && at >= start && at <= data.size();
}

// How many ranges could lie in the list that an entry's DW_AT_ranges points to.
u64 count_ranges(llvm::DWARFUnit& unit, const llvm::DWARFFormValue& list) {
  const llvm::DWARFObject& sections = unit.getContext().getDWARFObj();
  std::optional<u64> start = list.getAsSectionOffset();
  // Reading the unit's first entry, which has been checked by now, tells LLVM where its lists are.
  if (start && list.getForm() == DW_FORM_rnglistx && unit.getUnitDIE()) start = unit.getRnglistOffset(*start);
  if (!start) return 0;
  u64 at = *start;
  if (unit.getVersion() < 5) {
    const llvm::DWARFDataExtractor data(sections.getRangesSection().Data, true, unit.getAddressByteSize());
    llvm::consumeError(llvm::DWARFDebugRangeList().extract(data, &at));
    return (at - *start) / (u64{2} * unit.getAddressByteSize());
  }
  constexpr u64 kShortestRangeBytes = 3;
  const llvm::DWARFDataExtractor data(sections.getRnglistsSection().Data, true, unit.getAddressByteSize());
  llvm::consumeError(llvm::DWARFDebugRnglist().extract(data, 0, &at, "", ""));
  return (at - *start) / kShortestRangeBytes;
}

// An extended opcode is a zero and then its length. Trying every zero needs no knowledge of where opcodes start, and
// other data does not look like a number so near to 2^64.
bool opcodes_advance(llvm::StringRef section) {
  const llvm::DWARFDataExtractor data = reader_of(section);
  for (u64 zero = section.find('\0'); zero != llvm::StringRef::npos; zero = section.find('\0', zero + 1)) {
    u64 at = zero + 1;
    const u64 length = data.getULEB128(&at);
    if (at + length < at) return false;
  }
  return true;
}

// Moves past the directories or the files of a header of version 5.
bool skip_names(const llvm::DWARFDataExtractor& data, u64& at, FormParams sizes) {
  // Each takes at least a byte, so the section's size bounds the count.
  constexpr Form kForms[] = {DW_FORM_string, DW_FORM_strp,  DW_FORM_line_strp, DW_FORM_udata, DW_FORM_data1,
                             DW_FORM_data2,  DW_FORM_data4, DW_FORM_data8,     DW_FORM_data16};
  if (at >= data.size()) return false;
  std::vector<Form> forms(data.getU8(&at));
  for (Form& form : forms) {
    data.getULEB128(&at);  // What the value means.
    form = Form(data.getULEB128(&at));
    if (std::ranges::count(kForms, form) == 0) return false;
  }
  const u64 count = data.getULEB128(&at);
  if (count > data.size() - at) return false;
  for (u64 name = 0; name < count; ++name)
    for (const Form form : forms)
      if (!skip_value(form, data, at, sizes)) return false;
  return true;
}

bool line_header_is_sound(const llvm::DWARFDataExtractor& table, u64 at, DwarfFormat format) {
  const FormParams sizes{table.getU16(&at), sizeof(u64), format};
  if (sizes.Version < 5) return true;
  at += 2;  // The sizes of addresses and segments.
  const u64 header_length = table.getUnsigned(&at, sizes.getDwarfOffsetByteSize());
  const llvm::DWARFDataExtractor header(table, at + header_length);
  at += 5;  // Settings of the line program.
  const u8 opcode_base = header.getU8(&at);
  at += std::max<u8>(opcode_base, 1) - 1;
  const bool has_directories = skip_names(header, at, sizes);
  return has_directories && skip_names(header, at, sizes);
}

// The tables of one section that units have pointed to. If they add up to more than it holds, they overlap.
struct Tables {
  llvm::DWARFDataExtractor section;
  std::unordered_set<u64> starts;
  u64 bytes = 0;

  bool has_room_for(u64 more) { return (bytes += more) <= section.size(); }
};

class UnitChecker {
 public:
  UnitChecker(const llvm::DWARFObject& sections, u64 info_bytes)
      : abbreviations_{reader_of(sections.getAbbrevSection())},
        lines_{reader_of(sections.getLineSection().Data)},
        most_steps_(Allowance::kPasses *
                    (info_bytes + abbreviations_.section.size() + lines_.section.size() +
                     sections.getRangesSection().Data.size() + sections.getRnglistsSection().Data.size())) {}

  bool is_sound(llvm::DWARFUnit& unit) {
    return abbreviations_are_apart(unit) && entries_are_sound(unit) && line_table_is_sound(unit);
  }

 private:
  bool spend(u64 steps) { return (steps_ += steps) <= most_steps_; }

  bool abbreviations_are_apart(const llvm::DWARFUnit& unit) {
    const u64 start = unit.getAbbreviationsOffset();
    if (!abbreviations_.starts.insert(start).second) return true;
    u64 at = start;
    return abbreviations_.section.isValidOffset(at) &&
           !llvm::errorToBool(llvm::DWARFAbbreviationDeclarationSet().extract(abbreviations_.section, &at)) &&
           abbreviations_.has_room_for(at - start);
  }

  bool entries_are_sound(llvm::DWARFUnit& unit) {
    const llvm::DWARFDataExtractor data(unit.getDebugInfoExtractor(), unit.getNextUnitOffset());
    const llvm::DWARFAbbreviationDeclarationSet* layouts = unit.getAbbreviations();
    if (layouts == nullptr) return false;
    // LLVM searches codes that are not consecutive from the first.
    const bool is_searched = layouts->getFirstAbbrCode() == UINT32_MAX;
    for (u64 at = unit.getOffset() + unit.getHeaderSize(), depth = 0; at < data.size();) {
      const u64 entry = at;
      if (const u64 code = data.getULEB128(&at); code != 0) {
        const llvm::DWARFAbbreviationDeclaration* layout = layouts->getAbbreviationDeclaration(code);
        if (layout == nullptr || (layout->hasChildren() && ++depth > kDeepestEntry)) return false;
        // An attribute may take no room.
        if (!spend(layout->getNumAttributes() + (is_searched ? layout - &*layouts->begin() : 0))) return false;
        for (const auto& attribute : layout->attributes())
          if (!skip_value(attribute.Form, data, at, unit.getFormParams())) return false;
        const std::optional<llvm::DWARFFormValue> ranges = layout->getAttributeValue(entry, DW_AT_ranges, unit);
        if (ranges && !spend(count_ranges(unit, *ranges))) return false;
      } else if (depth != 0) {
        --depth;
      }
      if (depth == 0) break;
    }
    return true;
  }

  bool line_table_is_sound(llvm::DWARFUnit& unit) {
    const std::optional<u64> start = toSectionOffset(unit.getUnitDIE().find(DW_AT_stmt_list));
    if (!start || !lines_.starts.insert(*start).second) return true;
    u64 at = *start;
    const auto [length, format] = lines_.section.getInitialLength(&at);
    return lines_.has_room_for(std::min<u64>(length, lines_.section.getData().substr(at).size())) &&
           line_header_is_sound({lines_.section, at + length}, at, format);
  }

  Tables abbreviations_, lines_;
  const u64 most_steps_;
  u64 steps_ = 0;
};

}  // namespace

bool is_safe_to_read(llvm::DWARFContext& dwarf) {
  bool is_safe = opcodes_advance(dwarf.getDWARFObj().getLineSection().Data);
  u64 info_bytes = 0;
  dwarf.getDWARFObj().forEachInfoSections([&](const llvm::DWARFSection& info) {
    is_safe &= units_advance(info.Data);
    info_bytes += info.Data.size();
  });
  // All at once, as an entry may refer to one in any other unit.
  UnitChecker checker(dwarf.getDWARFObj(), info_bytes);
  return is_safe &&
         std::ranges::all_of(dwarf.info_section_units(), [&](const auto& unit) { return checker.is_sound(*unit); });
}

}  // namespace wavetank
