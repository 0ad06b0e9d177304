#include "exec/lower/lower.h"

#include <fmt/core.h>

#include <unordered_map>

#include "exec/lower/rules.h"

namespace wavetank {
namespace {

[[noreturn]] void refuse_operation(const Instruction& instruction) {
  const std::string_view name = instruction.opcode->operation;
  if (instruction.format == Format::kImage) refuse("image instructions");
  if (instruction.format == Format::kGraphics) refuse("graphics instructions");
  if (name.starts_with("v_mfma")) refuse("matrix instructions");
  refuse(instruction.opcode->mnemonic);
}

void lower_site(Emitter& out, const Rules& rules) {
  const Site& site = out.site();
  if (!site.instruction)
    throw Refusal{Fault::Kind::kUndecodable,
                  fmt::format("undecodable instruction for {}", out.traits().processor->name)};
  if ((site.location & kSkipping) != 0 && site.instruction->format > Format::kSmem) return;
  const auto rule = rules.find(site.instruction->opcode->operation);
  if (rule == rules.end()) refuse_operation(*site.instruction);
  rule->second(out);
}

}  // namespace

std::vector<std::pair<u64, const Step*>> lower(const CodeTraits& traits, const std::vector<Site>& sites,
                                               LoweredCode& code) {
  const Rules& rules = rules_for(*traits.handlers);
  Emitter out(traits, code);
  std::unordered_map<u64, size_t> block_steps;
  std::vector<const Site*> branch_sites;
  for (size_t i = 0; i < sites.size(); ++i) {
    const Site& site = sites[i];
    if (site.starts_block) block_steps[site.location] = code.steps.size();
    out.begin(site);
    try {
      lower_site(out, rules);
      if (site.next && (i + 1 == sites.size() || sites[i + 1].location != *site.next)) emit_jump(out, *site.next);
    } catch (Refusal& refusal) {
      out.emit_refusal(std::move(refusal));
    }
    branch_sites.resize(out.branches().size(), &site);
  }

  std::vector<std::pair<u64, size_t>> own_blocks(block_steps.begin(), block_steps.end());
  for (size_t i = 0; i < branch_sites.size(); ++i) {
    const u64 to = out.branches()[i].to;
    if (!block_steps.emplace(to, code.steps.size()).second) continue;
    out.begin(*branch_sites[i]);
    emit_far_jump(out, to);
  }

  // A branch backwards costs as many steps as the loop that it closes has.
  for (const Emitter::Branch& branch : out.branches()) {
    const size_t target = block_steps.at(branch.to);
    code.steps[branch.step].set_pointer(&code.steps[target]);
    code.steps[branch.step].control = target <= branch.step ? i32(branch.step - target + 1) : 0;
  }

  std::vector<std::pair<u64, const Step*>> entries;
  entries.reserve(own_blocks.size());
  for (const auto& [location, step] : own_blocks) entries.emplace_back(location, &code.steps[step]);
  return entries;
}

}  // namespace wavetank
