#include "isa/operand_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/substrings.h"
#include "isa/wait_counts.h"

namespace wavetank {
namespace {

constexpr auto kInlineHalves = [] {
  std::array<u16, kInlineFloats.size()> bits{};
  for (size_t i = 0; i < bits.size(); ++i) bits[i] = std::bit_cast<u16>(_Float16(kInlineFloats[i]));
  return bits;
}();

std::string range_text(std::string_view file, unsigned first, unsigned count) {
  return count == 1 ? fmt::format("{}{}", file, first) : fmt::format("{}[{}:{}]", file, first, first + count - 1);
}

std::string half_or_pair(std::string_view name, unsigned number, unsigned dwords) {
  return fmt::format("{}{}", name, dwords == 2 ? "" : number % 2 == 0 ? "_lo" : "_hi");
}

std::string scalar_text(const Operand& operand) {
  constexpr std::pair<u16, std::string_view> kPairs[] = {
      {kVcc, "vcc"}, {kExec, "exec"}, {kFlatScratch, "flat_scratch"}, {kXnackMask, "xnack_mask"}};
  for (const auto& [first, name] : kPairs)
    if ((operand.index & ~1) == first) return half_or_pair(name, operand.index, operand.dwords);
  if (operand.index == kM0) return "m0";
  if (operand.index >= kTtmp0) return range_text("ttmp", operand.index - kTtmp0, operand.dwords);
  return range_text("s", operand.index, operand.dwords);
}

std::string special_text(const Operand& operand) {
  constexpr std::string_view kNames[] = {"scc",
                                         "vccz",
                                         "execz",
                                         "shared_base",
                                         "shared_limit",
                                         "private_base",
                                         "private_limit",
                                         "flat_scratch_base_lo",
                                         "flat_scratch_base_hi"};
  if (Special(operand.index) != Special::kOther) return fmt::format("src_{}", kNames[operand.index]);
  if (operand.value < 112) return half_or_pair(operand.value < 110 ? "tba" : "tma", operand.value, operand.dwords);
  return operand.value == 254 ? "src_lds_direct" : "src_pops_exiting_wave_id";
}

std::string float_text(unsigned index, ConstantType type) {
  if (type == ConstantType::kI16) return fmt::format("{:#x}", kInlineHalves[index]);
  if (index + 1 < kInlineFloats.size()) return fmt::format("{:.1f}", kInlineFloats[index]);
  return type >= ConstantType::kI64 ? "0.15915494309189532" : "0.15915494";
}

bool is_inline_float(u64 literal, ConstantType type) {
  if (type == ConstantType::kI64) return false;
  const auto is_literal = [&](f64 constant) {
    return type == ConstantType::kF64 ? literal << 32 == std::bit_cast<u64>(constant)
                                      : type != ConstantType::kTwoF16 && literal == std::bit_cast<u32>(f32(constant));
  };
  return std::ranges::any_of(kInlineFloats, is_literal) ||
         (type != ConstantType::kF64 && std::ranges::count(kInlineHalves, literal) != 0);
}

std::string literal_text(const Operand& operand, const OperandForm& form) {
  if (form.source == OperandForm::Source::kNumber) return fmt::format("{}", operand.value);
  const bool narrow = form.type == ConstantType::kI16 || form.type == ConstantType::kB16;
  const u64 bits = operand.value & low_bits(narrow ? 16 : 64);
  if (operand.index == kLiteral64)
    return bits >> 32 == 0 ? fmt::format("lit64({:#x})", bits) : fmt::format("{:#x}", bits);

  // Without lit(), an assembler would make these into inline constants.
  const i64 integer = sign_extend(bits, narrow ? 16 : form.type >= ConstantType::kI64 ? 64 : 32);
  const bool has_inline_form = (integer >= -16 && integer <= 64) || is_inline_float(bits, form.type);
  return has_inline_form && form.source == OperandForm::Source::kField ? fmt::format("lit({:#x})", bits)
                                                                       : fmt::format("{:#x}", bits);
}

std::string waitcnt_text(u32 bits, Gfx gfx) {
  struct Counter {
    std::string_view name;
    u64 value, most;
  };
  const WaitCounts counts(gfx, bits), most(gfx, ~0U);
  const Counter counters[] = {
      {"vmcnt", counts.vm, most.vm}, {"expcnt", counts.exports, most.exports}, {"lgkmcnt", counts.lgkm, most.lgkm}};

  std::string waited, all;
  for (const Counter& counter : counters) {
    const std::string text = fmt::format(" {}({})", counter.name, counter.value);
    all += text;
    if (counter.value != counter.most) waited += text;
  }
  return (waited.empty() ? all : waited).substr(1);
}

}  // namespace

std::string operand_text(const Operand& operand, const OperandForm& form) {
  switch (operand.kind) {
    case Operand::Kind::kNone:
      return "off";
    case Operand::Kind::kScalar:
      return scalar_text(operand);
    case Operand::Kind::kVgpr:
      if (form.half) return fmt::format("v{}.{}", operand.index, operand.select == Select::kWord1 ? 'h' : 'l');
      return range_text("v", operand.index, operand.dwords);
    case Operand::Kind::kAgpr:
      return range_text("a", operand.index, operand.dwords);
    case Operand::Kind::kNull:
      return "null";
    case Operand::Kind::kSpecial:
      return special_text(operand);
    case Operand::Kind::kInteger:
      return fmt::format("{}", operand.value);
    case Operand::Kind::kFloat:
      return float_text(operand.index, form.type);
    case Operand::Kind::kLiteral:
      return literal_text(operand, form);
  }
  return {};
}

std::string immediate_text(const Instruction& instruction, Gfx gfx) {
  const std::string_view operation = instruction.opcode->operation;
  const u16 bits = instruction.immediate;
  if (operation == "s_waitcnt") return waitcnt_text(bits, gfx);
  if (operation == "s_endpgm" && bits == 0) return {};
  const bool branch = contains(operation, "branch") || operation == "s_call_b64";
  return branch || (instruction.format == Format::kSopp && bits <= 64) ? fmt::format("{}", bits)
                                                                       : fmt::format("{:#x}", bits);
}

}  // namespace wavetank
