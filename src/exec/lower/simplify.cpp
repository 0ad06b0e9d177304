#include "exec/lower/simplify.h"

#include <algorithm>

#include "exec/lower/division_finder.h"
#include "exec/lower/hardware_register.h"

namespace wavetank {
namespace {

constexpr Opcode kNothing{"s_nop", "s_nop"};
constexpr Opcode kDivideF32{"", "divide_f32"}, kDivideF64{"", "divide_f64"};
constexpr Opcode kLowMultiplyAdd{"", "mad_lo_u32"}, kAdd{"", "v_add_u32"}, kAddCarry{"", "add_carry_u32"};

// A write kills a register only in the lanes that are active, so the others are followed separately.
struct Live {
  RegisterSet active, inactive;  // Scalar registers count as active.

  static Live everything() { return {RegisterSet().set(), all_vector_registers()}; }

  void merge(const Live& other) {
    active |= other.active;
    inactive |= other.inactive;
  }

  // From after an instruction to before it.
  void step_back(const RegisterUse& use) {
    using enum RegisterUse::ExecChange;
    if (use.opaque) {
      *this = everything();
      return;
    }
    const RegisterSet was_active = active;
    if (use.exec_change == kNarrows || use.exec_change == kAny) active |= inactive;
    if (use.exec_change == kWidens || use.exec_change == kAny) inactive |= was_active & all_vector_registers();
    active = (active & ~use.writes) | use.reads;
    inactive |= use.reads_all_lanes;
  }

  // Instructions read M0, EXEC and the like without naming them.
  bool needs(const RegisterSet& registers) const {
    return (registers & active).any() || (registers >> (kMaxVectorRegisters + kTtmp0)).any();
  }

  bool operator==(const Live&) const = default;
};

// One division stands for the sequence only when both round to nearest.
bool always_rounds_to_nearest(const CodeTraits& traits, const FlowGraph& graph) {
  constexpr u32 kRoundingBits = 0xf << Mode::kRoundShift;
  return (traits.initial_mode.bits & kRoundingBits) == 0 && std::ranges::none_of(graph.sites, [](const Site& site) {
           return site.instruction && site.instruction->opcode->operation.starts_with("s_setreg") &&
                  (HardwareField(site.instruction->immediate).mask & kRoundingBits) != 0;
         });
}

class Simplifier {
 public:
  Simplifier(const CodeTraits& traits, FlowGraph& graph)
      : traits_(traits), graph_(graph), removable_(graph.sites.size()), live_in_(graph.blocks.size()) {}

  void run() {
    if (always_rounds_to_nearest(traits_, graph_))
      for (const Block& block : graph_.blocks) replace_divisions(block);

    for (bool changed = true; changed;) {
      changed = false;
      for (size_t block = graph_.blocks.size(); block-- > 0;) {
        const Live live = walk_back(graph_.blocks[block], false);
        changed |= std::exchange(live_in_[block], live) != live;
      }
    }
    for (const Block& block : graph_.blocks) walk_back(block, true);
  }

 private:
  void replace(size_t site, const Instruction& by) {
    graph_.sites[site].instruction = by;
    graph_.uses[site] = register_use(traits_, graph_.sites[site]);
  }

  void replace_divisions(const Block& block) {
    const Divisions found = find_divisions(traits_, graph_, block);
    for (const size_t site : found.parts) removable_[site] = true;
    for (const size_t site : found.fixups) {
      Instruction division = *graph_.sites[site].instruction;
      division.opcode = division.dst.dwords == 2 ? &kDivideF64 : &kDivideF32;
      division.src = {division.src[2], division.src[1]};
      replace(site, division);
    }
  }

  // The form of an instruction that leaves out results which nothing reads.
  std::optional<Instruction> without_dead_results(size_t site, const Live& after) const {
    const std::optional<Instruction>& instruction = graph_.sites[site].instruction;
    if (!instruction || graph_.uses[site].opaque) return std::nullopt;
    if (removable_[site] && !after.needs(graph_.uses[site].writes))
      return Instruction{.opcode = &kNothing, .size = instruction->size};
    if (!instruction->mask_dst || instruction->clamp || after.needs(registers_of(traits_, instruction->mask_dst)))
      return std::nullopt;

    const std::string_view name = instruction->opcode->operation;
    Instruction simpler = *instruction;
    simpler.mask_dst = {};
    if (name == "v_add_co_u32" || name == "v_addc_co_u32") {
      simpler.opcode = name == "v_add_co_u32" ? &kAdd : &kAddCarry;
      return simpler;
    }
    // Compilers use this for 32-bit sums, and leave anything at all in the high dwords.
    if (name != "v_mad_u64_u32" || simpler.src[2].kind == Operand::Kind::kFloat ||
        simpler.src[2].kind == Operand::Kind::kSpecial)
      return std::nullopt;
    simpler.opcode = &kLowMultiplyAdd;
    simpler.dst.dwords = simpler.src[2].dwords = 1;
    return after.needs(registers_of(traits_, simpler.dst) << 1) ? std::nullopt : std::optional(simpler);
  }

  // DPP turns lanes off by itself, and those count as active here.
  void note_dead_lanes(size_t index, const Live& after) {
    Site& site = graph_.sites[index];
    const RegisterUse& use = graph_.uses[index];
    const bool has_dpp = site.instruction && site.instruction->extension >= Extension::kDpp16;
    site.may_overwrite_inactive = !use.opaque && !has_dpp && use.exec_change == RegisterUse::ExecChange::kNone &&
                                  (use.writes & after.inactive).none();
  }

  Live walk_back(const Block& block, bool rewrite) {
    Live live = block.exits ? Live::everything() : Live{};
    for (const std::optional<size_t> successor : {block.next, block.target})
      if (successor) live.merge(live_in_[*successor]);
    for (size_t site = block.end; site-- > block.begin;) {
      const std::optional<Instruction> simpler = without_dead_results(site, live);
      if (rewrite) note_dead_lanes(site, live);
      live.step_back(simpler ? register_use(traits_, {graph_.sites[site].location, simpler}) : graph_.uses[site]);
      if (simpler && rewrite) replace(site, *simpler);
    }
    return live;
  }

  const CodeTraits& traits_;
  FlowGraph& graph_;
  std::vector<bool> removable_;  // By site.
  std::vector<Live> live_in_;    // By block.
};

}  // namespace

void simplify(const CodeTraits& traits, FlowGraph& graph) { Simplifier(traits, graph).run(); }

}  // namespace wavetank
