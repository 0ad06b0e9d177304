// Buffer loads and stores that convert between an element format and registers.
#include <fmt/core.h>

#include <numeric>

#include "exec/buffer_resource.h"
#include "exec/host_mode.h"
#include "exec/lower/address.h"
#include "exec/lower/rules.h"
#include "exec/lower/weaving.h"
#include "semantics/buffer_format.h"

namespace wavetank {
namespace {

using namespace lane;

// Where a step keeps its components: a register each, half a register each, or one in the high half. gfx803 gives each
// half a register of its own.
enum class Packing : u8 { kWhole, kHalves, kHighHalf, kLowHalves };

// A step's mask_src is the instruction's own format, or this.
constexpr u8 kFormatOfResource = 0xff;

// The step's `bytes` is the number of components, and its mask_dst the Packing.
class Elements {
 public:
  Elements(Wave& wave, const Step* step)
      : wave_(wave), step_(step), gfx_(gfx_of(step)), packing_(Packing(step->mask_dst)) {
    const BufferResource resource(wave, step);
    const bool own_format = step->mask_src != kFormatOfResource;
    const u32 code = own_format ? step->mask_src : resource.format();
    const std::optional<ElementFormat> format =
        gfx_ < Gfx::k10 ? split_format(code) : unified_format(gfx_ < Gfx::k11 ? kGfx10Formats : kGfx11Formats, code);
    if (!format) throw_unsupported(step_, "its buffer format is a reserved one");
    widths_ = kComponentBits[format->data];
    format_ = format->number;
    bytes_ = std::reduce(widths_.begin(), widths_.end(), 0u) / 8;
    for (u32 i = 0; i < 4; ++i)
      selects_[i] = !own_format ? resource.component_select(i) : widths_[i] != 0 ? kFirstComponent + i : i == 3;
    switch_host_mode(wave.host_mode, kDefaultHostMode);
  }

  static u32 bytes_of(Wave& wave, const Step* step) { return Elements(wave, step).bytes_; }

  void load(u32 lane) const {
    unsigned __int128 element = 0;
    transfer_bytes(wave_, step_, lane, reinterpret_cast<u8*>(&element), bytes_, Access::kRead);
    // What the format lacks reads as 0, 0, 0, 1. An invalid format has nothing at all.
    const u32 one = bytes_ == 0 ? 0 : is_integer(format_) ? 1 : bits_of(1.0f);
    std::array<u32, 8> choices = {0, one, 0, 0, 0, 0, 0, one};
    for (u32 i = 0; i < 4 && widths_[i] != 0; element >>= widths_[i++])
      choices[kFirstComponent + i] = decode_component(format_, widths_[i], u32(u64(element) & low_bits(widths_[i])));

    for (u32 i = 0; i < step_->bytes; ++i) {
      const u32 value = choices[selects_[i]];
      if (packing_ == Packing::kWhole) {
        place(lane, i) = value;
      } else {
        const u32 half = is_integer(format_) ? u16(value) : bits_of(f16(from_bits<f32>(value)));
        const u32 others = packing_ == Packing::kLowHalves ? 0 : place(lane, i);
        place(lane, i) = bfi(0xffff << shift(i), half << shift(i), others);
      }
    }
  }

  void store(u32 lane) const {
    unsigned __int128 element = 0;
    const auto encode = gfx_ >= Gfx::k11 ? encode_component_from_gfx11 : encode_component;
    for (u32 i = 0, at = 0; i < 4 && widths_[i] != 0; at += widths_[i++]) {
      if (selects_[i] != kFirstComponent + i)
        throw_unsupported(step_, "its resource reorders the components that it stores");
      // From gfx11, a pair whose resource selects a third component is stored from the first and the last.
      const bool takes_last = gfx_ >= Gfx::k11 && i == 1 && widths_[2] == 0 && selects_[2] >= kFirstComponent;
      element |= static_cast<unsigned __int128>(encode(format_, widths_[i], to_store(lane, takes_last ? 3 : i))) << at;
    }
    transfer_bytes(wave_, step_, lane, reinterpret_cast<u8*>(&element), bytes_, Access::kWrite);
  }

