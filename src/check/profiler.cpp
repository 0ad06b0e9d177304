#include "check/profiler.h"

#include <algorithm>
#include <atomic>

#include "base/bits.h"
#include "exec/lower/flow_graph.h"
#include "exec/workgroup.h"

namespace wavetank {
namespace {

constexpr u64 kSegmentBytes = 64, kBankBytes = 4;

// Only one worker writes a count, but a report may be made while it runs.
void add(u64& count, u64 more) {
  const std::atomic_ref shared(count);
  shared.store(shared.load(std::memory_order_relaxed) + more, std::memory_order_relaxed);
}

// How many different units of `unit` bytes some accesses touch. Their addresses must be sorted.
u64 units_touched(std::span<const u64> addresses, u64 bytes, u64 unit) {
  u64 count = 0, next = 0;
  for (const u64 address : addresses) {
    const u64 end = divide_up(address + bytes, unit);
    count += end - std::max(next, address / unit);
    next = end;
  }
  return count;
}

void count_global(const WaveAccess& access, Counts& counts) {
  std::array<u64, kMaxLanes> storage;
  size_t count = 0;
  access.for_each_lane([&](u32 /*lane*/, u64 address) { storage[count++] = address; });
  const std::span addresses(storage.data(), count);
  std::ranges::sort(addresses);
  add(counts.global_bytes, count * access.bytes);
  add(counts.global_segments, units_touched(addresses, access.bytes, kSegmentBytes));
  add(counts.fewest_global_segments, divide_up(units_touched(addresses, access.bytes, 1), kSegmentBytes));
}

// LDS serves as many neighbouring lanes at once as would fill its banks. Those take a pass for each different dword
// that they want from one bank.
void count_lds(const WaveAccess& access, u32 banks, Counts& counts) {
  const u32 together = banks / std::bit_ceil(u32(divide_up(access.bytes, kBankBytes)));
  std::vector<std::array<u32, 3>> wanted;  // A group of lanes, a bank and a dword.
  access.for_each_lane([&](u32 lane, u64 address) {
    for (u32 dword = address / kBankBytes; dword * kBankBytes < address + access.bytes; ++dword)
      wanted.push_back({lane / together, dword % banks, dword});
  });
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());

  std::array<u32, kMaxLanes> passes{};  // By group.
  for (size_t i = 0, in_bank = 0; i < wanted.size(); ++i) {
    in_bank = i > 0 && wanted[i][0] == wanted[i - 1][0] && wanted[i][1] == wanted[i - 1][1] ? in_bank + 1 : 1;
    passes[wanted[i][0]] = std::max<u32>(passes[wanted[i][0]], in_bank);
  }
  for (const u32 of_group : passes) {
    add(counts.lds_passes, of_group);
    add(counts.lds_conflicts, of_group - (of_group != 0));
  }
}

}  // namespace

struct Profiler::Probe : AccessListener {
  Probe(Profiler& of, size_t at, bool vector, Gfx gfx)
      : profiler(of), place(at), is_vector(vector), banks(gfx == Gfx::k950 || gfx == Gfx::k1250 ? 64 : 32) {}

  void reached(Wave& wave, const Step* /*step*/) {
    OfInstruction& tally = profiler.tally_of(wave, place);
    add(tally.counts.instructions, 1);
    if (counts_workitems) add(tally.workitems, std::popcount(wave.exec()));
    if (!is_vector) return;
    add(tally.counts.active_lanes, std::popcount(wave.exec()));
    add(tally.counts.all_lanes, wave.lanes);
  }

  void accessed(Wave& wave, const WaveAccess& access) override {
    Counts& counts = profiler.tally_of(wave, place).counts;
    if (access.space == MemorySpace::kGlobal) return count_global(access, counts);
    if (access.space == MemorySpace::kLds) return count_lds(access, banks, counts);
    const u64 bytes = u64{access.bytes} * std::popcount(access.lanes);
    add(counts.scratch_bytes, bytes);
    if (!access.site.instruction.memory.address) add(counts.spill_bytes, bytes);
  }

  Profiler& profiler;
  size_t place;
  bool is_vector, counts_workitems = true;
  u32 banks;
};

class Profiler::Prober : public Weaver {
 public:
  Prober(Profiler& profiler, u64 kernel, const FlowGraph& code) : profiler_(profiler), kernel_(kernel), code_(code) {}

  void before(Emitter& out, size_t index) override {
    const Site& site = code_.sites[index];
    // A VOPD pair is one instruction.
    if ((site.location & kParts) != 0) return;
    probe_ = out.make<Probe>(profiler_, profiler_.add_place(kernel_, pc_of(site.location)),
                             site.instruction->format > Format::kSmem, out.traits().gfx());
    out.emit(call_member<Probe, &Probe::reached>).set_pointer(probe_);

    // Compilers turn on all lanes to spill scalars, and the work-items that this brings in have not reached the line.
    probe_->counts_workitems = !has_all_lanes_on_;
    if (code_.uses[index].exec_change == RegisterUse::ExecChange::kNone) return;
    const Operand& mask = site.instruction->src[0];
    has_all_lanes_on_ =
        contains(site.instruction->opcode->operation, "saveexec") && mask.is_constant() && mask.value == -1;
  }

  AccessListener* listener_for(Emitter& /*out*/, size_t /*site*/, const AccessSite& access) override {
    return access.is_scalar() ? nullptr : probe_;
  }

 private:
  Profiler& profiler_;
  const u64 kernel_;
  const FlowGraph& code_;
  Probe* probe_ = nullptr;
  bool has_all_lanes_on_ = false;
};

std::unique_ptr<Weaver> Profiler::weaver(Kernel& kernel, const FlowGraph& code) {
  return std::make_unique<Prober>(*this, kernel.descriptor_address, code);
}

void Profiler::dispatch_starts(Dispatch& dispatch) {
  const std::scoped_lock lock(mutex_);
  ++kernels_[dispatch.kernel().descriptor_address].launches;
}

size_t Profiler::add_place(u64 kernel, u64 pc) {
  const std::scoped_lock lock(mutex_);
  places_.emplace_back(kernel, pc);
  return places_.size() - 1;
}

Profiler::OfInstruction& Profiler::tally_of(Wave& wave, size_t place) {
  Tally*& tally = wave.workgroup->thread().attached.get<Tally*>();
  if (tally == nullptr || place >= tally->size()) [[unlikely]] {
    const std::scoped_lock lock(mutex_);
    if (tally == nullptr) tally = &tallies_.emplace_back();
    tally->resize(places_.size());
  }
  return (*tally)[place];
}

std::map<u64, Profiler::OfKernel> Profiler::results() const {
  const auto read = [](const u64& count) {
    return std::atomic_ref(const_cast<u64&>(count)).load(std::memory_order_relaxed);
  };
  const std::scoped_lock lock(mutex_);
  std::map<u64, OfKernel> kernels = kernels_;
  for (const Tally& tally : tallies_) {
    for (size_t place = 0; place < tally.size(); ++place) {
      if (read(tally[place].counts.instructions) == 0) continue;
      OfInstruction& sum = kernels[places_[place].first].by_pc[places_[place].second];
      sum.workitems += read(tally[place].workitems);
      for (const auto& [name, field] : kCountFields) sum.counts.*field += read(tally[place].counts.*field);
    }
  }
  return kernels;
}

}  // namespace wavetank
