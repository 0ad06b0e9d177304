// Loads and stores for a whole wave.
//
// The first active lane picks a window: the allocation that it touches, or LDS. Each group of 16 lanes is then checked
// against the window at once, and moved in the quickest way that its addresses allow. Lanes that do not fit go to
// lane_access.cpp, which also raises the faults.
#include <algorithm>

#include "exec/buffer_resource.h"
#include "exec/extent_cache.h"
#include "exec/lane_access.h"
#include "exec/vector/families.h"
#include "exec/vector/mover.h"
#include "exec/vector/ramp_rows.h"

WAVETANK_BEGIN_HOST
namespace {

using Group = Vector<u32, kGroupLanes>;

// A lane may access `base` plus its offset, if that offset plus `bias` lies from `first` to `last`.
struct Window {
  u8* base;
  u32 bias, first, last;
};

// Whether all active lanes of a row hold `value`.
[[gnu::always_inline]] inline bool is_uniform(const Wave& wave, const u32* row, u32 value) {
  Chunk differences = 0;
  if (wave.all_active()) [[likely]] {
#pragma unroll
    for (u32 lane = 0; lane < kMaxLanes; lane += kChunkLanes) {
      if (lane == kHalfLanes && wave.lanes != kMaxLanes) break;
      differences |= load<Chunk>(row + lane) ^ value;
    }
  } else {
    for (u32 lane = 0; lane < wave.lanes; lane += kChunkLanes)
      differences |= (load<Chunk>(row + lane) ^ value) & Chunk(flags_of(wave.exec() >> lane, 0));
  }
  return none(differences);
}

template <u32 kBytes, Access kAccess>
class Transfer {
 public:
  static constexpr Handler handler_for(Space space) {
    constexpr std::array<Handler, size_t(Space::kCount)> kHandlers = {global, global_based, flat, lds, scratch, buffer};
    return kHandlers[size_t(space)];
  }

  static constexpr Handler ramp_handler_for(Space space) {
    constexpr std::array<Handler, size_t(Space::kCount)> kHandlers = {
        run_on_ramp<Space::kGlobal>, run_on_ramp<Space::kGlobalBased>, run_on_ramp<Space::kFlat>,
        run_on_ramp<Space::kLds>};
    return kHandlers[size_t(space)];
  }

 private:
  using Move = Mover<kBytes, kAccess>;

  // The rest return the lanes that they have left undone.
  template <u64 (*kAttempt)(Wave&, const Step*, u32 first_lane)>
  WAVETANK_HANDLER [[gnu::noinline]] static void run(Wave& wave, const Step* step) {
    if (wave.exec() != 0) [[likely]] {
      const u64 undone = kAttempt(wave, step, std::countr_zero(wave.exec()));
      if (undone != 0) [[unlikely]]
        transfer_lanes(wave, step, undone, kAccess);
    }
    WAVETANK_NEXT(wave, step);
  }

  [[gnu::always_inline]] static bool move_full_group(u32* registers, const u32* offsets, const Window& window) {
    const u32 start = offsets[0] + window.bias;
    const Group relative = load<Group>(offsets) - offsets[0];
    if (none(relative ^ lane_numbers<kGroupLanes>() * kBytes)) {
      if (start < window.first || u64{start} + (kGroupLanes - 1) * kBytes > window.last) return false;
#pragma unroll
      for (u32 i = 0; i < kGroupLanes; i += kChunkLanes)
        Move::contiguous(registers + i, window.base + start + i * kBytes);
    } else if (kAccess == Access::kRead && none(relative)) {
      if (start < window.first || start > window.last) return false;
      Move::template broadcast<kGroupLanes>(registers, window.base + start);
    } else {
      if (!none(relative + (start - window.first) > window.last - window.first)) return false;
      for (u32 i = 0; i < kGroupLanes; i += kChunkLanes)
        Move::scattered(registers + i, [&](u32 lane) { return window.base + u32(offsets[i + lane] + window.bias); });
    }
    return true;
  }

  [[gnu::always_inline]] static u64 move_in(Wave& wave, const Step* step, const Window window) {
    const u64 exec = wave.exec();
    const u32* const offsets = wave.row(step->src[0]);
    u32* const registers = wave.row(step->dst);
    u64 undone = 0;
#pragma nounroll
    for (u32 group = 0; group < wave.lanes; group += kGroupLanes) {
      const u64 active = u16(exec >> group);
      if (active == 0xffff && move_full_group(registers + group, offsets + group, window)) [[likely]]
        continue;
      for (const u32 lane : LanesOf(active << group)) {
        const u32 offset = offsets[lane] + window.bias;
        if (offset >= window.first && offset <= window.last) {
          Move::lane(registers + lane, window.base + offset);
        } else {
          undone |= u64{1} << lane;
        }
      }
    }
    return undone;
  }