 private:
  static constexpr u32 kFirstComponent = 4;  // Selects 0 and 1 are those numbers.

  u32& place(u32 lane, u32 component) const {
    return wave_.row(step_->dst)[(packing_ == Packing::kHalves ? component / 2 : component) * kMaxLanes + lane];
  }
  u32 shift(u32 component) const {
    return packing_ == Packing::kHighHalf || (packing_ == Packing::kHalves && component % 2 == 1) ? 16 : 0;
  }

  // What the instruction lacks is zero, or from gfx12 a copy of its first component.
  u32 to_store(u32 lane, u32 component) const {
    if (component >= step_->bytes) return gfx_ >= Gfx::k12 ? to_store(lane, 0) : 0;
    if (packing_ == Packing::kWhole) return place(lane, component);
    const u16 half = place(lane, component) >> shift(component);
    return !is_integer(format_) ? bits_of(f32(from_bits<f16>(half))) : is_signed(format_) ? i16(half) : half;
  }

  Wave& wave_;
  const Step* step_;
  Gfx gfx_;
  Packing packing_;
  NumberFormat format_;
  std::array<u8, 4> widths_, selects_;
  u32 bytes_;
};

template <Access kAccess>
WAVETANK_HANDLER void convert(Wave& wave, const Step* step) {
  const Elements elements(wave, step);
  for (const u32 lane : LanesOf(wave.exec())) kAccess == Access::kRead ? elements.load(lane) : elements.store(lane);
  WAVETANK_NEXT(wave, step);
}

void lower(Emitter& out, Access access, u32 components, Packing packing) {
  const Instruction& instruction = out.instruction();
  const bool loads = access == Access::kRead, to_lds = instruction.memory.lds;
  if (loads && instruction.memory.coherent) emit_poll(out);
  const Operand& registers = loads ? instruction.dst : instruction.src[0];
  if (packing == Packing::kHalves && out.traits().gfx() == Gfx::k8 && registers.dwords == components)
    packing = Packing::kLowHalves;
  const u32 data = to_lds ? out.temporary_rows(4) : out.row_of(registers);
  Address address = address_of(out);
  address.flags |= kBufferFormatted;
  announce_access(out, {.kind = loads ? AccessKind::kRead : AccessKind::kWrite,
                        .space = address.space,
                        .formatted_bytes = Elements::bytes_of});
  Step& step = emit_access(out, loads ? convert<Access::kRead> : convert<Access::kWrite>, address, data, components);
  step.mask_src = instruction.format == Format::kMtbuf ? instruction.memory.buffer_format : kFormatOfResource;
  step.mask_dst = u8(packing);
  const bool shares_registers = packing == Packing::kHalves || packing == Packing::kHighHalf;
  if (loads && shares_registers && components % 2 == 1 &&
      (clears_other_half(out.traits()) || out.traits().gfx() == Gfx::k8)) {
    const u32 last = data + components / 2 * kRowBytes;
    out.compute("v_and_b32", {Source::of(packing == Packing::kHighHalf ? 0xffff'0000 : 0xffff), Source::in_row(last)});
    out.redirect_result(last);
  }
  if (to_lds) emit_transfer(out, Access::kWrite, consecutive_lds_address(out), data, 4);
}

}  // namespace

void add_formatted_rules(Rules& rules) {
  const auto add = [&](std::string_view form, u32 components, Packing packing) {
    for (const std::string_view kind : {"buffer", "tbuffer"})
      for (const Access access : {Access::kRead, Access::kWrite})
        rules[fmt::format("{}_{}_format_{}{:.{}}", kind, access == Access::kRead ? "load" : "store", form, "xyzw",
                          components)] = [=](Emitter& out) { lower(out, access, components, packing); };
  };
  for (u32 components = 1; components <= 4; ++components) {
    add("", components, Packing::kWhole);
    add("d16_", components, Packing::kHalves);
  }
  add("d16_hi_", 1, Packing::kHighHalf);
}

}  // namespace wavetank
