// Gives every value in a block a number, so that equal expressions get equal numbers. At a v_div_fixup it builds the
// expression that a division of those operands would have led to, and compares.
//
// One division, in the mode of the v_div_fixup, gives the sequence's bits only if:
//   - every part rounds to nearest;
//   - the products and sums keep denormals, since a remainder may be one;
//   - v_div_scale flushes no operand that the division would keep;
//   - v_div_fmas flushes its result just when the division would.
#include "exec/lower/division_finder.h"

#include <algorithm>
#include <map>

namespace wavetank {
namespace {

constexpr Opcode kDivideF32{"", "divide_f32"}, kDivideF64{"", "divide_f64"};

// The low bit negates.
using Value = u32;

enum Kind : u32 { kConstant, kPair, kAbs, kScale, kScaleFlag, kRcp, kMul, kFma, kFmas, kFlushed };

constexpr std::pair<std::string_view, Kind> kParts[] = {{"v_div_scale", kScale}, {"v_rcp", kRcp},
                                                        {"v_mul", kMul},         {"v_fma", kFma},
                                                        {"v_fmac", kFma},        {"v_div_fmas", kFmas}};

bool is_fixup(const Site& site) {
  return site.instruction && (site.instruction->opcode->operation == "v_div_fixup_f32" ||
                              site.instruction->opcode->operation == "v_div_fixup_f64");
}

Precision precision_of(bool wide) { return wide ? Precision::kDouble : Precision::kSingle; }

bool suits(KnownMode mode, Kind part, Precision precision) {
  if (!mode.rounds_to_nearest(precision)) return false;
  if (part == kMul || part == kFma) return mode.keeps_inputs(precision) && mode.keeps_results(precision);
  return part != kFmas || mode.keeps_results(precision) || mode.flushes_results(precision);
}

// Sites.
struct Divisions {
  std::vector<size_t> fixups;
  std::vector<size_t> parts;  // Instructions of the kinds that lead up to those. They have no other effects.
};

class Finder {
 public:
  explicit Finder(const CodeTraits& traits) : traits_(traits) {}

  Divisions run(const FlowGraph& graph, const Block& block, const std::vector<KnownMode>& modes) {
    Divisions found;
    for (size_t index = block.begin; index < block.end && graph.sites[index].instruction; ++index) {
      const Instruction& instruction = *graph.sites[index].instruction;
      const RegisterUse& use = graph.uses[index];
      const bool ordinary = !use.opaque && use.exec_change == RegisterUse::ExecChange::kNone;
      if (ordinary && is_fixup(graph.sites[index]) && ends_division(instruction, modes[index]))
        found.fixups.push_back(index);
      if (ordinary && follow(instruction, modes[index])) {
        found.parts.push_back(index);
      } else {
        std::erase_if(registers_, [&](const auto& entry) { return !ordinary || use.writes[entry.first]; });
      }
    }
    return found.fixups.empty() ? Divisions{} : found;
  }

 private:
  // One dword of a value.
  using Dword = std::pair<Value, u32>;

  Value fresh() { return 2 * ++count_; }

  Value make(Kind kind, bool wide, Value a, Value b = 0, Value c = 0, Value d = 0) {
    if (kind == kMul || kind == kFma || kind == kFmas) {
      const Value sign = (a ^ b) & 1, low = std::min(a, b) & ~1u, high = std::max(a, b) & ~1u;
      a = low | sign;
      b = high;
    }
    const auto [entry, added] = expressions_.try_emplace({kind, wide, a, b, c, d});
    return added ? entry->second = fresh() : entry->second;
  }

  Dword dword_of(const Operand& operand, u32 part) {
    if (operand.is_constant()) {
      const u64 bits = operand.value;
      return {make(kConstant, operand.dwords == 2, u32(operand.kind), operand.index, u32(bits), u32(bits >> 32)), part};
    }
    const std::optional<u32> first = first_register(traits_, operand);
    return first ? registers_.try_emplace(*first + part, Dword{fresh(), 2}).first->second : Dword{fresh(), 2};
  }

  Value value_of(Dword low, Dword top, bool wide) {
    if (const auto changed = sign_changes_.find(top); changed != sign_changes_.end()) {
      const auto [from, negates] = changed->second;
      const Value before = value_of(wide ? low : from, from, wide);
      return negates ? before ^ 1 : make(kAbs, wide, before);
    }
    const Dword high = wide ? top : Dword{low.first, 1};
    return low.second == 0 && high == Dword{low.first, 1}
               ? low.first
               : make(kPair, wide, low.first, low.second, high.first, high.second);
  }

  Value value_of(const Operand& operand) {
    if (!operand) return 0;
    const bool wide = operand.dwords == 2;
    Value value = value_of(dword_of(operand, 0), dword_of(operand, wide), wide);
    if (operand.abs) value = make(kAbs, wide, value);
    return value ^ operand.neg;
  }

  void write(const Operand& operand, const std::array<Dword, 2>& dwords) {
    if (const std::optional<u32> first = first_register(traits_, operand))
      for (u32 part = 0; part < operand.dwords; ++part) registers_[*first + part] = dwords.at(part);
  }
  void write(const Operand& operand, Value value) { write(operand, {Dword{value, 0}, Dword{value, 1}}); }

