#include "translation.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "gpu.h"
#include "isa/opcode_table.h"

namespace wavetank::test {
namespace {

using Entry = OpcodeTable::Entry;

// Every encoding of an operation. Pairs come last, and long forms after short ones.
const std::vector<Entry>& entries_of(const std::string& operation, const std::string& target) {
  static std::map<std::string, std::map<std::string, std::vector<Entry>>> by_target;
  auto& by_operation = by_target[target];
  if (by_operation.empty()) {
    for (const auto& encoding : opcode_table(*instruction_set_of(processor_of(target)), lanes_of(target)).encodings)
      for (const Entry& entry : encoding.entries)
        if (entry.form != nullptr) by_operation[std::string(entry.opcode->operation)].push_back(entry);
    for (auto& [name, entries] : by_operation)
      std::ranges::sort(entries, {}, [](const Entry& entry) {
        return std::tuple(entry.form->format, entry.form->layout, entry.opcode->mnemonic != entry.opcode->operation);
      });
  }
  return by_operation[operation];
}

std::vector<std::string> lines_of(std::string code) {
  for (size_t at = 0; (at = code.find(" ; ", at)) != std::string::npos;) code.replace(at, 3, "\n");
  std::vector<std::string> lines;
  for (size_t at = 0, end = 0; (at = code.find_first_not_of(" \n", end)) != std::string::npos;) {
    end = code.find('\n', at);
    lines.push_back(code.substr(at, end - at));
  }
  return lines;
}

// "vcc" is "vcc_lo" in a wave of 32 lanes, and "s[2:3]" is "s2".
std::string narrow_mask(const std::string& mask) {
  if (mask == "vcc" || mask == "exec") return mask + "_lo";
  return mask.starts_with("s[") ? "s" + mask.substr(2, mask.find(':') - 2) : mask;
}

// Later generations have other words for glc, and gfx12 takes no constant for a buffer's scalar offset.
std::string with_memory_words_of(Gfx gfx, const Form& form, std::string text) {
  const auto replace = [&](std::string_view from, std::string_view to) {
    if (const size_t at = text.find(from); at != std::string::npos) text.replace(at, from.size(), to);
  };
  if ((gfx == Gfx::k942 || gfx == Gfx::k950) && form.format != Format::kSmem) replace(" glc", " sc0");
  if (gfx < Gfx::k12) return text;
  replace(" glc", form.atomic ? " th:TH_ATOMIC_RETURN" : " scope:SCOPE_SYS");
  if (form.format == Format::kMubuf || form.format == Format::kMtbuf) replace("], 0", "], null");
  return text;
}

// LABEL: OPERATION_SUFFIX OPERAND, OPERAND MODIFIERS
class Line {
 public:
  explicit Line(const std::string& text) {
    size_t at = 0;
    const auto take = [&](std::string_view ends) {
      const size_t start = at = std::min(text.find_first_not_of(' ', at), text.size());
      for (int depth = 0; at < text.size() && (depth > 0 || ends.find(text[at]) == std::string_view::npos); ++at)
        depth += int(text[at] == '[' || text[at] == '(') - int(text[at] == ']' || text[at] == ')');
      return text.substr(start, at - start);
    };
    operation = take(" ");
    if (operation.ends_with(':')) label_ = std::exchange(operation, take(" "));
    for (const char* suffix : {"_e32", "_e64", "_sdwa", "_dpp"})
      if (operation.ends_with(suffix)) operation.resize(operation.size() - (suffix_ = suffix).size());
    if (operation.starts_with("v_")) {
      for (operands_.push_back(take(", ")); text[at] == ','; operands_.push_back(take(", "))) ++at;
    }
    rest_ = text.substr(at);
  }

  bool is_instruction() const { return !operation.empty() && !operation.starts_with('.'); }

  bool fits(const Form& form) const {
    using enum Field;
    const auto allows = [&](std::string_view modifier, std::initializer_list<Field> fields) {
      return rest_.find(modifier) == std::string::npos ||
             std::ranges::any_of(fields, [&](Field field) { return form.has(field); });
    };
    const Extension extension = suffix_ == "_sdwa"                        ? Extension::kSdwa
                                : rest_.find("dpp8") != std::string::npos ? Extension::kDpp8
                                : suffix_ == "_dpp"                       ? Extension::kDpp16
                                                                          : Extension::kNone;
    return form.layout->extension == extension && allows("clamp", {kClamp}) && allows("mul:", {kOmod}) &&
           allows("div:", {kOmod}) && allows("op_sel:", {kOpSel0, kOpSel1, kOpSel2, kOpSelDst});
  }