  // The allocation that `offset` is in, if it is in one.
  [[gnu::always_inline]] static std::optional<Window> global_window(Wave& wave, const Step* step, u64 base,
                                                                    u32 offset) {
    const Extent* extent = wave.extents->find(step, base + offset, kBytes, kAccess);
    if (extent == nullptr) [[unlikely]]
      return std::nullopt;
    return Window{host_pointer(base + offset) - offset, 0, u32(std::max<i64>(i64(extent->begin - base), 0)),
                  u32(std::min<u64>(extent->end - kBytes - base, ~0u))};
  }

  [[gnu::always_inline]] static std::optional<Window> lds_window(const Wave& wave, const Step* step) {
    const u32 limit = lds_limit(wave, step);
    if (limit < kBytes) return std::nullopt;
    return Window{wave.lds, u32(step->control), 0, limit - kBytes};
  }

  [[gnu::always_inline]] static u64 move_global(Wave& wave, const Step* step, u32 first_lane, u64 base, u32 bias,
                                                u32 last) {
    const std::optional<Window> window = global_window(wave, step, base, wave.row(step->src[0])[first_lane] + bias);
    if (!window || window->first > last) [[unlikely]]
      return wave.exec();
    return move_in(wave, step, {window->base, bias, window->first, std::min(window->last, last)});
  }

  template <typename MoveGroup>
  [[gnu::always_inline]] static void each_group(u32 lanes, u32* registers, u8* base, Quad starts,
                                                MoveGroup move_group) {
#pragma unroll
    for (u32 group = 0; group < kGroups; ++group) {
      if (group == kGroups / 2 && lanes != kMaxLanes) break;
      move_group(registers + group * kGroupLanes, base + starts[group]);
    }
  }

  // Later waves are likely to go on where these groups end. So many steps lie between one wave's access and the next
  // that the host's own prefetching falls behind.
  [[gnu::always_inline]] static void prefetch_after(u8* base, Quad starts) {
    constexpr u32 kGroupBytes = kGroupLanes * kBytes, kLineBytes = 64;
    const u32 ahead = starts[1] - starts[0] == kGroupBytes ? 4 * kGroups * kGroupBytes : 2 * kGroupBytes;
#pragma unroll
    for (u32 group = 0; group < kGroups; ++group)
      for (u32 at = 0; at < kGroupBytes; at += kLineBytes) __builtin_prefetch(base + starts[group] + ahead + at);
  }

  // Neighbouring lanes are `kStride` bytes apart. If that is less than they read, each piece is contiguous by itself.
  template <u32 kStride>
  [[gnu::always_inline]] static void move_contiguous(u32* registers, u8* first) {
#pragma unroll
    for (u32 at = 0; at < kBytes; at += kStride)
#pragma unroll
      for (u32 i = 0; i < kGroupLanes; i += kChunkLanes)
        Mover<kStride, kAccess>::contiguous(registers + at / 4 * kMaxLanes + i, first + at + i * kStride);
  }

  // Another thread could write a lane's 16 bytes between the reads of their pieces, unless they are in LDS.
  template <bool kMayCut>
  [[gnu::noinline]] static void move_strided(u32 lanes, u32* registers, u8* base, Quad starts, Quad strides) {
    constexpr u32 kPiece = kBytes == 16 ? 8 : 4;
    if constexpr (kAccess == Access::kRead && kBytes > kPiece && kMayCut)
      if (none(strides ^ kPiece)) return each_group(lanes, registers, base, starts, move_contiguous<kPiece>);
    for (u32 lane = 0; lane < lanes; lane += kChunkLanes) {
      const ptrdiff_t stride = i32(strides[lane / kGroupLanes]);
      u8* const first = base + starts[lane / kGroupLanes] + lane % kGroupLanes * stride;
      Move::scattered(registers + lane, [&](u32 i) { return first + i * stride; });
    }
  }

