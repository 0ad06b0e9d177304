#include "exec/lower/site.h"

#include <algorithm>
#include <unordered_set>

#include "base/bits.h"
#include "exec/lower/emitter.h"
#include "exec/lower/hardware_register.h"
#include "isa/opcode_table.h"

namespace wavetank {
namespace {

// gfx1250 has four banks of 256 registers, and a mode picks one for each field of the encoding.
void apply_register_banks(Instruction& instruction, u64 location) {
  if ((location & kRegisterBanks) == 0) return;
  constexpr unsigned kResultField = 3;
  const auto place = [&](Operand& operand, unsigned field) {
    if (operand.kind == Operand::Kind::kVgpr)
      operand.index += bit_field(location, kRegisterBanksShift + 2 * field, 2) * 256;
  };
  place(instruction.dst, kResultField);
  place(instruction.memory.address, 0);
  for (unsigned i = 0; i < instruction.src.size(); ++i) {
    const bool is_in_result_field = instruction.format >= Format::kMubuf || (i == 2 && instruction.form->accumulates);
    place(instruction.src[i], is_in_result_field ? kResultField : instruction.format >= Format::kDs ? i + 1 : i);
  }
}

bool overlap(const Operand& a, const Operand& b) {
  return a.kind == Operand::Kind::kVgpr && b.kind == a.kind && a.index < b.index + b.dwords &&
         b.index < a.index + a.dwords;
}

bool reads_result_of(const Instruction& reader, const Instruction& writer) {
  return std::ranges::any_of(reader.src, [&](const Operand& source) { return overlap(source, writer.dst); });
}

// Both halves of a pair read their sources before either writes.
std::vector<Instruction> in_turn(Instruction first, const Instruction& second) {
  if (!reads_result_of(second, first)) return {first, second};
  if (!reads_result_of(first, second)) return {second, first};
  static constexpr std::array<Opcode, 2> kMoves = {{{"", "v_mov_b32"}, {"", "v_mov_b64"}}};
  Instruction move{
      .opcode = &kMoves.at(first.dst.dwords - 1), .format = Format::kVop1, .size = first.size, .dst = first.dst};
  first.dst.index = kHiddenRegister;
  move.src[0] = first.dst;
  return {first, second, move};
}

// On gfx1250 an immediate write to any part of MODE also sets the banks, from the bits where MODE has them.
std::optional<u8> banks_set_by(const Processor& processor, const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  if (name == "s_set_vgpr_msb") return u8(instruction.immediate);
  if (processor.gfx == Gfx::k1250 && name == "s_setreg_imm32_b32" &&
      HardwareField(instruction.immediate).id == HardwareField::kMode)
    return std::rotr(u8(instruction.src[0].value >> kModeBanksShift), 2);
  return std::nullopt;
}

void find_successors(const Processor& processor, Site& site) {
  const Instruction& instruction = *site.instruction;
  const std::string_view name = instruction.opcode->operation;
  const u64 next = (site.location & ~kParts) + instruction.size;
  site.next = next;
  if (instruction.format > Format::kSopp) return;

  if (name == "s_set_gpr_idx_on") site.next = next | kIndexing;
  if (name == "s_set_gpr_idx_off") site.next = next & ~kIndexing;
  if (name == "s_setvskip") {
    site.next = next & ~kSkipping;
    site.target = next | kSkipping;
  }

  if (const std::optional<u8> banks = banks_set_by(processor, instruction))
    site.next = (next & ~kRegisterBanks) | u64{*banks} << kRegisterBanksShift;

  const bool through_stack = name == "s_cbranch_g_fork" || name == "s_cbranch_join";
  const bool relative = name == "s_branch" || name == "s_call_b64" || name.starts_with("s_subvector_loop_") ||
                        (name.starts_with("s_cbranch_") && !through_stack);
  const bool jumps = name == "s_setpc_b64" || name == "s_add_pc_i64";
  if (relative) site.target = next + i64{instruction.immediate} * 4;
  site.leaves = through_stack || name == "s_cbranch_i_fork" || name == "s_call_b64" || name == "s_swappc_b64" || jumps;
  if (name == "s_branch" || jumps || name == "s_code_end" || name.starts_with("s_endpgm")) site.next.reset();
}

// Without their successors: one site, or for a VOPD pair those that do its work in turn.
std::vector<Site> sites_of(const Decoder& decoder, u32 lanes, u64 location, const Instruction& instruction) {
  Instruction first = instruction;
  apply_register_banks(first, location);
  if (!first.mask_dst && first.opcode->operation.starts_with("v_cmpx_"))
    first.mask_dst = {.kind = Operand::Kind::kScalar, .dwords = u8(lanes / 32), .index = kExec};
  if (first.format != Format::kVopd) return {{location, first}};

  Instruction second = decoder.second_half(instruction);
  apply_register_banks(second, location);
  std::vector<Site> sites;
  for (const Instruction& part : in_turn(first, second)) sites.push_back({location + sites.size() * kNextPart, part});
  return sites;
}

}  // namespace

std::vector<Site> find_sites(const Decoder& decoder, const CodeTraits& traits, const FetchCode& fetch, u64 entry,
                             const std::function<bool(u64)>& known) {
  std::vector<Site> sites;
  std::unordered_set<u64> seen, block_starts = {entry};
  for (std::vector<u64> pending = {entry}; !pending.empty();) {
    const u64 location = pending.back();
    pending.pop_back();
    if (known(location) || !seen.insert(location).second) continue;

    const std::optional<Instruction> instruction = decoder.decode(fetch(pc_of(location)));
    if (!instruction) {
      sites.push_back({location});
      continue;
    }
    for (Site& part : sites_of(decoder, traits.lanes, location, *instruction)) {
      part.next = part.location + kNextPart;
      sites.push_back(std::move(part));
    }
    Site& site = sites.back();
    find_successors(*traits.processor, site);
    if (site.target) pending.push_back(*site.target);
    if (site.next) pending.push_back(*site.next);
    if (site.target) block_starts.insert(*site.target);
    if (site.next && site.leaves) block_starts.insert(*site.next);
  }

  std::ranges::sort(sites, {}, [](const Site& site) {
    return std::tuple(pc_of(site.location), site.location & kLocationModes, site.location);
  });
  for (size_t i = 0; i < sites.size(); ++i)
    if (sites[i].next && (i + 1 == sites.size() || sites[i + 1].location != *sites[i].next))
      block_starts.insert(*sites[i].next);
  for (Site& site : sites) site.starts_block = block_starts.contains(site.location);
  return sites;
}

}  // namespace wavetank
