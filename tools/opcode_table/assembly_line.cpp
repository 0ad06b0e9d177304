#include "assembly_line.h"

#include <algorithm>
#include <charconv>

namespace wavetank {
namespace {

std::optional<RegisterText> parse_registers(std::string_view text) {
  if (text.size() < 2 || std::string_view("sva").find(text[0]) == std::string_view::npos) return std::nullopt;
  const bool range = text[1] == '[';
  unsigned first = 0;
  const auto [end, error] = std::from_chars(text.begin() + (range ? 2 : 1), text.end(), first);
  if (error != std::errc()) return std::nullopt;
  unsigned last = first;
  if (range) std::from_chars(end + 1, text.end(), last);
  return RegisterText{text[0], first, last - first + 1, text.ends_with(".l") || text.ends_with(".h")};
}

// Removes one operand, and its comma, from `rest`. After the last operand come modifiers, which are dropped.
OperandText take_operand(std::string_view& rest) {
  OperandText operand;
  for (int depth = 0; !rest.empty();) {
    if (rest.starts_with("/*")) {
      operand.invalid = true;
      rest.remove_prefix(rest.find("*/") + 2);
      continue;
    }
    const char next = rest.front();
    if (depth == 0 && (next == ',' || next == ' ')) {
      rest = next == ',' ? rest.substr(2) : "";
      break;
    }
    depth += int(next == '(' || next == '[') - int(next == ')' || next == ']');
    operand.text += next;
    rest.remove_prefix(1);
  }
  operand.registers = parse_registers(operand.text);
  return operand;
}

}  // namespace

AssemblyLine::AssemblyLine(std::string_view line, unsigned bytes) : text(line), size(bytes) {
  mnemonic = line.substr(0, line.find(' '));
  std::string_view rest = line.substr(std::min(line.size(), line.find_first_not_of(' ', mnemonic.size())));
  for (const std::string_view suffix : {"_sdwa", "_dpp", "_e32", "_e64"}) {
    if (!mnemonic.ends_with(suffix)) continue;
    mnemonic.resize(mnemonic.size() - suffix.size());
    has_suffix = true;
  }
  while (!rest.empty()) operands.push_back(take_operand(rest));
}

}  // namespace wavetank
