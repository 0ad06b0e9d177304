#include "exec/lower/simplify.h"

#include "exec/lower/division_finder.h"
#include "exec/lower/known_lanes.h"
#include "exec/lower/liveness.h"
#include "exec/lower/wide_arithmetic.h"

namespace wavetank {
namespace {

constexpr Opcode kLowMultiplyAdd{"", "mad_lo_u32"}, kAdd{"", "v_add_u32"}, kSub{"", "v_sub_u32"},
    kReversedSub{"", "v_subrev_u32"};
constexpr std::pair<std::string_view, const Opcode*> kWithoutFlag[] = {{"v_add_co_u32", &kAdd},
                                                                       {"v_addc_co_u32", &kAddCarry},
                                                                       {"v_sub_co_u32", &kSub},
                                                                       {"v_subrev_co_u32", &kReversedSub}};

// Drops the results that nothing reads, and tells the sites what else is dead after them.
class DeadResults {
 public:
  explicit DeadResults(FlowGraph& graph) : graph_(graph) {}

  void drop() {
    std::vector<Live> after =
        live_after_blocks(graph_, [&](const Block& block, Live& live) { walk_back(block, live, false); });
    for (size_t block = 0; block < after.size(); ++block) walk_back(graph_.blocks[block], after[block], true);
  }

 private:
  RegisterSet registers(const Operand& operand) const { return registers_of(graph_.traits, operand); }

  std::optional<Instruction> without_dead_flag(const Instruction& instruction, const Live& after) const {
    if (!instruction.mask_dst || instruction.clamp || after.needs(registers(instruction.mask_dst))) return std::nullopt;
    const std::string_view name = instruction.opcode->operation;
    Instruction simpler = instruction;
    simpler.mask_dst = {};
    for (const auto& [with_flag, without] : kWithoutFlag) {
      simpler.opcode = without;
      if (name == with_flag) return simpler;
    }
    // Compilers use this for 32-bit sums, and leave anything at all in the high dwords.
    if (name != "v_mad_u64_u32" || !is_unmodified(instruction) || simpler.src[2].kind == Operand::Kind::kFloat)
      return std::nullopt;
    simpler.opcode = &kLowMultiplyAdd;
    simpler.dst.dwords = simpler.src[2].dwords = 1;
    return after.needs(registers(simpler.dst) << 1) ? std::nullopt : std::optional(simpler);
  }

  // Twins read a mask from its pair of slots, but once they have parted they may read it from the register itself.
  bool may_be_read_after_parting(const Operand& result) const {
    return graph_.traits.twins && result.kind == Operand::Kind::kScalar && result.index < kFirstTwinSlot &&
           result.index != kVcc;
  }

  void annotate(Site& site, const RegisterUse& use, const Live& after) const {
    // DPP turns lanes off by itself, and those count as active here.
    site.may_overwrite_inactive = site.instruction->extension < Extension::kDpp16 &&
                                  use.exec_change == RegisterUse::ExecChange::kNone &&
                                  !after.needs_in_inactive_lanes(use.writes);
    site.ends_carry = site.instruction->mask_src && !after.needs(registers(site.instruction->mask_src));
  }

  void walk_back(const Block& block, Live& live, bool rewrite) {
    for (size_t index = block.end; index-- > block.begin;) {
      Site& site = graph_.sites[index];
      const RegisterUse& use = graph_.uses[index];
      const bool ordinary = site.instruction && !use.opaque;
      if (ordinary && site.removable && !live.needs(use.writes) && !may_be_read_after_parting(site.instruction->dst)) {
        if (rewrite) graph_.remove(index);
        continue;
      }
      if (ordinary && rewrite) annotate(site, use, live);
      const std::optional<Instruction> simpler = ordinary ? without_dead_flag(*site.instruction, live) : std::nullopt;
      live.step_back(graph_.traits, site, simpler ? register_use(graph_.traits, {site.location, simpler}) : use);
      if (simpler && rewrite) graph_.replace(index, *simpler);
    }
  }

  FlowGraph& graph_;
};

}  // namespace

void simplify(FlowGraph& graph, KnownMode entry_mode) {
  const std::vector<KnownMode> modes = modes_before_sites(graph, entry_mode);
  for (const Block& block : graph.blocks) {
    replace_divisions(graph, block, modes);
    fold_known_lanes(graph, block);
  }
  DeadResults(graph).drop();
  for (const Block& block : graph.blocks) join_wide_arithmetic(graph, block);
  DeadResults(graph).drop();
}

}  // namespace wavetank
