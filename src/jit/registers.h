#pragma once

#include "exec/lower/emitter.h"
#include "jit/merger.h"

namespace wavetank::jit {

constexpr size_t kRowsInWave = offsetof(Wave, rows);
constexpr i64 slot_in_wave(u32 slot) { return i64(offsetof(Wave, scalars)) + slot * 4; }

// The wave's slots and rows as nodes, at the point that translation has reached.
class Registers {
 public:
  // Scratch at fixed offsets is kept like further rows.
  static constexpr u32 kScratchRows = 256, kFirstScratchRow = kRowCount * kRowBytes;

  Registers(Graph& graph, Slopes& slopes, Merger& merger, u32 vector_registers);

  // A wide value takes two slots, or two rows.
  Id scalar(u32 slot, Ty type = Ty::kI32);
  void set_scalar(u32 slot, Id value);
  Id exec() { return scalar(kExec, graph_.mask_type()); }

  // Right in the active lanes only, which lets it skip the merges with what inactive lanes hold.
  Id row(u32 offset, Ty type = Ty::kI32);
  Id whole_row(u32 offset) const { return state[index_of(offset)]; }
  void set_row(u32 offset, Id value, bool keeps_inactive_lanes);
  Id source(const Source& source, Ty type);

  // A lane's bit of a mask. The second is right in the active lanes only.
  Id flag_of(Id mask);
  Id active_flag_of(Id mask);
  Id active_ballot(Id flag);

  // Between these nodes and the wave itself, for the interpreter.
  void write_back_scalar(u32 slot);
  void write_back_row(u32 offset, bool whole);
  void read_scalar(u32 slot);
  void read_row(u32 offset);

  // What lasts only for one instruction need not be merged.
  void forget_temporaries();

  State state;
  bool has_written_scalars = false;  // In the wave, of those that a new wave counts on.

 private:
  struct Masked {
    Id mask, value;
  };

  size_t index_of(u32 row_offset) const;
  Id active_part(Id value, Id exec) const;
  Id flag_from_ballots(Id mask, u32 depth);

  Graph& graph_;
  Slopes& slopes_;
  Merger& merger_;
  const u32 vector_registers_;
  std::unordered_map<Id, Masked> masked_;
  std::unordered_map<u64, Id> flags_;  // By block and mask.
  u32 open_searches_ = 0;
};

// A value for each lane, side by side from `offset` on. With no pointer, that is in the wave.
Id read_lanes(Graph& graph, Ty type, Id pointer, i64 offset);
void write_lanes(Graph& graph, Id pointer, i64 offset, Id value);

}  // namespace wavetank::jit
