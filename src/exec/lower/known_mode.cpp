#include "exec/lower/known_mode.h"

#include "exec/lower/flow_graph.h"
#include "exec/lower/hardware_register.h"

namespace wavetank {
namespace {

// The bits that may be set, and above them those that may be clear. Paths then merge by OR.
using Possible = std::bitset<64>;

Possible possible_in(KnownMode mode) { return mode.most.bits | u64{~mode.least.bits} << 32; }
KnownMode known_from(Possible bits) { return {{~u32(bits.to_ullong() >> 32)}, {u32(bits.to_ullong())}}; }

KnownMode with_field(KnownMode mode, u32 mask, KnownMode field) {
  return {{(mode.least.bits & ~mask) | (field.least.bits & mask)},
          {(mode.most.bits & ~mask) | (field.most.bits & mask)}};
}

KnownMode mode_after(const Instruction& instruction, KnownMode mode) {
  const std::string_view name = instruction.opcode->operation;
  const u32 immediate = instruction.immediate;
  if (name == "s_round_mode")
    return with_field(mode, KnownMode::kRounding, KnownMode::of({immediate << Mode::kRoundShift}));
  if (name == "s_denorm_mode")
    return with_field(mode, KnownMode::kDenormals, KnownMode::of({immediate << Mode::kDenormShift}));

  const HardwareField field(immediate);
  if (!name.starts_with("s_setreg") || field.id != HardwareField::kMode) return mode;
  const Operand& value = instruction.src[0];
  return with_field(mode, field.mask,
                    KnownMode::of({u32(value.value) << field.shift}, value.kind == Operand::Kind::kLiteral ? 0 : ~0u));
}

}  // namespace

std::vector<KnownMode> modes_before_sites(const FlowGraph& graph, KnownMode entry) {
  std::vector<Possible> by_block;
  by_block.reserve(graph.blocks.size());
  for (const Block& block : graph.blocks)
    by_block.push_back(graph.sites[block.begin].starts_block ? possible_in(entry) : Possible());

  std::vector<KnownMode> before(graph.sites.size());
  flow_forwards(graph, by_block, [&](size_t site, Possible bits) {
    before[site] = known_from(bits);
    const std::optional<Instruction>& instruction = graph.sites[site].instruction;
    return instruction ? possible_in(mode_after(*instruction, before[site])) : bits;
  });
  return before;
}

}  // namespace wavetank
