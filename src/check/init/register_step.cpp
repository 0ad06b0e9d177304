// The step first looks whether any of the instruction's registers has an unknown bit in an active lane. Nearly always
// none has, and nothing changes. Otherwise it works through the lanes that have one.
#include "check/init/register_step.h"

#include <algorithm>

#include "check/init/reporter.h"
#include "exec/lower/cross_lane.h"
#include "exec/lower/weaving.h"
#include "exec/workgroup.h"
#include "semantics/lane_routing.h"

namespace wavetank {
namespace {

using Route = Effect::Route;
using Flag = BitRule::Flag;

struct RegisterStep {
  Effect effect;
  RegisterSet stale;
  bool doubts_inactive_lanes;
  Sightings& sightings;
};

struct Traced {
  Partial number;
  Origin origin{};
};

// One instruction in one wave.
class Propagation {
 public:
  Propagation(Wave& wave, const RegisterStep& step)
      : wave_(wave), shadow_(wave.attached.get<WaveShadow>()), step_(step), effect_(step.effect) {}

  void run() {
    if (wave_.exec() != 0) check_uses();
    if (!effect_.parts.empty()) compute();
    for (const RegisterField& field : effect_.cleared) clear(field, wave_.exec());
  }

 private:
  // Nothing if M0 takes it beyond the registers.
  std::optional<u32> first_of(const RegisterField& field) const {
    if (!field.index || !field.first) return field.first;
    const u64 first = u64{*field.first} + field.index->in(wave_.scalars[kM0]);
    const u32 end = field.is_vector() ? wave_.services->program->traits().vector_registers : kMaxVectorRegisters + kM0;
    return first + field.dwords() <= end ? std::optional<u32>(first) : std::nullopt;
  }

  Doubt doubt_in(u32 index, u32 lane) const {
    return index < kMaxVectorRegisters ? shadow_.vectors.get(index, lane)
                                       : shadow_.scalars[index - kMaxVectorRegisters];
  }

  u32 value_in(u32 index, u32 lane) const {
    if (index >= kMaxVectorRegisters) {
      const u32 slot = index - kMaxVectorRegisters;
      return wave_.scalars[slot == kSccShadow ? kSccSlot : slot];
    }
    const u32 row = kFirstRegisterRow / kRowBytes + index;
    if (!step_.stale[index] || wave_.held[row] != Held::kAsRamp) return wave_.row(row * kRowBytes)[lane];
    const Ramp& ramp = wave_.ramps[row];
    return ramp.first[lane / kGroupLanes] + lane % kGroupLanes * ramp.stride[lane / kGroupLanes];
  }

  // Of at most two dwords.
  Traced read(const RegisterField& field, u32 lane) const {
    const std::optional<u32> first = first_of(field);
    if (!first) return {field.constant & low_bits(field.bits)};
    u64 value = 0, unknown = 0;
    Origin origin{};
    for (u32 i = 0; i < field.dwords(); ++i) {
      const Doubt doubt = doubt_in(*first + i, lane);
      if (unknown == 0) origin = doubt.origin;
      value |= u64{value_in(*first + i, lane)} << 32 * i;
      unknown |= u64{doubt.bits} << 32 * i;
    }
    const Partial number = extended(Partial(value, unknown) >> field.shift, field.bits, field.is_signed);
    return {field.is_signed ? number & ~0u : number, origin};
  }

  // The lanes in which its registers have unknown bits.
  u64 doubtful_lanes(const RegisterField& field) const {
    const std::optional<u32> first = first_of(field);
    u64 lanes = 0;
    for (u32 i = 0; first && i < field.dwords(); ++i)
      lanes |= field.is_vector() ? shadow_.vectors.lanes(*first + i) : -u64{doubt_in(*first + i, 0).bits != 0};
    return lanes;
  }

  void write(const RegisterField& field, u32 lane, u64 unknown, Origin origin) {
    const std::optional<u32> first = first_of(field);
    unknown = (unknown & low_bits(field.bits)) << field.shift;
    for (u32 i = 0; first && i < field.dwords(); ++i) {
      const Doubt doubt{i < 2 ? u32(unknown >> 32 * i) : 0, origin};
      if (field.is_scalar()) {
        shadow_.scalars[*first + i - kMaxVectorRegisters] = doubt;
      } else {
        shadow_.vectors.set(*first + i, lane, doubt, field.keeps_rest ? u32(low_bits(field.bits) << field.shift) : ~0u);
      }
    }
  }

