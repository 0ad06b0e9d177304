// A load or store goes one of three ways, by what is known of its addresses:
//   - Each run of lanes is in a line. Compiled code checks the range and reads or writes the memory itself.
//   - The lines break at places that are only known as the wave runs. A helper gets each piece's first address.
//   - Nothing is known. The helper gets all addresses.
// The first falls back on the second.
#include "jit/memory_steps.h"

#include <algorithm>
#include <utility>

#include "exec/lane_access.h"
#include "exec/prepared_kernel.h"

namespace wavetank::jit {
namespace {

constexpr i64 kSteepestDirect = 64, kWidestWindow = 8192;

u32 span_of(u32 slope, u32 run, u32 bytes) { return slope == 0 ? bytes : slope * run + round_down(bytes - 1, slope); }

// Whether each value that a lane loads lies within the bytes before the next lane's address.
bool can_read_directly(const Slope& slope, const Transfer& transfer) {
  const u32 bytes = transfer.step.bytes;
  if (slope.breaks != kNoNode || slope.step < 0 || slope.step > kSteepestDirect) return false;
  if (slope.step == 0) return slope.guard == kNoNode;
  return transfer.needs_copy ? slope.step == bytes : slope.step >= bytes || slope.step == 4 || slope.step == 8;
}

}  // namespace

MemorySteps::MemorySteps(const Kernel& kernel, CompiledKernel& compiled, Graph& graph, Slopes& slopes, Merger& merger,
                         Registers& registers, bool scratch_in_rows)
    : scratch_address(graph),
      kernel_(kernel),
      compiled_(compiled),
      graph_(graph),
      slopes_(slopes),
      merger_(merger),
      registers_(registers),
      scratch_in_rows_(scratch_in_rows) {}

void MemorySteps::note_start() {
  const FirstScalars& places = kernel_.first_scalars;
  const auto pointer_at = [&](u8 slot) { return slot == kDiscardSlot ? kNoNode : registers_.scalar(slot, Ty::kI64); };
  const auto dwords_at = [&](u32 slot, u32 count) {
    return slot == kDiscardSlot ? std::vector<Id>()
                                : std::vector(&registers_.state[slot], &registers_.state[slot + count]);
  };
  bases_ = {pointer_at(places.kernarg), pointer_at(places.packet),
            graph_.pinned(Op::kRead, Ty::kI64, Level::kUniform, {{graph_.field(Ty::kI64, offsetof(Wave, compiled))}},
                          offsetof(Helpers, entry_pc))};
  const CodeTraits& traits = kernel_.program.traits();
  scratch_resource_ = dwords_at(places.scratch_resource, 4);
  if (traits.gfx() != Gfx::k8)
    flat_scratch_ = dwords_at(traits.processor->has_architected_flat_scratch() ? kFlatScratch : places.flat_scratch, 2);
  for (const std::vector<Id>& dwords : {scratch_resource_, flat_scratch_})
    if (!dwords.empty())
      for (const Id part : {dwords[0], dwords[1], merger_.join(dwords[0], dwords[1])}) scratch_address.add_source(part);
}

void MemorySteps::follow_scratch_address() {
  graph_.scratch_is_addressed = compiled_.scratch_bytes != 0 && scratch_address.escapes();
  scratch_is_exposed_ |= graph_.scratch_is_addressed;
}

std::optional<u32> MemorySteps::fixed_scratch_row(const Step& step, const Meaning& meaning) {
  const bool is_buffer = step.space == Space::kBuffer;
  const std::vector<Id>& first_values = is_buffer ? scratch_resource_ : flat_scratch_;
  const std::optional<u64> own = graph_.value_of(registers_.row(step.src[0]));
  const std::optional<u64> common = graph_.value_of(registers_.source(meaning.sources[1], Ty::kI32));
  if (!own || !common || step.bytes < 4 || (step.modifiers & low_bits(kGfxShift)) != 0 || first_values.empty() ||
      !std::equal(first_values.begin(), first_values.end(),
                  &registers_.state[is_buffer ? step.scalar[0] : kFlatScratch]))
    return std::nullopt;
  // A buffer's scalar offset counts the bytes of all lanes.
  if (is_buffer && *common % (graph_.lanes * 4) != 0) return std::nullopt;
  const u64 offset = is_buffer ? u32(*own + step.control) + *common / graph_.lanes : u32(*own + step.control + *common);
  return offset % 4 == 0 && offset < 1 << 20 ? std::optional<u32>(offset / 4) : std::nullopt;
}

i64 MemorySteps::use_scratch_row(u32 row) {
  const i64 offset = row * graph_.lanes * 4;
  compiled_.scratch_bytes = std::max<u64>(compiled_.scratch_bytes, offset + graph_.lanes * 4);
  return offset;
}

void MemorySteps::transfer_scratch(const Step& step, Access access, u32 first_row, bool keeps_inactive_lanes) {
  const Id scratch = graph_.field(Ty::kI64, offsetof(Wave, scratch));
  for (u32 i = 0; i < step.bytes / 4u; ++i) {
    const u32 row = first_row + i, data = step.dst + i * kRowBytes,
              kept = Registers::kFirstScratchRow + row * kRowBytes;
    const i64 offset = use_scratch_row(row);
    if (scratch_in_rows_ && row < Registers::kScratchRows) {
      const bool reads = access == Access::kRead;
      registers_.set_row(reads ? data : kept, registers_.row(reads ? kept : data), keeps_inactive_lanes || !reads);
    } else if (const Id held = read_lanes(graph_, Ty::kI32, scratch, offset); access == Access::kRead) {
      registers_.set_row(data, held, keeps_inactive_lanes);
    } else {
      const Id is_active = registers_.flag_of(registers_.exec());
      write_lanes(graph_, scratch, offset, graph_.select(is_active, registers_.row(data), held));
    }
  }
}

// A row can seem to hold something only because an earlier attempt saw a loop write it. It counts as used all the same.
void MemorySteps::write_back_scratch() {
  for (u32 row = 0; scratch_in_rows_ && row < Registers::kScratchRows; ++row) {
    const Id value = registers_.whole_row(Registers::kFirstScratchRow + row * kRowBytes);
    if (value != kUndefined)
      write_lanes(graph_, graph_.field(Ty::kI64, offsetof(Wave, scratch)), use_scratch_row(row), value);
  }
}

bool MemorySteps::transfer(const Step& step, const Meaning& meaning, bool is_coherent, bool keeps_inactive_lanes) {
  const Access access = meaning.kind == Meaning::kLoad ? Access::kRead : Access::kWrite;
  if (step.space == Space::kScratch || step.space == Space::kBuffer) {
    const std::optional<u32> row = fixed_scratch_row(step, meaning);
    row ? transfer_scratch(step, access, *row, keeps_inactive_lanes) : expose_scratch();
    return row.has_value();
  }
  if (step.space == Space::kFlat) expose_scratch();
  constexpr u64 kMostLds = 1 << 16;
  if ((step.modifiers & kLdsLimitedByM0) != 0 && graph_.value_of(registers_.scalar(kM0)) < kMostLds) return false;

  Id address = registers_.row(step.src[0]);
  if (step.space == Space::kGlobalBased) {
    address = graph_.resized(address, Ty::kI64);
    address = graph_.binary(Op::kAdd, address, registers_.source(meaning.sources[0], Ty::kI64));
  } else if (step.space != Space::kLds) {
    address = merger_.join(address, registers_.row(step.src[1]));
  }
  address = graph_.with(Op::kAdd, address, i64{step.control});

  if (access == Access::kWrite) {
    store(step, address);
    if (step.space == Space::kLds || step.space == Space::kFlat) close_windows();
    return true;
  }
  for (u32 row = step.dst; const Id dword : read_dwords(load(step, address, is_coherent), step.bytes)) {
    registers_.set_row(row, dword, keeps_inactive_lanes);
    row += kRowBytes;
  }
  return true;
}

Transfer MemorySteps::describe(const Step& step, Access access) const {
  Transfer transfer{.step = step, .access = access, .element_bytes = step.bytes, .lane_step = step.bytes};
  transfer.run_step = slopes_.run * step.bytes;
  transfer.image_bytes = access == Access::kRead ? graph_.lanes * step.bytes : 0;

  Step& own = transfer.step;
  if (own.space == Space::kGlobalBased) own.space = Space::kGlobal;
  const HostHandlers& handlers = *kernel_.program.traits().handlers;
  const size_t size = std::ranges::find(kTransferSizes, step.bytes) - kTransferSizes.begin();
  own.run = (access == Access::kRead ? handlers.loads : handlers.stores)[size_t(own.space)].at(size);
  own.src = {kFirstTemporaryRow, kFirstTemporaryRow + kRowBytes};
  own.dst = kFirstTemporaryRow + 2 * kRowBytes;
  return transfer;
}

std::vector<Id> MemorySteps::run_addresses(Id address) {
  std::vector<Id> addresses;
  for (u32 lane = 0; lane < graph_.lanes; lane += slopes_.run) addresses.push_back(slopes_.in_lane(address, lane));
  return addresses;
}

Id MemorySteps::guard_of_runs(const Slope& slope) {
  Id all = graph_.constant(Ty::kFlag, 1);
  if (slope.guard != kNoNode)
    for (const Id holds : run_addresses(slope.guard)) all = graph_.binary(Op::kAnd, all, holds);
  return all;
}

// The range in global memory is checked later, against a RangeSlot.
void MemorySteps::open_direct_way(const Transfer& transfer, Id guard, const std::vector<Id>& addresses,
                                  std::vector<Id>& operands) {
  for (Id first : addresses) {
    if (transfer.in_lds()) {
      first = graph_.resized(first, Ty::kI64);
      const Id bytes = graph_.resized(graph_.field(Ty::kI32, offsetof(Wave, lds_bytes)), Ty::kI64);
      const Id fits = graph_.binary(Op::kUlt, graph_.with(Op::kAdd, first, transfer.span - 1), bytes);
      guard = graph_.binary(Op::kAnd, guard, fits);
      first = graph_.binary(Op::kAdd, first, graph_.field(Ty::kI64, offsetof(Wave, lds)));
    }
    operands.push_back(first);
  }
  operands[kGuard] = guard;
}

std::vector<Id> MemorySteps::operands_for(Id address, const std::optional<Slope>& slope, bool is_direct) {
  Graph::Parts common = graph_.parts_of(address);
  const Id varying = std::exchange(common.varying, kNoNode);
  std::vector<Id> operands(kFirstRunAddress);
  operands[kActiveLanes] = graph_.resized(registers_.exec(), Ty::kI64);
  operands[kCommonOffset] = graph_.resized(graph_.sum_of(graph_[address].type, common), Ty::kI64);
  if (varying == kNoNode) return operands;
  if (!slope) {
    operands[kAddresses] = graph_.stored(graph_.resized(varying, Ty::kI64));
    return operands;
  }

  const Id lane = graph_.piece_lane;
  const Id first = graph_.resized(slopes_.at(varying, lane), Ty::kI64);
  const Id holds = slope->guard != kNoNode ? slopes_.at(slope->guard, lane) : graph_.constant(Ty::kFlag, 1);
  const Id breaks = slope->breaks != kNoNode ? graph_.resized(slope->breaks, Ty::kI64) : graph_.constant(Ty::kI64, 0);
  const Id pieces = graph_.plain(Op::kPieces, Ty::kNone,
                                 {first, holds, graph_.with(Op::kOr, breaks, slopes_.run_starts())}, is_direct);
  // Beside a direct way the table is seldom needed, so it is made only then.
  if (is_direct) graph_.edit(pieces).level = Level::kPiece;
  operands[kAddresses] = pieces;
  return operands;
}

Id MemorySteps::add_transfer(Op op, const Transfer& transfer, const std::vector<Id>& operands) {
  Transfer& kept = compiled_.transfers.emplace_back(transfer);
  if (operands[kGuard] == kNoNode && operands[kAddresses] != kNoNode) choose_quick_helper(kept, graph_.lanes);
  if (kept.span != 0 && !kept.in_lds()) kept.slot = compiled_.slot_count++;
  return graph_.pinned(op, Ty::kNone, Level::kUniform, operands, i64(compiled_.transfers.size() - 1));
}

// Loads at constant distances from each other share one range check.
MemorySteps::Image MemorySteps::window_image(Id address, i32 slope, u32 bytes) {
  std::vector<std::pair<Id, i64>> places;
  for (const Id first : run_addresses(address)) {
    const Graph::Parts parts = graph_.parts_of(first);
    const Id base = graph_.sum_of(Ty::kI32, {.uniform = parts.uniform});
    const Window wanted{i32(parts.constant), i32(parts.constant) + i64{span_of(slope, slopes_.run, bytes)}};
    Id& window = open_windows_[base];
    Window both = window != kNoNode ? windows[graph_[window].immediate] : wanted;
    both = {std::min(both.begin, wanted.begin), std::max(both.end, wanted.end)};
    if (window == kNoNode || both.end - both.begin > kWidestWindow) {
      window = graph_.pinned(Op::kWindow, Ty::kI64, Level::kUniform, {{base}}, i64(windows.size()));
      both = windows.emplace_back(wanted);
    }
    windows[graph_[window].immediate] = both;
    places.emplace_back(window, wanted.begin);
  }

  const i64 run_step = places.size() > 1 ? places[1].second - places[0].second : 0;
  bool is_even = run_step >= 0;
  for (size_t i = 0; i < places.size(); ++i)
    is_even &= places[i] == std::pair(places[0].first, places[0].second + i64(i) * run_step);
  if (is_even) return {{places[0].first}, places[0].second, slope, i32(run_step), slope == 0 && run_step == 0};
  Image image{.offset = places[0].second, .lane_step = slope};
  for (const auto& [window, offset] : places)
    image.pointers.push_back(graph_.with(Op::kAdd, window, offset - image.offset));
  return image;
}

MemorySteps::Image MemorySteps::load(const Step& step, Id address, bool is_coherent) {
  const std::optional<Slope> slope = slopes_.of(address);
  Transfer transfer = describe(step, Access::kRead);
  const auto result = [&](Id of, size_t number) {
    return graph_.pinned(Op::kResult, Ty::kI64, Level::kUniform, {{of}}, i64(number));
  };
  transfer.needs_copy = is_coherent && step.bytes == 16 && !transfer.in_lds();
  // In scratch, one flat address is another place for each lane.
  const bool is_direct =
      slope && can_read_directly(*slope, transfer) && (step.space != Space::kFlat || slope->step != 0);
  if (is_direct && transfer.in_lds() && slope->guard == kNoNode)
    return window_image(address, i32(slope->step), step.bytes);
  if (slope) transfer.slope = slope->step;
  std::vector<Id> operands = operands_for(address, slope, is_direct);
  if (!is_direct) return {{result(add_transfer(Op::kLoad, transfer, operands), 0)}, 0, step.bytes, kContiguous};

  std::vector<Id> addresses = run_addresses(address);
  const bool runs_are_alike = std::ranges::count(addresses, addresses[0]) == std::ssize(addresses) && slope->step == 0;
  if (runs_are_alike) addresses.resize(1);
  transfer.lane_step = slope->step;
  transfer.element_bytes = slope->step == 0 ? step.bytes : std::min<u32>(slope->step, step.bytes);
  transfer.span = span_of(slope->step, slopes_.run, step.bytes);
  open_direct_way(transfer, guard_of_runs(*slope), addresses, operands);
  const u32 run_bytes = std::max<u32>(slope->step * slopes_.run, step.bytes);
  transfer.run_step = runs_are_alike ? 0 : run_bytes;
  transfer.element_step = run_bytes * addresses.size();
  transfer.image_bytes = transfer.element_step * divide_up(step.bytes, transfer.element_bytes);

  const Id load = add_transfer(Op::kLoad, transfer, operands);
  Image image{.lane_step = i32(slope->step),
              .is_uniform = runs_are_alike,
              .may_change = !transfer.in_lds() && !transfer.needs_copy};
  for (size_t i = 0; i < addresses.size(); ++i) image.pointers.push_back(result(load, i));
  if (transfer.element_bytes < step.bytes) image.element_step = result(load, addresses.size());
  return image;
}

Id MemorySteps::read(const Image& image, Ty type, u32 offset) {
  if (image.is_uniform) return graph_.pinned(Op::kRead, type, Level::kUniform, image.pointers, image.offset + offset);
  std::vector<Id> pointers = image.pointers;
  const u32 skip = image.lane_step != 0 ? offset % image.lane_step : 0;
  if (image.element_step != kNoNode) {
    const Id further = graph_.with(Op::kMul, image.element_step, offset / image.lane_step);
    for (Id& pointer : pointers) pointer = graph_.binary(Op::kAdd, pointer, further);
    offset = skip;
  }
  const Id value = graph_.pinned(Op::kReadLanes, type, Level::kVarying, pointers, image.offset + offset);
  graph_.edit(value).stride = image.lane_step;
  graph_.edit(value).run_step = image.run_step;
  graph_.edit(value).skip = skip;
  return value;
}

std::vector<Id> MemorySteps::read_dwords(const Image& image, u32 bytes) {
  if (bytes < 4) return {graph_.resized(read(image, integer_of(bytes), 0), Ty::kI32)};
  std::vector<Id> dwords;
  for (u32 at = 0; at < bytes; at += 8) {
    const bool has_pair = at + 8 <= bytes && image.lane_step % 8 == 0;
    const Id pair = has_pair ? read(image, Ty::kI64, at) : kNoNode;
    // Another thread may write a flag and its value at once, so these are read at once.
    if (has_pair && (image.lane_step != 0 || image.may_change)) {
      if (image.lane_step == 0) graph_.edit(pair).skip = kUntorn;
      std::ranges::copy(merger_.split(pair), std::back_inserter(dwords));
      continue;
    }
    for (u32 part = at; part < std::min(at + 8, bytes); part += 4) dwords.push_back(read(image, Ty::kI32, part));
    if (has_pair) merger_.note_pair(dwords[at / 4], dwords[at / 4 + 1], pair);
  }
  return dwords;
}

void MemorySteps::store(const Step& step, Id address) {
  const std::optional<Slope> slope = slopes_.of(address);
  const Ty type = step.bytes % 8 == 0 ? Ty::kI64 : Ty::kI32;
  std::array<Id, 3> values{};
  for (u32 at = 0; at < step.bytes; at += bytes_of(type))
    values.at(at / bytes_of(type)) = registers_.row(step.dst + at / 4 * kRowBytes, type);
  if (step.bytes < 4) values[0] = graph_.resized(values[0], integer_of(step.bytes));
  const bool is_single = graph_.is_uniform(address) && graph_.is_uniform(values[0]) && step.bytes <= 8;
  const bool is_direct = is_single || (slope && slope->breaks == kNoNode && slope->step == step.bytes);
  Transfer transfer = describe(step, Access::kWrite);
  if (slope) transfer.slope = slope->step;
  // No other thread sees LDS, so inactive lanes can store what is there already. Several runs might overlap.
  const Id exec = registers_.exec();
  const bool blends = is_direct && !is_single && transfer.in_lds() && slopes_.run == graph_.lanes && step.bytes <= 8 &&
                      graph_.value_of(exec) != low_bits(graph_.lanes);
  if (blends) {
    const Id held = read(window_image(address, step.bytes, step.bytes), graph_[values[0]].type, 0);
    values[0] = graph_.select(registers_.flag_of(exec), values[0], held);
  }
  std::vector<Id> operands = operands_for(address, slope, is_direct);
  operands[kStoredData] = is_single        ? values[0]
                          : step.bytes > 8 ? graph_.plain(Op::kPack, Ty::kNone, values)
                                           : graph_.stored(values[0]);
  if (is_direct) {
    transfer.span = is_single ? step.bytes : slopes_.run * step.bytes;
    const Id lanes_suit = blends      ? graph_.constant(Ty::kFlag, 1)
                          : is_single ? graph_.inverted(graph_.with(Op::kEq, exec, 0))
                                      : graph_.with(Op::kEq, exec, low_bits(graph_.lanes));
    open_direct_way(transfer, graph_.binary(Op::kAnd, guard_of_runs(*slope), lanes_suit),
                    is_single ? std::vector{address} : run_addresses(address), operands);
  }
  add_transfer(Op::kStore, transfer, operands);
}

void MemorySteps::scalar_load(const Step& step, const Meaning& meaning, bool is_coherent) {
  const u32 alignment = std::min<u32>(step.bytes, 4);
  const Id offset = graph_.with(Op::kMul, graph_.resized(registers_.scalar(step.scalar[1]), Ty::kI64), step.modifiers);
  const Id address = graph_.with(Op::kAdd, graph_.binary(Op::kAdd, registers_.scalar(step.scalar[0], Ty::kI64), offset),
                                 i64{step.control});
  const Graph::Parts parts = graph_.parts_of(address);
  const size_t base = std::ranges::find(bases_, parts.uniform) - bases_.begin();

  // Otherwise each dword is read by itself, which is quicker for arguments and tables of constants.
  const bool may_change =
      is_coherent || (step.bytes == 8 && parts.uniform != bases_[u8(CompiledKernel::Base::kArguments)]);
  Image image{.is_uniform = true, .may_change = may_change};
  if (parts.uniform != kNoNode && base < bases_.size() && i64(parts.constant) == i32(parts.constant)) {
    image.pointers = {parts.uniform};
    image.offset = i64(parts.constant) & -i64{alignment};
    compiled_.add_fixed_range({CompiledKernel::Base(base), image.offset, image.offset + step.bytes});
  } else {
    const Id aligned = graph_.with(Op::kAnd, address, -u64{alignment});
    std::vector<Id> operands = operands_for(aligned, Slope{}, true);
    operands[kGuard] = graph_.constant(Ty::kFlag, 1);
    operands.push_back(aligned);
    const Id load = add_transfer(Op::kLoad, {.step = step, .is_scalar = true, .span = step.bytes}, operands);
    image.pointers = {graph_.pinned(Op::kResult, Ty::kI64, Level::kUniform, {{load}})};
  }

  if (meaning.signature.result == Type::kI32)
    return registers_.set_scalar(step.dst, graph_.make(Op::kSext, Ty::kI32, read(image, integer_of(step.bytes), 0)));
  for (u32 slot = step.dst; const Id dword : read_dwords(image, step.bytes)) registers_.set_scalar(slot++, dword);
}

}  // namespace wavetank::jit
