#include "exec/workgroup.h"

#include "base/bits.h"
#include "exec/buffer_resource.h"
#include "exec/host_mode.h"
#include "exec/observer.h"
#include "exec/twins.h"

namespace wavetank {
namespace {

// In steps. About half a millisecond: short enough for a spin-wait, and long enough to amortise refilling the cache.
constexpr i32 kTurn = 1 << 16;
constexpr unsigned kWaveIndexShift = 25;  // In TTMP8.

}  // namespace

u8* RawBuffer::at_least(size_t bytes) {
  if (bytes > capacity_) {
    lines_ = std::make_unique_for_overwrite<Line[]>(divide_up(bytes, sizeof(Line)));
    capacity_ = bytes;
  }
  return reinterpret_cast<u8*>(lines_.get());
}

template <typename Subject>
void Workgroup::tell_observers(void (Observer::*event)(Subject&), Subject& subject) const {
  for (Observer* observer : dispatch_->kernel().observers) (observer->*event)(subject);
}

void Workgroup::start(const Dispatch& dispatch, u64 index) {
  const bool is_same_dispatch =
      std::exchange(dispatch_serial_number_, dispatch.serial_number) == dispatch.serial_number;
  dispatch_ = &dispatch;
  if (is_same_dispatch && index == index_ + 1 && id_[0] + 1 < dispatch.workgroups[0]) {
    ++id_[0];
  } else {
    id_ = coordinates_of(index, dispatch.workgroups);
  }
  index_ = index;

  // At the grid's far edges a workgroup is smaller, and its work-items are packed into fewer waves.
  bool is_same_size = true;
  for (size_t axis = 0; axis < size_.size(); ++axis) {
    const u32 whole = dispatch.launch.workgroup[axis],
              size = std::min(whole, dispatch.launch.grid[axis] - id_[axis] * whole);
    is_same_size &= std::exchange(size_[axis], size) == size;
  }
  if (!is_same_dispatch || !is_same_size || !choice_.is_compiled) choose_code();
  started_ = 0;
  barriers_.reset(wave_count_, shape_.lanes != dispatch.kernel().program.traits().lanes);
  tell_observers(&Observer::workgroup_starts, *this);
}

void Workgroup::choose_code() {
  Kernel& kernel = dispatch_->kernel();
  const CodeTraits& code = kernel.program.traits();
  workitems_ = size_[0] * size_[1] * size_[2];
  wave_count_ = (workitems_ + code.lanes - 1) >> std::countr_zero(code.lanes);
  choice_ = {IdLayout::of(size_, code.lanes)};
  const Step* const compiled = kernel.compiled ? kernel.compiled->entry(choice_.layout) : nullptr;
  choice_.is_compiled = compiled != nullptr;
  const Step* const twins =
      compiled == nullptr && may_run_as_twins() ? kernel.program.twin_steps(kernel.entry) : nullptr;
  if (const Shape shape{size_, twins != nullptr ? kMaxLanes : code.lanes, kernel.workitem_dimensions,
                        code.id_registers};
      shape != shape_) {
    shape_ = shape;
    number_workitems();
  }

  lds_ = lds_storage_.at_least(dispatch_->lds_bytes);
  waves_take_over_ = compiled != nullptr && leaves_scalars_alone(*compiled);
  entry_ = compiled != nullptr ? compiled : twins;
  if (entry_ == nullptr) entry_ = kernel.program.steps_at(kernel.entry | kKernelStart);
  if (entry_ == nullptr)
    throw Fault{
        Fault::Kind::kBadJump, "the kernel was unloaded before it had run", {kernel.descriptor_address, kernel.entry}};
}

// Scratch is laid out by the wave's size, and the first wave is told that it is the first.
bool Workgroup::may_run_as_twins() const {
  const Kernel& kernel = dispatch_->kernel();
  return kernel.program.traits().lanes != kMaxLanes && wave_count_ % 2 == 0 && dispatch_->scratch_bytes == 0 &&
         kernel.first_scalars.workgroup_info == kDiscardSlot && !dispatch_->needs_single_waves;
}

void Workgroup::number_workitems() {
  const auto& [size, lanes, dimensions, registers] = shape_;
  ids_.assign(divide_up(workitems_, lanes) * registers, {});
  for (u32 workitem = 0; workitem < workitems_; ++workitem) {
    const Dim3 id = coordinates_of(workitem, size);
    WorkitemIds* const of_wave = &ids_[workitem / lanes * registers];
    for (u32 axis = 0; axis < dimensions; ++axis)
      of_wave[registers == 1 ? 0 : axis].values[workitem % lanes] |= id[axis] << (registers == 1 ? axis * kIdBits : 0);
  }
  for (WorkitemIds& ids : ids_) {
    for (u32 group = 0; group < kGroups; ++group) {
      const u32* const values = &ids.values[group * kGroupLanes % lanes];
      ids.ramp.first[group] = values[0];
      ids.ramp.stride[group] = values[1] - values[0];
    }
  }
}

// What stays the same from one wave of a dispatch to the next.
void Workgroup::prepare_for_dispatch(WaveStorage& storage) const {
  storage.dispatch_serial_number = dispatch_->serial_number;
  Wave& wave = storage.wave;
  wave.set_lanes(dispatch_->kernel().program.traits().lanes);
  wave.lds_bytes = dispatch_->lds_bytes;
  wave.scratch = storage.scratch.at_least(dispatch_->scratch_bytes + gap_after_scratch(dispatch_->scratch_bytes));
  wave.scratch_bytes = dispatch_->scratch_bytes;
  wave.extents = &thread_.extents;
  wave.services = &dispatch_->services;
  wave.compiled = nullptr;
  set_mode(wave, dispatch_->kernel().program.traits().initial_mode);

  // Each wave's scratch has a base of its own, so its offset from that base is zero.
  const FirstScalars& places = dispatch_->kernel().first_scalars;
  wave.set_scalar(0, dispatch_->user_scalars);
  const Gfx gfx = dispatch_->kernel().program.traits().gfx();
  wave.set_scalar(places.scratch_resource, BufferResource::for_scratch(gfx, wave));
  // gfx8 has that offset again, and then a work-item's size.
  wave.set_scalar(places.flat_scratch, gfx == Gfx::k8 ? round_up(dispatch_->launch.scratch_bytes, 4) << 32
                                                      : reinterpret_cast<u64>(wave.scratch));
  if (dispatch_->kernel().program.traits().processor->has_architected_flat_scratch())
    wave.set_scalar(kFlatScratch, reinterpret_cast<u64>(wave.scratch));
  wave.scalars[places.scratch_offset] = 0;
  storage.first_scalars = wave.scalar<decltype(storage.first_scalars)>(0);
}

[[gnu::always_inline]] inline Wave& Workgroup::take_wave(u32 index) {
  std::vector<std::unique_ptr<WaveStorage>>& spares = thread_.spare_waves;
  if (spares.empty()) spares.emplace_back(std::make_unique_for_overwrite<WaveStorage>())->wave.prepare_constants();
  WaveStorage& storage = *(waves_[index] = std::move(spares.back()));
  spares.pop_back();
  if (storage.dispatch_serial_number != dispatch_->serial_number) prepare_for_dispatch(storage);

  Wave& wave = storage.wave;
  wave.set_scalar(0, storage.first_scalars);
  wave.index = index;
  wave.workgroup_index = index_;
  wave.workgroup = this;
  wave.lds = lds_;
  wave.barriers = &barriers_;
  wave.return_addresses.clear();
  wave.budget = kTurn;
  wave.polls = 0;
  return wave;
}

// What differs between the waves of a workgroup.
[[gnu::always_inline]] inline void Workgroup::number_wave(Wave& wave, u32 index) const {
  const Kernel& kernel = dispatch_->kernel();
  const u32 first_workitem = index * kernel.program.traits().lanes;
  wave.index = index;
  wave.scalars[kernel.first_scalars.workgroup_info] = u32{index == 0} << 31 | wave_count_;
  wave.scalars[kTtmp0 + 8] = index << kWaveIndexShift;
  wave.set_scalar(kExec, wave.all_lanes >> (wave.lanes - std::min(wave.lanes, workitems_ - first_workitem)));
  wave.workitem_ids = &ids_[(first_workitem >> std::countr_zero(wave.lanes)) * shape_.id_registers];
}

void Workgroup::start_wave() {
  const Kernel& kernel = dispatch_->kernel();
  const u32 index = started_;
  started_ += shape_.lanes == kernel.program.traits().lanes ? 1 : 2;
  Wave& wave = take_wave(index);
  wave.set_lanes(shape_.lanes);
  wave.stop(Wave::State::kReady, entry_);
  if (const Mode mode = kernel.program.traits().initial_mode; wave.mode.bits != mode.bits) set_mode(wave, mode);

  for (size_t axis = 0; axis < id_.size(); ++axis) wave.scalars[kernel.first_scalars.workgroup_id[axis]] = id_[axis];
  if (kernel.program.traits().processor->has_architected_workgroup_ids()) {
    // A kernel that does not ask for z reads y with no mask.
    const u32 z = kernel.first_scalars.workgroup_id[2] != kDiscardSlot ? id_[2] : 0;
    // The first describes the cluster, which is this workgroup alone.
    wave.set_scalar(kTtmp0 + 6, std::array<u32, 4>{0, id_[1] | z << 16, 0, id_[0]});
  }
  number_wave(wave, index);
  // They are if no group of lanes spans two rows of the workgroup, or two columns of one that is a single lane wide.
  wave.ids_are_ramps = shape_.size[shape_.size[0] == 1] % kGroupLanes == 0 && wave.all_active();
  wave.may_have_stale_rows = false;  // Compiled code does not set it, and may hand the wave to the interpreter.
  tell_observers(&Observer::wave_starts, wave);
}

void Workgroup::part(Wave& twins) {
  Kernel& kernel = dispatch_->kernel();
  // Lowered from its start, the code is in one piece wherever twins go on in it.
  kernel.program.steps_at(kernel.entry | kKernelStart);
  Wave& second = take_wave(twins.index + 1);
  set_mode(second, twins.mode);
  part_twins(twins, second, kernel.program.traits().vector_registers);
  second.scalars[kTtmp0 + 8] += 1 << kWaveIndexShift;
  barriers_.part_twins(twins.index);
}

[[gnu::always_inline]] inline void Workgroup::run_wave(Wave& wave) {
  wave.host_mode = thread_.host_mode;
  try {
    wave.resume->run(wave, wave.resume);
    if (wave.state == Wave::State::kParting) [[unlikely]] {
      part(wave);
      wave.resume->run(wave, wave.resume);
    }
  } catch (WaveFault& fault) {
    thread_.host_mode = wave.host_mode;
    // A scalar or tensor access that names a lane has only borrowed it.
    if (fault.lane && wave.services->program->borrows_lanes(fault.pc)) {
      wave.set_scalar(kExec, wave.scalar<u64>(kSavedExecSlot));
      fault.lane.reset();
    }
    throw Fault{fault.kind, std::move(fault.message), position(wave, fault.pc, fault.lane), fault.access};
  }
  thread_.host_mode = wave.host_mode;
}

// A compiled wave may be over in less time than it takes to set one up. So the next takes its place as it is.
// Returns the last that did.
u32 Workgroup::run_successors(u32 index) {
  for (Wave& wave = waves_[index]->wave;
       wave.state == Wave::State::kDone && wave.compiled != nullptr && started_ < wave_count_;) {
    barriers_.end_wave(index);
    waves_[index + 1].swap(waves_[index]);
    number_wave(wave, index = started_++);
    wave.resume = entry_;
    wave.budget = kTurn;
    run_wave(wave);
  }
  return index;
}

Workgroup::Progress Workgroup::run() {
  thread_.extents.serve(*this);
  for (const auto& storage : started_waves()) {
    if (!storage) continue;
    storage->wave.budget = kTurn;
    storage->wave.polls = 0;
  }

  u32 rested = 0;  // The waves whose turn is over.
  bool any_at_barrier = false;
  for (bool any_ran = true; any_ran; any_ran &= any_at_barrier) {
    any_ran = any_at_barrier = false;
    for (u32 i = 0; i < wave_count_; ++i) {
      if (i == started_) start_wave();
      if (!waves_[i] || (rested >> i & 1) != 0) continue;
      Wave& wave = waves_[i]->wave;
      if (wave.state != Wave::State::kAtBarrier || barriers_.ends_wait(i)) {
        run_wave(wave);
        if (waves_take_over_ && i + 1 == started_) i = run_successors(i);
        any_ran = true;
      }
      any_at_barrier |= wave.state == Wave::State::kAtBarrier;
      if (wave.state == Wave::State::kDone) {
        tell_observers(&Observer::wave_ends, wave);
        barriers_.end_wave(i);
        thread_.spare_waves.push_back(std::move(waves_[i]));
      } else if (wave.state != Wave::State::kAtBarrier) {
        rested |= 1u << i;
      }
    }
  }
  if (rested != 0) {
    tell_observers(&Observer::workgroup_rests, *this);
    return why_unfinished();
  }

  for (const auto& storage : started_waves())
    if (storage)
      throw Fault{Fault::Kind::kDeadlock,
                  "every wave of the workgroup waits for a barrier that no wave is left to signal",
                  position(storage->wave, storage->wave.resume[-1].pc, {})};
  tell_observers(&Observer::workgroup_ends, *this);
  return Progress::kDone;
}

Workgroup::Progress Workgroup::why_unfinished() const {
  // A few polls in a turn are just a kernel's occasional atomics.
  constexpr u32 kPollsOfWaiting = 4;
  bool any_waits = false, all_sleep = true;
  for (const auto& storage : started_waves()) {
    if (!storage || storage->wave.state == Wave::State::kAtBarrier) continue;
    const bool sleeps = storage->wave.state == Wave::State::kSleeping;
    any_waits |= sleeps || storage->wave.polls >= kPollsOfWaiting;
    all_sleep &= sleeps;
  }
  return all_sleep ? Progress::kSleeping : any_waits ? Progress::kPolling : Progress::kWorking;
}

std::optional<Extent> Workgroup::scratch_at(u64 address) const {
  for (const auto& storage : started_waves()) {
    if (!storage) continue;
    const u64 begin = reinterpret_cast<u64>(storage->wave.scratch);
    if (const Extent scratch{begin, begin + storage->wave.scratch_bytes}; scratch.holds(address, 1)) return scratch;
  }
  return std::nullopt;
}

WavePosition Workgroup::position(const Wave& wave, u64 pc, std::optional<u32> lane) const {
  constexpr size_t kDeepestReported = 32;
  const auto latest_call = wave.return_addresses.rbegin();
  // Twins have more lanes than the kernel's waves.
  const u32 lanes = dispatch_->kernel().program.traits().lanes;
  const u32 workitem = wave.index * lanes + lane.value_or(wave.first_active_lane());
  return {.descriptor_address = dispatch_->kernel().descriptor_address,
          .pc = pc,
          .instruction = dispatch_->kernel().program.describe(pc),
          .workgroup = id_,
          .workitem = coordinates_of(workitem, shape_.size),
          .wave = workitem / lanes,
          .exec = wave.exec() >> (workitem / lanes - wave.index) * lanes & low_bits(lanes),
          .at_barrier = wave.state == Wave::State::kAtBarrier,
          .return_addresses = {latest_call, latest_call + std::min(wave.return_addresses.size(), kDeepestReported)}};
}

void Workgroup::add_positions(std::vector<WavePosition>& positions) const {
  for (const auto& storage : started_waves()) {
    if (!storage) continue;
    const Wave& wave = storage->wave;
    // A wave at a barrier will resume after it.
    const u64 pc = wave.resume[wave.state == Wave::State::kAtBarrier ? -1 : 0].pc;
    const u32 lanes = dispatch_->kernel().program.traits().lanes;
    for (u32 first = 0; first < wave.lanes; first += lanes)
      positions.push_back(position(wave, pc, first + std::countr_zero(wave.exec() >> first & low_bits(lanes)) % lanes));
  }
}

}  // namespace wavetank