  // Returns false, having done nothing, unless all lanes fit.
  template <Space kSpace>
  [[gnu::always_inline]] static bool move_by_ramp(Wave& wave, const Step* step) {
    constexpr bool kWideAddress = kSpace == Space::kGlobal || kSpace == Space::kFlat;
    const u32 low = step->src[0] / kRowBytes;
    if (!wave.all_active() || wave.held[low] == Held::kAsRow || (kWideAddress && wave.held[low + 1] == Held::kAsRow))
      return false;

    // The apertures are not in the memory map, so flat addresses in them find no window.
    u64 base = kSpace == Space::kGlobalBased ? wave.scalar_source<u64>(step, 0) : 0;
    if constexpr (kWideAddress) {
      const Ramp& high = wave.ramps[low + 1];
      if (!none((lines_of(high).first ^ high.first[0]) | lines_of(high).stride)) return false;
      if (kSpace == Space::kFlat && high.first[0] >= kSharedAperture) return false;
      base = u64{high.first[0]} << 32;
    }
    const Ramp& offsets = wave.ramps[low];
    const std::optional<Window> window = kSpace == Space::kLds
                                             ? lds_window(wave, step)
                                             : global_window(wave, step, base + step->control, offsets.first[0]);
    if (!window) return false;

    const Lines lines{lines_of(offsets).first + window->bias, lines_of(offsets).stride};
    const auto all_fit = [&](Quad last) {
      const Quad lowest = __builtin_elementwise_min(lines.first, last),
                 highest = __builtin_elementwise_max(lines.first, last);
      // A short stride cannot go all the way round, so the top bit shows whether it wraps.
      return none((lowest < window->first) | (highest > window->last) | (GroupFlags(lines.first ^ last) < 0));
    };

    u32* const registers = wave.row(step->dst);
    if (none(lines.stride ^ kBytes)) {
      if (!all_fit(lines.first + (kGroupLanes - 1) * kBytes)) return false;
      if (kSpace != Space::kLds) prefetch_after(window->base, lines.first);
      each_group(wave.lanes, registers, window->base, lines.first, move_contiguous<kBytes>);
    } else if (kAccess == Access::kRead && none(lines.stride)) {
      if (!all_fit(lines.first)) return false;
      each_group(wave.lanes, registers, window->base, lines.first,
                 Move::template broadcast<kGroupLanes, kSpace != Space::kLds>);
    } else {
      constexpr u32 kLongStride = 1 << 27;
      if (!none(lines.stride + kLongStride >= 2 * kLongStride) || !all_fit(lines.last())) return false;
      move_strided<kBytes != 16 || kSpace == Space::kLds>(wave.lanes, registers, window->base, lines.first,
                                                          lines.stride);
    }
    return true;
  }

  template <Space kSpace>
  WAVETANK_HANDLER static void run_on_ramp(Wave& wave, const Step* step) {
    if (move_by_ramp<kSpace>(wave, step)) [[likely]]
      WAVETANK_NEXT(wave, step);
    settle_row(wave, step->src[0] / kRowBytes);
    settle_row(wave, step->src[1] / kRowBytes);
    WAVETANK_CONTINUE_IN(handler_for(kSpace), wave, step);
  }

  // Returns false, having done nothing, unless all lanes use the same offset.
  [[gnu::always_inline]] static bool move_private_rows(Wave& wave, const Step* step, u32 first_lane, u8* frame,
                                                       u32 offset) {
    if (kBytes < 4 ||
        (step->src[0] != kZeroRow && !is_uniform(wave, wave.row(step->src[0]), wave.row(step->src[0])[first_lane])))
      return false;
    for (u32 i = 0; i < kBytes / 4; ++i) {
      void* const memory = frame + (u64{offset} + i * 4) * wave.lanes;
      void* const registers = wave.row(step->dst + i * kRowBytes);
      const auto [to, from] = kAccess == Access::kRead ? std::pair(registers, memory) : std::pair(memory, registers);
      if (wave.exec() == ~u64{0}) {
        __builtin_memcpy(to, from, kRowBytes);
      } else {
        merge_row(wave, to, from);
      }
    }
    return true;
  }

  [[gnu::noinline]] static u64 move_private(Wave& wave, const Step* step, u32 first_lane, u64 base, u32 bias) {
    constexpr u32 kPieceBytes = std::min(kBytes, 4u), kPieces = kBytes / kPieceBytes;
    const u64 below = base - reinterpret_cast<u64>(wave.scratch);
    if (below > wave.scratch_bytes) return wave.exec();
    const u64 room = wave.scratch_bytes - below, row_bytes = wave.lanes * 4;
    const auto fits = [&](u32 offset) {
      return offset % kPieceBytes == 0 && (offset / 4 + kPieces) * row_bytes <= room;
    };

    const u32* const offsets = wave.row(step->src[0]);
    u8* const frame = host_pointer(base);
    const u32 first_offset = offsets[first_lane] + bias;
    if (fits(first_offset) && move_private_rows(wave, step, first_lane, frame, first_offset)) return 0;

    u32* const registers = wave.row(step->dst);
    u64 undone = 0;
    for (const u32 lane : LanesOf(wave.exec())) {
      const u32 offset = offsets[lane] + bias;
      if (!fits(offset)) [[unlikely]] {
        undone |= u64{1} << lane;
        continue;
      }
      for (u32 i = 0; i < kPieces; ++i)
        Mover<kPieceBytes, kAccess>::lane(registers + i * kMaxLanes + lane,
                                          frame + (offset / 4 + i) * row_bytes + lane * 4 + offset % 4);
    }
    return undone;
  }

