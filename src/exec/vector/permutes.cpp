// Steps in which each lane reads another lane's value.
#include "exec/vector/families.h"

WAVETANK_BEGIN_HOST
namespace {

// `sources(lane)` gives the lanes to read for the chunk that starts there. `to` must not be `from`.
template <typename Sources>
[[gnu::always_inline]] inline void permute_row(const Wave& wave, u32* to, const u32* from, Sources sources) {
  for (u32 lane = 0; lane < wave.lanes; lane += kChunkLanes) {
    const Chunk source = sources(lane), chunk_of_source = source & -kChunkLanes;
    const u32 first = chunk_of_source[0], last = chunk_of_source[kChunkLanes - 1];
    Chunk value;
    // Shifts, rotations and butterflies all draw each chunk from no more than two others.
    if (none((chunk_of_source != first) & (chunk_of_source != last))) [[likely]] {
      value = chunk_of_source == first ? __builtin_shufflevector(load<Chunk>(from + first), source)
                                       : __builtin_shufflevector(load<Chunk>(from + last), source);
    } else {
      for (u32 i = 0; i < kChunkLanes; ++i) value[i] = from[source[i]];
    }
    store(to + lane, value);
  }
}

[[gnu::always_inline]] inline void follow_route(const Wave& wave, u32* to, const u32* from, const LaneRoute& route) {
  permute_row(wave, to, from, [&](u32 lane) { return load<Chunk>(&route.source[lane]); });
}

void keep_only(u64 mask, u32* to, const u32* from) {
  for (u32 lane = 0; lane < kMaxLanes; lane += kChunkLanes)
    store(to + lane, load<Chunk>(from + lane) & Chunk(flags_of(mask >> lane, 0)));
}

template <bool kRouted>
WAVETANK_HANDLER void permute(Wave& wave, const Step* step) {
  const bool partial = wave.exec() != wave.all_lanes;
  u32* const to = wave.row(partial ? kSpareRow : step->dst);
  const u32* from = wave.row(step->src[1]);
  if (partial || from == to) {
    // An inactive lane gives zero.
    keep_only(wave.exec(), wave.row(kSpareRow + kRowBytes), from);
    from = wave.row(kSpareRow + kRowBytes);
  }
  if constexpr (kRouted) {
    follow_route(wave, to, from, *step->pointer<LaneRoute>());
  } else {
    const u32* addresses = wave.row(step->src[0]);
    const u32 offset = step->control, last_lane = wave.lanes - 1;
    permute_row(wave, to, from, [&](u32 lane) { return (load<Chunk>(addresses + lane) + offset) >> 2 & last_lane; });
  }
  if (partial) WAVETANK_CONTINUE_IN(merge_spare_rows<1>, wave, step);
  WAVETANK_NEXT(wave, step);
}

WAVETANK_HANDLER void begin_dpp(Wave& wave, const Step* step) {
  const LaneRoute& route = *step->pointer<LaneRoute>();
  const u64 exec = wave.exec();
  // An inactive lane is no better than one that does not exist.
  u64 has_source = route.has_source;
  if (exec != wave.all_lanes)
    for (const u32 lane : LanesOf(exec)) has_source &= ~((~exec >> route.source[lane] & 1) << lane);

  u32* const to = wave.row(step->dst);
  follow_route(wave, to, wave.row(step->src[1]), route);
  if (route.zero_if_none && (exec & ~has_source) != 0) keep_only(has_source, to, to);
  wave.set_scalar(kSavedExecSlot, exec);
  wave.set_scalar(kExec, exec & route.writable & (route.zero_if_none ? exec : has_source));
  WAVETANK_NEXT(wave, step);
}

}  // namespace

void add_permutes(HostHandlers& handlers) {
  handlers.permute = permute<false>;
  handlers.swizzle = permute<true>;
  handlers.begin_dpp = begin_dpp;
}

WAVETANK_END_HOST