  // Numbers the results of a copy or of one of the sequence's instructions. Returns false for any other.
  bool follow(const Instruction& instruction, KnownMode mode) {
    if (instruction.extension != Extension::kNone || instruction.clamp || instruction.omod != 0) return false;
    const std::string_view name = instruction.opcode->operation;
    const std::array<Operand, 3>& src = instruction.src;
    const bool is_plain =
        std::ranges::none_of(src, [](const Operand& from) { return from.neg || from.abs || from.neg_hi; });
    const bool copies_pair = (name == "v_mov_b64" || name == "s_mov_b64") && !src[0].is_constant();
    if ((name == "v_mov_b32" || name == "s_mov_b32" || copies_pair) && is_plain) {
      write(instruction.dst, {dword_of(src[0], 0), dword_of(src[0], copies_pair)});
      return true;
    }
    if (name == "v_pk_mov_b32" && traits_.gfx() != Gfx::k1250 && is_plain && !src[0].is_constant() &&
        !src[1].is_constant()) {
      write(instruction.dst, {dword_of(src[0], src[0].op_sel), dword_of(src[1], src[1].op_sel)});
      return true;
    }

    // v_div_scale has no room for abs, so it gets a copy.
    const bool negates = name == "v_xor_b32";
    if ((negates || name == "v_and_b32") && src[0].kind == Operand::Kind::kLiteral &&
        src[0].value == (negates ? 0x8000'0000 : 0x7fff'ffff)) {
      const Dword changed{fresh(), 2};
      sign_changes_[changed] = {dword_of(src[1], 0), negates};
      write(instruction.dst, {changed});
      return true;
    }

    const bool wide = name.ends_with("_f64");
    const auto part =
        std::ranges::find(kParts, name.substr(0, name.size() - 4), &std::pair<std::string_view, Kind>::first);
    if (part == std::end(kParts) || !(wide || name.ends_with("_f32"))) return false;
    const Kind kind = part->second;
    const Precision precision = precision_of(wide);
    if (!suits(mode, kind, precision)) return false;

    const auto source = [&](unsigned i) {
      return flushed_if(kind == kScale && !mode.keeps_inputs(precision), wide, value_of(src[i]));
    };
    const Value a = source(0), b = source(1), c = source(2);
    const Value result = make(kind, wide, a, b, c, value_of(instruction.mask_src));
    write(instruction.dst, flushed_if(kind == kFmas && mode.flushes_results(precision), wide, result));
    write(instruction.mask_dst, make(kScaleFlag, wide, a, b, c));
    return true;
  }

  Value flushed_if(bool flushes, bool wide, Value value) { return flushes ? make(kFlushed, wide, value) : value; }

  bool ends_division(const Instruction& fixup, KnownMode mode) {
    const bool wide = fixup.dst.dwords == 2;
    const Precision precision = precision_of(wide);
    const auto matches = [&](bool scaling_flushes) {
      const Value quotient = quotient_of(flushed_if(scaling_flushes, wide, value_of(fixup.src[2])),
                                         flushed_if(scaling_flushes, wide, value_of(fixup.src[1])), wide);
      return value_of(fixup.src[0]) == flushed_if(mode.flushes_results(precision), wide, quotient);
    };
    return suits(mode, kFmas, precision) && (matches(false) || (mode.flushes_inputs(precision) && matches(true)));
  }

  // As v_div_fmas leaves it.
  Value quotient_of(Value n, Value d, bool wide) {
    const auto fma = [&](Value a, Value b, Value c) { return make(kFma, wide, a, b, c); };
    constexpr u16 kOne = std::ranges::find(kInlineFloats, 1.0) - kInlineFloats.begin();
    const Value one = value_of({.kind = Operand::Kind::kFloat, .dwords = u8(wide ? 2 : 1), .index = kOne});
    const Value below = make(kScale, wide, d, d, n), above = make(kScale, wide, n, d, n), minus_below = below ^ 1;

    Value reciprocal = make(kRcp, wide, below);
    for (int i = 0; i < (wide ? 2 : 1); ++i)
      reciprocal = fma(reciprocal, fma(minus_below, reciprocal, one), reciprocal);
    Value quotient = make(kMul, wide, above, reciprocal);
    if (!wide) quotient = fma(fma(minus_below, quotient, above), reciprocal, quotient);
    const Value remainder = fma(minus_below, quotient, above);
    return make(kFmas, wide, remainder, reciprocal, quotient, make(kScaleFlag, wide, n, d, n));
  }

  const CodeTraits& traits_;
  std::map<std::array<u32, 6>, Value> expressions_;
  std::map<u32, Dword> registers_;
  std::map<Dword, std::pair<Dword, bool>> sign_changes_;  // What it was before, and whether by neg or else by abs.
  u32 count_ = 0;
};

}  // namespace

void replace_divisions(FlowGraph& graph, const Block& block, const std::vector<KnownMode>& modes) {
  if (std::ranges::none_of(std::span(graph.sites.data() + block.begin, block.end - block.begin), is_fixup)) return;
  const Divisions found = Finder(graph.traits).run(graph, block, modes);
  for (const size_t site : found.parts) graph.sites[site].removable = true;
  for (const size_t site : found.fixups) {
    Instruction division = *graph.sites[site].instruction;
    division.opcode = division.dst.dwords == 2 ? &kDivideF64 : &kDivideF32;
    division.src = {division.src[2], division.src[1]};
    graph.replace(site, division);
  }
}

}  // namespace wavetank