  void clear(const RegisterField& field, u64 lanes) {
    if (field.is_scalar()) return write(field, 0, 0, {});
    if (field.keeps_rest && field.bits < 32) {
      for (const u32 lane : LanesOf(lanes & doubtful_lanes(field))) write(field, lane, 0, {});
    } else if (const std::optional<u32> first = first_of(field)) {
      for (u32 i = 0; i < field.dwords(); ++i) shadow_.vectors.know(*first + i, lanes);
    }
  }

  void report(Misuse misuse, u64 lanes, Origin origin) {
    report_misuse(step_.sightings, wave_, effect_.pc, misuse, lanes, origin);
  }

  void check_uses() {
    for (const RegisterField& address : effect_.addresses) {
      const u64 lanes = doubtful_lanes(address) & wave_.exec();
      if (lanes == 0) continue;
      u32 index = *address.first;
      while (doubt_in(index, std::countr_zero(lanes)).bits == 0) ++index;
      return report(Misuse::kAddress, lanes, doubt_in(index, std::countr_zero(lanes)).origin);
    }
    if (!effect_.condition.first) return;
    const Traced condition = read(effect_.condition, 0);
    if (may_or_may_not_be_zero(condition.number)) report(Misuse::kBranch, wave_.exec(), condition.origin);
  }

  // EXEC is always known, so that one mistake does not spoil all that follows.
  void write_scalar(const RegisterField& field, u64 unknown, Origin origin) {
    if (!field.is_exec()) return write(field, 0, unknown, origin);
    const u64 lanes = unknown << 32 * (*field.first - kMaxVectorRegisters - kExec) & wave_.all_lanes;
    if (lanes != 0) report(Misuse::kBranch, lanes, origin);
  }

  u32 operand(unsigned number, u32 lane) const { return read(effect_.parts[0].sources[number], lane).number.value; }

  // Nothing if DPP's pattern runs off an end.
  std::optional<u32> source_lane(u32 lane) const {
    switch (effect_.route) {
      case Route::kDpp:
        if ((effect_.lane_route->has_source >> lane & 1) == 0) return std::nullopt;
        return effect_.lane_route->source[lane];
      case Route::kSwizzle:
        return lane::swizzle_source(u16(effect_.address_offset), int(lane));
      case Route::kByAddress:
        return lane::bfi(permute_span(wave_.services->program->traits()) - 1,
                         (value_in(*effect_.parts[0].sources[1].first, lane) + effect_.address_offset) >> 2, lane);
      case Route::kWithinRows:
      case Route::kAcrossRows:
        return lane::row_source(lane, operand(lane % 16 < 8 ? 1 : 2, 0) >> lane % 8 * 4,
                                effect_.route == Route::kAcrossRows);
      case Route::kOtherHalf:
        return lane ^ 32;
      case Route::kReadLane:
        return operand(1, 0) % wave_.lanes;
      case Route::kReadFirstLane:
        return wave_.first_active_lane();
      default:
        return lane;
    }
  }

  // Which lanes it writes, and which of those may get unknown bits.
  void find_lanes() {
    written_ = effect_.is_scalar                    ? 1
               : effect_.route == Route::kWriteLane ? u64{1} << operand(1, 0) % wave_.lanes
                                                    : wave_.exec();
    u64 of_routed = 0;
    for (const Effect::Part& part : effect_.parts) {
      of_routed |= doubtful_lanes(part.sources[effect_.routed_source]);
      suspect_ |= doubtful_lanes(part.sources[1 - effect_.routed_source]) | doubtful_lanes(part.sources[2]);
    }
    if (effect_.flag_source.first) suspect_ |= flag_source_.number.unknown;

    if (effect_.route == Route::kOwn || effect_.route == Route::kWriteLane) {
      suspect_ = (suspect_ | of_routed) & written_;
      return;
    }
    if (effect_.lane_route) written_ &= effect_.lane_route->writable;
    const u64 readable = effect_.fetches_inactive || effect_.is_scalar ? wave_.all_lanes : wave_.exec();
    for (const u32 lane : LanesOf(written_)) {
      const std::optional<u32> source = source_lane(lane);
      if (source && (readable >> *source & 1) != 0) {
        suspect_ |= (of_routed >> *source & 1) << lane;
      } else {
        sourceless_ |= u64{1} << lane;
      }
    }
    if (effect_.keeps_if_inactive) written_ &= ~sourceless_;
    if (step_.doubts_inactive_lanes) suspect_ |= sourceless_;
    suspect_ &= written_;
    // With no lane active, nothing will use what it reads.
    if (effect_.route == Route::kReadFirstLane && wave_.exec() == 0) suspect_ = 0;
  }

