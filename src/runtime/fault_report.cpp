#include "runtime/fault_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "base/numbers_text.h"
#include "runtime/address_report.h"
#include "runtime/symbolizer.h"

namespace wavetank {
namespace {

const char* name_of(Fault::Kind kind) {
  switch (kind) {
    case Fault::Kind::kBadAccess:
      return "out-of-bounds";
    case Fault::Kind::kMisalignedAtomic:
      return "misaligned-atomic";
    case Fault::Kind::kScratchOverflow:
      return "scratch-overflow";
    case Fault::Kind::kBadJump:
      return "bad-jump";
    case Fault::Kind::kUndecodable:
      return "undecodable-instruction";
    case Fault::Kind::kUnsupported:
      return "unsupported-instruction";
    case Fault::Kind::kBadRegister:
      return "bad-register";
    case Fault::Kind::kTrap:
      return "trap";
    case Fault::Kind::kDeadlock:
      return "deadlock";
    case Fault::Kind::kNotCompiled:
      return "not-compiled";
    case Fault::Kind::kOutOfMemory:
      break;
  }
  return "out-of-memory";
}

// Such as "waves 0, 1 of workgroup (0, 0, 0); wave 0 of workgroup (1, 0, 0)".
std::string list_waves(const std::vector<const WavePosition*>& waves) {
  constexpr size_t kMostWorkgroups = 6;
  std::map<Dim3, std::vector<u32>> by_workgroup;
  for (const WavePosition* wave : waves) by_workgroup[wave->workgroup].push_back(wave->wave);
  std::vector<std::string> parts;
  for (const auto& [workgroup, numbers] : by_workgroup) {
    if (parts.size() == kMostWorkgroups) {
      parts.push_back(fmt::format("and those of {} more", by_workgroup.size() - kMostWorkgroups));
      break;
    }
    parts.push_back(fmt::format("{} {} of workgroup ({})", numbers.size() == 1 ? "wave" : "waves",
                                fmt::join(numbers, ", "), fmt::join(workgroup, ", ")));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace

Finding describe_fault(const Fault& fault, const CodeRegistry& code, const MemoryMap& memory,
                       const Allocator& allocator) {
  Finding finding = Symbolizer(code).finding_at(fault.where, Symbolizer::Line::kExact);
  finding.kind = name_of(fault.kind);
  finding.message = fault.message;
  if (fault.kind == Fault::Kind::kBadAccess && fault.access) {
    AddressReport address = describe_address(memory, allocator, fault.access->address, fault.access->access);
    finding.kind = address.kind;
    finding.notes.push_back(std::move(address.text));
    if (!address.advice.empty()) finding.notes.push_back(std::move(address.advice));
  }
  if (finding.accesses.front().stack.empty()) finding.notes.emplace_back(kHowToGetLines);
  return finding;
}

std::vector<Finding> describe_timeout(std::span<const WavePosition> waves, const CodeRegistry& code) {
  std::map<std::tuple<u64, u64, bool>, std::vector<const WavePosition*>> by_place;
  for (const WavePosition& wave : waves) by_place[{wave.descriptor_address, wave.pc, wave.at_barrier}].push_back(&wave);

  Symbolizer symbolizer(code);
  std::vector<Finding> findings;
  for (auto& [key, here] : by_place) {
    std::ranges::sort(here, {}, [](const WavePosition* wave) { return std::tie(wave->workgroup, wave->wave); });
    u64 lanes = 0;
    for (const WavePosition* wave : here) lanes += std::popcount(wave->exec);
    Finding& finding = findings.emplace_back(symbolizer.finding_at(*here.front(), Symbolizer::Line::kOrNext));
    finding.kind = kTimeoutKind;
    finding.count = here.size();
    finding.message = fmt::format("timed out with {} {}", counted(here.size(), "wave"),
                                  here.front()->at_barrier ? "waiting at a barrier" : "running here");
    finding.notes.push_back(fmt::format("{} in {}.", counted(lanes, "active lane"), list_waves(here)));
  }
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tuple(-i64(finding.count), std::string_view(finding.kernel), finding.accesses.front().pc);
  });
  if (!findings.empty() && findings.back().accesses.front().stack.empty()) {
    findings.back().notes.emplace_back(kHowToGetLines);
  }
  return findings;
}

}  // namespace wavetank