  // The high half of the address, if all lanes agree on it.
  [[gnu::always_inline]] static std::optional<u32> common_high_half(Wave& wave, const Step* step, u32 first_lane) {
    const u32* const high = wave.row(step->src[1]);
    return is_uniform(wave, high, high[first_lane]) ? std::optional(high[first_lane]) : std::nullopt;
  }

  [[gnu::always_inline]] static u64 try_global(Wave& wave, const Step* step, u32 first_lane) {
    const std::optional<u32> high = common_high_half(wave, step, first_lane);
    if (!high) [[unlikely]]
      return wave.exec();
    return move_global(wave, step, first_lane, (u64{*high} << 32) + step->control, 0, ~0u);
  }

  [[gnu::always_inline]] static u64 try_global_based(Wave& wave, const Step* step, u32 first_lane) {
    return move_global(wave, step, first_lane, wave.scalar_source<u64>(step, 0) + step->control, 0, ~0u);
  }

  [[gnu::always_inline]] static u64 try_lds(Wave& wave, const Step* step, u32 /*first_lane*/) {
    const std::optional<Window> window = lds_window(wave, step);
    return window ? move_in(wave, step, *window) : wave.exec();
  }

  static u64 try_scratch(Wave& wave, const Step* step, u32 first_lane) {
    const u32 bias = step->control + wave.scalar_source<u32>(step, 1);
    return move_private(wave, step, first_lane, scratch_base(wave, step), bias);
  }

  static u64 try_buffer(Wave& wave, const Step* step, u32 first_lane) {
    const BufferResource resource(wave, step);
    if (resource.has_layout_of_scratch(wave.lanes))
      return move_private(wave, step, first_lane, resource.start(), step->control);
    const u32 bias = resource.offsets_wrap() ? step->control : 0, skipped = step->control - bias;
    const u64 limit = resource.is_linear() ? resource.limit(0) : 0;
    if (limit < u64{skipped} + kBytes) return wave.exec();
    return move_global(wave, step, first_lane, resource.start() + skipped, bias,
                       std::min<u64>(limit - skipped - kBytes, ~0u));
  }

  static u64 try_nothing(Wave& wave, const Step* /*step*/, u32 /*first_lane*/) { return wave.exec(); }

  static constexpr Handler global = run<try_global>, global_based = run<try_global_based>, lds = run<try_lds>,
                           scratch = run<try_scratch>, buffer = run<try_buffer>;

  WAVETANK_HANDLER static void flat(Wave& wave, const Step* step) {
    const u32 lane = wave.first_active_lane(), high = wave.row(step->src[1])[lane];
    Handler handler = SharedScratch::holds(step, high) ? run<try_nothing> : global;
    if (high == kSharedAperture || high == kPrivateAperture)
      handler = !common_high_half(wave, step, lane) ? run<try_nothing> : high == kSharedAperture ? lds : scratch;
    WAVETANK_CONTINUE_IN(handler, wave, step);
  }
};

}  // namespace

void add_transfers(HostHandlers& handlers) {
  for (size_t space = 0; space < size_t(Space::kCount); ++space) {
    [&]<size_t... kSize>(std::index_sequence<kSize...>) {
      handlers.loads[space] = {Transfer<kTransferSizes[kSize], Access::kRead>::handler_for(Space(space))...};
      handlers.stores[space] = {Transfer<kTransferSizes[kSize], Access::kWrite>::handler_for(Space(space))...};
      handlers.ramp_loads[space] = {Transfer<kTransferSizes[kSize], Access::kRead>::ramp_handler_for(Space(space))...};
      handlers.ramp_stores[space] = {
          Transfer<kTransferSizes[kSize], Access::kWrite>::ramp_handler_for(Space(space))...};
    }(std::make_index_sequence<kTransferSizes.size()>{});
  }
}

WAVETANK_END_HOST