  Partial apply(const std::array<Partial, 4>& inputs, u32 lane) const {
    const BitRule& rule = effect_.rule;
    return rule.apply(
        {inputs[0], inputs[1], inputs[2], inputs[3], lane, rule.bits, rule.is_signed, effect_.truth_table});
  }

  // Of several unknown sources, the blame goes to one that alone would spoil the result.
  Traced evaluate(const Effect::Part& part, u32 lane) {
    const unsigned routed = effect_.routed_source, other = 1 - routed;
    std::array<Traced, 4> sources{Traced(), Traced(), read(part.sources[2], lane),
                                  Traced{flag_source_.number >> lane & 1, flag_source_.origin}};
    sources[other] = read(part.sources[other], lane);
    if ((sourceless_ >> lane & 1) == 0) {
      sources[routed] = read(part.sources[routed], *source_lane(lane));
    } else if (step_.doubts_inactive_lanes) {
      sources[routed] = {kUnknown,
                         Origin::at(Origin::kShuffle, effect_.pc, wave_.workgroup->dispatch().kernel().entry)};
    }
    if (effect_.route == Route::kByAddress && (sources[1].number.unknown & 0xfc) != 0)
      return {kUnknown, sources[1].origin};

    std::array<Partial, 4> inputs;
    std::ranges::transform(sources, inputs.begin(), &Traced::number);
    Traced result{apply(inputs, lane)};
    bool is_blamed = false;
    for (size_t i = 0; i < sources.size(); ++i) {
      if (inputs[i].unknown == 0 || (is_blamed && sources[i].origin == result.origin)) continue;
      std::array<Partial, 4> alone;
      for (size_t k = 0; k < alone.size(); ++k) alone[k] = k == i ? inputs[k] : inputs[k].value;
      if (!is_blamed || apply(alone, lane).unknown != 0) result.origin = sources[i].origin;
      is_blamed = true;
    }

    const Flag flag = effect_.rule.flag;
    const bool spoils_flag = flag == Flag::kResult ? result.number.unknown != 0
                             : flag == Flag::kNonzero
                                 ? may_or_may_not_be_zero(result.number & low_bits(part.result.bits))
                                 : is_blamed;
    if (spoils_flag && flags_ == 0) flag_origin_ = result.origin;
    flags_ |= u64{spoils_flag} << lane;
    return result;
  }

  void compute() {
    flag_source_ = read(effect_.flag_source, 0);
    find_lanes();
    struct Result {
      u64 unknown;
      Origin origin;
    };
    std::array<std::array<Result, kMaxLanes>, 2> results;
    for (size_t part = 0; part < effect_.parts.size(); ++part) {
      for (const u32 lane : LanesOf(suspect_)) {
        const Traced result = evaluate(effect_.parts[part], lane);
        results[part][lane] = {result.number.unknown, result.origin};
      }
    }

    for (size_t part = 0; part < effect_.parts.size(); ++part) {
      const RegisterField& field = effect_.parts[part].result;
      if (field.is_scalar() && suspect_ != 0) {
        write_scalar(field, results[part][0].unknown & low_bits(field.bits), results[part][0].origin);
        if (field.is_exec()) flags_ = 0;
      } else if (field.first) {
        clear(field, written_ & ~suspect_);
        for (const u32 lane : LanesOf(suspect_))
          write(field, lane, results[part][lane].unknown, results[part][lane].origin);
      }
    }
    if (effect_.flag_result.first) write_scalar(effect_.flag_result, flags_, flag_origin_);
  }

  Wave& wave_;
  WaveShadow& shadow_;
  const RegisterStep& step_;
  const Effect& effect_;

