// Loads that turn a matrix on its way into registers, so that a matrix instruction can read it.
//
// Each lane first loads a run of neighbouring elements, as in any load. Then they trade. With E elements in a run, a
// lane takes element `lane % E` from each of several lanes, and the instructions differ only in which lanes those are.
#include "base/bits.h"
#include "exec/lower/address.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

struct TransposingLoad {
  std::string_view operation;
  u32 element_bits, bytes;  // That each lane loads.
  u32 loading_lanes;        // In a wave of 64, gfx12 loads with 32 and gives each lane half as much.
  u32 (*source)(u32 lane, u32 nth);
};

// The runs of 16 lanes, laid end to end, are the rows of a matrix with 16 columns.
template <u32 kRun>
u32 rows_of_16(u32 lane, u32 nth) {
  return (lane & 48) + (nth * 16 + lane % 16) / kRun;
}

u32 squares_of_8(u32 lane, u32 nth) { return (lane & 24) + lane / 32 * 4 + nth; }

// Lanes take turns in supplying two sets of lanes, `kTurn` at a time. There are `kSet` lanes in a set.
template <u32 kSet, u32 kTurn>
u32 by_turns(u32 lane, u32 nth) {
  return round_down(lane, 2 * kSet) + (nth / kTurn * 2 + lane / kSet % 2) * kTurn + nth % kTurn;
}

constexpr TransposingLoad kLoads[] = {
    {"ds_read_b64_tr_b4", 4, 8, 64, rows_of_16<16>}, {"ds_read_b96_tr_b6", 6, 12, 64, rows_of_16<16>},
    {"ds_read_b64_tr_b8", 8, 8, 64, rows_of_16<8>},  {"ds_read_b64_tr_b16", 16, 8, 64, rows_of_16<4>},
    {"ds_load_tr4_b64", 4, 8, 32, by_turns<16, 8>},  {"global_load_tr4_b64", 4, 8, 32, by_turns<16, 8>},
    {"ds_load_tr6_b96", 6, 12, 32, by_turns<16, 4>}, {"global_load_tr6_b96", 6, 12, 32, by_turns<16, 4>},
    {"ds_load_tr8_b64", 8, 8, 32, by_turns<8, 4>},   {"global_load_tr_b64", 8, 8, 32, squares_of_8},
    {"ds_load_tr16_b128", 16, 16, 32, squares_of_8}, {"global_load_tr_b128", 16, 16, 32, squares_of_8},
};

// Where each element of the result comes from: those of the first lane's lowest bits first, and then the next lane's.
struct Transposition {
  struct Element {
    u16 dword;  // Counted from the start of the loaded rows.
    u8 shift;
  };

  std::vector<Element> elements;
  u32 per_lane;
};

// The whole wave takes part if any lane is active.
WAVETANK_HANDLER void activate_loading_lanes(Wave& wave, const Step* step) {
  const u64 exec = wave.exec();
  wave.set_scalar(kSavedExecSlot, exec);
  wave.set_scalar<u64>(kExec, exec == 0 ? 0 : step->constant[0]);
  WAVETANK_NEXT(wave, step);
}

template <u32 kBits>
WAVETANK_HANDLER void transpose(Wave& wave, const Step* step) {
  wave.set_scalar(kExec, wave.scalar<u64>(kSavedExecSlot));
  if (wave.exec() == 0) WAVETANK_NEXT(wave, step);

  const Transposition& transposition = *step->pointer<Transposition>();
  const Transposition::Element* element = transposition.elements.data();
  const u32* const loaded = wave.row(step->src[0]);
  for (u32 lane = 0; lane < wave.lanes; ++lane) {
    u32* to = wave.row(step->dst) + lane;
    u64 pending = 0;
    for (u32 nth = 0, pending_bits = 0; nth < transposition.per_lane; ++nth, ++element) {
      u64 bits = loaded[element->dword];
      if (32 % kBits != 0 && element->shift + kBits > 32) bits |= u64{loaded[element->dword + kMaxLanes]} << 32;
      pending |= bit_field(bits, element->shift, kBits) << pending_bits;
      pending_bits += kBits;
      if (pending_bits < 32) continue;
      *std::exchange(to, to + kMaxLanes) = pending;
      pending >>= 32;
      pending_bits -= 32;
    }
  }
  WAVETANK_NEXT(wave, step);
}

Transposition transposition_of(const TransposingLoad& load, u32 lanes, u32 result_dwords) {
  const u32 run = load.bytes * 8 / load.element_bits;
  Transposition transposition{.per_lane = result_dwords * 32 / load.element_bits};
  for (u32 lane = 0; lane < lanes; ++lane) {
    const u32 bit = lane % run * load.element_bits;
    for (u32 nth = 0; nth < transposition.per_lane; ++nth)
      transposition.elements.push_back({u16(bit / 32 * kMaxLanes + load.source(lane, nth)), u8(bit % 32)});
  }
  return transposition;
}

void lower_transposing(Emitter& out, const TransposingLoad& load) {
  const Instruction& instruction = out.instruction();
  const u32 loaded = out.temporary_rows(load.bytes / 4), dst = out.row_of(instruction.dst), bits = load.element_bits;
  out.emit(activate_loading_lanes, {Source::of(low_bits(load.loading_lanes))});
  if (instruction.memory.coherent) emit_poll(out);
  emit_transfer(out, Access::kRead, address_of(out), loaded, load.bytes);

  Step& step = out.emit(bits == 4 ? transpose<4> : bits == 6 ? transpose<6> : bits == 8 ? transpose<8> : transpose<16>);
  step.dst = dst;
  step.src[0] = loaded;
  step.set_pointer(out.keep(transposition_of(load, out.traits().lanes, instruction.dst.dwords)));
}

}  // namespace

void add_transposing_rules(Rules& rules) {
  for (const TransposingLoad& load : kLoads)
    rules[std::string(load.operation)] = [&load](Emitter& out) { lower_transposing(out, load); };
}

}  // namespace wavetank
