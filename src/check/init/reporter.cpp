#include "check/init/reporter.h"

#include <fmt/core.h>

#include "exec/workgroup.h"

namespace wavetank {
namespace {

constexpr Mistake kUnwrittenBranch{"init", "unwritten-branch"};
constexpr Mistake kUnwrittenAddress{"init", "unwritten-address"};
constexpr Mistake kInactiveShuffle{"sync", "inactive-shuffle"};

// By Misuse.
constexpr struct {
  std::string_view action, preposition;
} kMisuses[] = {{"branch", "on"}, {"address", "made from"}, {"store", "of"}};

// By Origin::Kind.
constexpr std::string_view kSources[] = {"a register that was never written", "device memory that was never written",
                                         "LDS that was never written", "private memory that was never written",
                                         "a value shuffled from an inactive lane"};

}  // namespace

void report_misuse(Sightings& sightings, Wave& wave, u64 pc, Misuse misuse, u64 lanes, Origin origin) {
  const bool is_shuffled = origin.kind == Origin::kShuffle;
  const Mistake& mistake = is_shuffled                 ? kInactiveShuffle
                           : misuse == Misuse::kBranch ? kUnwrittenBranch
                                                       : kUnwrittenAddress;
  sightings.report({mistake, wave, pc, lanes}, [&] {
    const auto [action, preposition] = kMisuses[size_t(misuse)];
    const u32 lane = std::countr_zero(lanes);
    Sighting sighting{.message = fmt::format("{} {} {}", action, preposition, kSources[origin.kind]),
                      .accesses = {witness(wave, pc, lane, std::string(action))}};
    if (origin.kind == Origin::kRegister) {
      sighting.notes = {"That is usually a local variable which was given no value on this path."};
      return sighting;
    }
    const u64 origin_pc = origin.pc(wave.workgroup->dispatch().kernel().entry);
    sighting.accesses.push_back(witness(wave, origin_pc, lane, is_shuffled ? "shuffle" : "read"));
    // The wave is no longer in the calls that it was in then.
    sighting.accesses.back().where.return_addresses.clear();
    const WaveShadow::Read& read = wave.attached.get<WaveShadow>().latest_reads[lane];
    if (read.origin == origin) sighting.address = read.address;
    return sighting;
  });
}

}  // namespace wavetank
