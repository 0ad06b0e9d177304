#include "isa/instruction_set.h"

#include <algorithm>
#include <utility>

namespace wavetank {
namespace {

// The first set of a generation also serves those of its processors that are not named in this file.
constexpr InstructionSet kSets[] = {
    {"gfx803", Gfx::k8},     {"gfx810", Gfx::k8},   {"gfx900", Gfx::k9},    {"gfx904", Gfx::k9},
    {"gfx906", Gfx::k906},   {"gfx908", Gfx::k908}, {"gfx90a", Gfx::k90a},  {"gfx942", Gfx::k942},
    {"gfx950", Gfx::k950},   {"gfx1010", Gfx::k10}, {"gfx1011", Gfx::k10},  {"gfx1013", Gfx::k10},
    {"gfx1030", Gfx::k103},  {"gfx1100", Gfx::k11}, {"gfx1150", Gfx::k115}, {"gfx1200", Gfx::k12},
    {"gfx1250", Gfx::k1250},
};

constexpr std::pair<std::string_view, std::string_view> kSameAs[] = {{"gfx1012", "gfx1011"}};

}  // namespace

std::span<const InstructionSet> instruction_sets() { return kSets; }

const InstructionSet* instruction_set_of(const Processor& processor) {
  std::string_view name = processor.name;
  for (const auto& [member, set] : kSameAs)
    if (name == member) name = set;
  const InstructionSet* found = std::ranges::find(kSets, name, &InstructionSet::name);
  if (found == std::end(kSets)) found = std::ranges::find(kSets, processor.gfx, &InstructionSet::gfx);
  return found == std::end(kSets) ? nullptr : found;
}

}  // namespace wavetank
