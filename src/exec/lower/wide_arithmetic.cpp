#include "exec/lower/wide_arithmetic.h"

#include <algorithm>

namespace wavetank {
namespace {

constexpr Opcode kAdd64{"", "add_u64"}, kExtendAndShift{"", "extend_and_shift"};

bool is_register(const Operand& operand, Operand::Kind kind, u32 index) {
  return operand.kind == kind && operand.index == index;
}

// The one operand whose dwords these are.
std::optional<Operand> joined(Operand low, const Operand& high) {
  using enum Operand::Kind;
  const bool consecutive = (low.kind == kVgpr || low.kind == kScalar) && is_register(high, low.kind, low.index + 1);
  const bool extended =
      (low.kind == kInteger || low.kind == kLiteral) && high.kind == kInteger && high.value == (low.value < 0 ? -1 : 0);
  low.dwords = 2;
  return consecutive || extended ? std::optional(low) : std::nullopt;
}

class Joiner {
 public:
  Joiner(FlowGraph& graph, const Block& block) : graph_(graph), block_(block) {}

  void run() {
    for (size_t site = block_.begin; site < block_.end; ++site) {
      if (is_plain(site, kAddCarry.operation) && graph_.sites[site].ends_carry) join_sum(site);
      if (is_plain(site, "v_lshlrev_b64")) join_shift(site);
    }
  }

 private:
  const Instruction& at(size_t site) const { return *graph_.sites[site].instruction; }
  RegisterSet registers(const Operand& operand) const { return registers_of(graph_.traits, operand); }

  bool is_plain(size_t site, std::string_view name) const {
    return graph_.sites[site].instruction && at(site).opcode->operation == name && !graph_.uses[site].opaque &&
           is_unmodified(at(site));
  }

  // The nearest site before this one that writes the operand, if it is a `name` and has the same EXEC.
  std::optional<size_t> writer(size_t site, const Operand& operand, std::string_view name) const {
    constexpr size_t kReach = 32;
    const RegisterSet wanted = registers(operand);
    const size_t farthest = site - std::min(site - block_.begin, kReach);
    for (size_t earlier = site; earlier-- > farthest;) {
      const RegisterUse& use = graph_.uses[earlier];
      if (use.opaque || use.exec_change != RegisterUse::ExecChange::kNone) break;
      if ((use.writes & wanted).any()) return is_plain(earlier, name) ? std::optional(earlier) : std::nullopt;
    }
    return std::nullopt;
  }

  // What the sites strictly between two others use.
  RegisterUse between(size_t first, size_t last) const {
    RegisterUse all;
    for (size_t site = first + 1; site < last; ++site) {
      all.reads |= graph_.uses[site].reads;
      all.writes |= graph_.uses[site].writes;
    }
    return all;
  }

  // An instruction can read only one scalar, so the high half of a scalar base usually comes as a copy.
  std::optional<Operand> joined_through_copy(size_t site, const Operand& low, const Operand& high) {
    if (const std::optional<Operand> direct = joined(low, high)) return direct;
    const std::optional<size_t> copy = writer(site, high, "v_mov_b32");
    if (!copy || (between(*copy, site).writes & registers(at(*copy).src[0])).any()) return std::nullopt;
    graph_.sites[*copy].removable = true;
    return joined(low, at(*copy).src[0]);
  }

  void join_sum(size_t site) {
    const Instruction& high = at(site);
    const std::optional<size_t> low_site = writer(site, high.mask_src, "v_add_co_u32");
    if (!low_site) return;
    const Instruction& low = at(*low_site);
    const RegisterUse others = between(*low_site, site);
    const RegisterUse& low_use = graph_.uses[*low_site];
    // The low half is put off until the high one, so nothing may see that.
    if (!is_register(high.mask_src, low.mask_dst.kind, low.mask_dst.index) ||
        ((others.reads | others.writes) & low_use.writes).any() || (others.writes & low_use.reads).any() ||
        ((registers(high.src[0]) | registers(high.src[1])) & low_use.writes).any())
      return;

    const std::optional<Operand> dst = joined(low.dst, high.dst);
    for (const unsigned partner : {0, 1}) {
      const std::optional<Operand> a = joined_through_copy(site, low.src[0], high.src[partner]);
      const std::optional<Operand> b = joined_through_copy(site, low.src[1], high.src[1 - partner]);
      if (!dst || !a || !b) continue;
      graph_.replace(site, {.opcode = &kAdd64, .format = Format::kVop3, .dst = *dst, .src = {*a, *b}});
      graph_.remove(*low_site);
      return;
    }
  }

  void join_shift(size_t site) {
    const Instruction& shift = at(site);
    if (shift.src[1].kind != Operand::Kind::kVgpr) return;
    Operand low = shift.src[1];
    low.dwords = 1;
    Operand high = low;
    ++high.index;
    const std::optional<size_t> sign = writer(site, high, "v_ashrrev_i32");
    if (!sign) return;
    const std::array<Operand, 3>& sign_src = at(*sign).src;
    if (sign_src[0].kind != Operand::Kind::kInteger || sign_src[0].value != 31 ||
        !is_register(sign_src[1], low.kind, low.index) || (between(*sign, site).writes & registers(low)).any())
      return;
    graph_.sites[*sign].removable = true;
    graph_.replace(site,
                   {.opcode = &kExtendAndShift, .format = Format::kVop3, .dst = shift.dst, .src = {low, shift.src[0]}});
  }

  FlowGraph& graph_;
  const Block& block_;
};

}  // namespace

void join_wide_arithmetic(FlowGraph& graph, const Block& block) { Joiner(graph, block).run(); }

}  // namespace wavetank