  Traced flag_source_;
  u64 written_ = 0, suspect_ = 0, sourceless_ = 0;  // Lanes.
  u64 flags_ = 0;                                   // The unknown bits of the flag result.
  Origin flag_origin_{};
};

[[gnu::noinline]] void propagate(Wave& wave, const Step* step) {
  Propagation(wave, *step->pointer<RegisterStep>()).run();
}

WAVETANK_HANDLER void propagate_always(Wave& wave, const Step* step) {
  propagate(wave, step);
  WAVETANK_NEXT(wave, step);
}

// The step's `dst` and `src` hold the vector registers to look at, and `constant[0]` the scalar ones.
constexpr size_t kMostTested = 8;
using TestedVectors = std::array<u16, kMostTested>;
using TestedScalars = std::array<u8, kMostTested>;

template <size_t kVectors, size_t kScalars>
WAVETANK_HANDLER void propagate_if_doubtful(Wave& wave, const Step* step) {
  const WaveShadow& shadow = *wave.attached.find<WaveShadow>();
  const auto* const vectors = reinterpret_cast<const u16*>(&step->dst);
  const auto* const scalars = reinterpret_cast<const u8*>(step->constant.data());
  u64 found = 0;
  for (size_t i = 0; i < kVectors; ++i) found |= shadow.vectors.lanes(vectors[i]);
  found &= wave.exec();
  for (size_t i = 0; i < kScalars; ++i) found |= shadow.scalars[scalars[i]].bits;
  if (found != 0) [[unlikely]]
    WAVETANK_CONTINUE_IN(propagate_always, wave, step);
  WAVETANK_NEXT(wave, step);
}

// Under a full EXEC, the look at the active lanes is enough for an instruction that reads others too.
template <Handler kIfFull>
WAVETANK_HANDLER void propagate_if_partial(Wave& wave, const Step* step) {
  if (wave.all_active()) WAVETANK_CONTINUE_IN(kIfFull, wave, step);
  WAVETANK_CONTINUE_IN(propagate_always, wave, step);
}

template <size_t kVectors>
Handler tester_for(size_t scalars) {
  return scalars == 0   ? propagate_if_doubtful<kVectors, 0>
         : scalars <= 3 ? propagate_if_doubtful<kVectors, 3>
                        : propagate_if_doubtful<kVectors, kMostTested>;
}

Handler tester_for(size_t vectors, size_t scalars) {
  return vectors == 0   ? tester_for<0>(scalars)
         : vectors <= 3 ? tester_for<3>(scalars)
                        : tester_for<kMostTested>(scalars);
}

}  // namespace

void emit_register_step(Emitter& out, const DoubtPlan::Entry& entry, DoubtSources sources, Sightings& sightings) {
  const Effect& effect = entry.effect;
  const bool doubts_inactive_lanes = sources.shuffles && effect.is_shuffle();
  if (entry.doubtful.none() && !doubts_inactive_lanes) return;

  std::vector<u16> vectors;
  std::vector<u8> scalars;
  for (size_t i = entry.doubtful._Find_first(); i < entry.doubtful.size(); i = entry.doubtful._Find_next(i))
    i < kMaxVectorRegisters ? vectors.push_back(i) : scalars.push_back(i - kMaxVectorRegisters);

  // An instruction whose registers M0 picks lists M0.
  const bool is_indexed = entry.doubtful[kMaxVectorRegisters + kM0] && !effect.addresses.empty();
  Handler run = tester_for(vectors.size(), scalars.size());
  if (effect.route != Route::kOwn) run = propagate_if_partial<propagate_if_doubtful<kMostTested, kMostTested>>;
  if (is_indexed || vectors.size() > kMostTested || scalars.size() > kMostTested) run = propagate_always;

  // Repeating a register changes nothing, and EXEC is always known.
  vectors.resize(kMostTested, vectors.empty() ? 0 : vectors.front());
  scalars.resize(kMostTested, kExec);
  const auto* const kept = out.make<RegisterStep>(effect, *out.weaving->stale, doubts_inactive_lanes, sightings);
  Step& step = out.emit(run);
  static_assert(offsetof(Step, constant) - offsetof(Step, dst) == sizeof(TestedVectors));
  std::memcpy(reinterpret_cast<u8*>(&step) + offsetof(Step, dst), vectors.data(), sizeof(TestedVectors));
  std::memcpy(step.constant.data(), scalars.data(), sizeof(TestedScalars));
  step.set_pointer(kept);
}

}  // namespace wavetank