  // With `high`, 16-bit operands are in the high halves, and their registers are added to it.
  std::string text(const Entry& entry, u32 lanes, std::set<std::string>* high = nullptr) const {
    std::vector<OperandForm> forms = entry.form->operands;
    std::erase_if(forms, [](const OperandForm& form) { return form.hidden; });
    std::vector<std::string> operands = operands_;
    // From gfx10 v_cmpx has no result, and in a short pair v_cndmask does not name its mask.
    if (operands.size() > forms.size())
      operands.erase(operation.starts_with("v_cmpx") ? operands.begin() : operands.end() - 1);

    for (size_t i = 0; i < std::min(operands.size(), forms.size()); ++i) {
      std::string& operand = operands[i];
      if (lanes == 32 && (forms[i].role == Role::kMaskDst || forms[i].role == Role::kMaskSrc))
        operand = narrow_mask(operand);
      const size_t start = operand.find('v');
      if (!forms[i].half || start == std::string::npos || operand.find('.') != std::string::npos) continue;
      const size_t end = std::min(operand.find_first_not_of("0123456789", start + 1), operand.size());
      if (high != nullptr) high->insert(operand.substr(start, end - start));
      operand.insert(end, high != nullptr || selects_high(forms[i].role) ? ".h" : ".l");
    }
    return fmt::format("{} {}{} {} {}", label_, entry.opcode->mnemonic, suffix_, fmt::join(operands, ", "), rest_);
  }

  bool is_plain() const { return suffix_.empty() && rest_.find("op_sel") == std::string::npos; }

  std::string operation;

 private:
  // op_sel has a bit for each source, and then the result's.
  bool selects_high(Role role) const {
    constexpr std::string_view kStart = "op_sel:[";
    const size_t start = rest_.find(kStart);
    if (start == std::string::npos) return false;
    const size_t source = size_t(role) - size_t(Role::kSrc0);
    return rest_[role == Role::kDst ? rest_.find(']', start) - 1 : start + kStart.size() + 2 * source] == '1';
  }

  std::string label_, suffix_, rest_;
  std::vector<std::string> operands_;  // Only vector arithmetic needs them apart.
};

// Swaps the halves of the registers before and after, so that it looks like the form that uses low halves.
std::optional<std::string> on_high_halves(const Line& line, const Entry& entry, u32 lanes) {
  std::set<std::string> registers;
  const std::string text = line.text(entry, lanes, &registers);
  if (registers.empty() || !line.is_plain()) return std::nullopt;
  std::string swaps = "s_mov_b64 s[78:79], exec ; s_mov_b64 exec, -1 ; ";
  for (const std::string& name : registers) swaps += fmt::format("v_alignbit_b32 {0}, {0}, {0}, 16 ; ", name);
  swaps += "s_mov_b64 exec, s[78:79]";
  return fmt::format("{0} ; {1} ; {0}", swaps, text);
}

}  // namespace

std::optional<std::string> translated(const std::string& code, const std::string& target) {
  std::string result;
  for (const std::string& text : lines_of(code)) {
    const Line line(text);
    if (!result.empty()) result += '\n';
    if (!line.is_instruction()) {
      result += text;
      continue;
    }
    const std::vector<Entry>& entries = entries_of(line.operation, target);
    const auto entry = std::ranges::find_if(entries, [&](const Entry& e) { return line.fits(*e.form); });
    if (entry == entries.end() || entry->form->format == Format::kVopd) return std::nullopt;
    result += with_memory_words_of(processor_of(target).gfx, *entry->form, line.text(*entry, lanes_of(target)));
  }
  return result;
}

std::vector<std::string> all_translations(const std::string& code, const std::string& target) {
  if (lines_of(code).size() > 1) {
    const std::optional<std::string> text = translated(code, target);
    return text ? std::vector{*text} : std::vector<std::string>{};
  }
  const Line line(code);
  const u32 lanes = lanes_of(target);
  std::vector<std::string> all;
  std::set<std::pair<const Opcode*, bool>> done;
  for (const Entry& entry : entries_of(line.operation, target)) {
    const bool is_second = entry.form->layout->second_half;
    if (!line.fits(*entry.form) || !done.emplace(entry.opcode, is_second).second) continue;
    const std::string text = line.text(entry, lanes);
    if (entry.form->format != Format::kVopd) {
      all.push_back(text);
      if (const std::optional<std::string> high = on_high_halves(line, entry, lanes)) all.push_back(*high);
    } else if (lanes == 32) {
      constexpr std::string_view kPartner = "v_dual_mov_b32 v17, 1";
      all.push_back(is_second ? fmt::format("{} :: {}", kPartner, text) : fmt::format("{} :: {}", text, kPartner));
    }
  }
  return all;
}

}  // namespace wavetank::test
