// Turns a matrix instruction and its modifiers into a MatrixPlan. They all ignore EXEC and the rounding mode.
#include "base/bits.h"
#include "exec/lower/matrix_layout.h"
#include "exec/lower/rules.h"
#include "semantics/small_float.h"

namespace wavetank {
namespace {

using enum MatrixElement;
using enum MatrixFamily;
using enum MatrixOpcode::Trait;

bool has_f32_or_f64_factors(const MatrixOpcode& opcode) { return width_of(opcode.a) >= 32 && !opcode.has(kXf32); }

MatrixElement factor_type(const Emitter& out, const MatrixOpcode& opcode, size_t which) {
  const Instruction& instruction = out.instruction();
  const RareModifiers& rare = instruction.rare;
  const MatrixElement type = which == 0 ? opcode.a : opcode.b;
  if (opcode.has(kChoosesTypes)) {
    constexpr std::array kChoices = {kFp8, kBf8, kFp6, kBf6, kFp4};
    const u8 choice = (opcode.family == kMfma ? std::array{rare.cbsz, rare.blgp} : rare.matrix_format)[which];
    if (choice >= kChoices.size()) refuse("it with a reserved matrix format");
    return kChoices[choice];
  }
  if (out.traits().gfx() == Gfx::k942 && (type == kFp8 || type == kBf8)) return type == kFp8 ? kFp8Fnuz : kBf8Fnuz;
  // In an integer WMMA, neg_lo means signed.
  if (opcode.d == kI32 && opcode.family != kMfma && !instruction.src[which].neg) return type == kI8 ? kU8 : kU4;
  return type;
}

// With what the processor and the modifiers make of it.
MatrixOpcode as_encoded(const Emitter& out, const MatrixOpcode& listed) {
  MatrixOpcode opcode = listed;
  opcode.a = factor_type(out, listed, 0);
  opcode.b = factor_type(out, listed, 1);
  if (opcode.family == kWmma12 && out.traits().gfx() < Gfx::k12) opcode.family = kWmma11;
  return opcode;
}

void append(MatrixOperand& operand, MatrixPlace place, u8 quads = Strip::kAllQuads) {
  const u32 bit = place.slot * width_of(operand.element);
  const bool uniform = operand.row == kSpareRow;
  operand.strips.push_back(uniform ? Strip{} : Strip{u16(bit / 32 * kRowBytes + place.lane * 4), u8(bit % 32), quads});
}

class Planner {
 public:
  Planner(Emitter& out, const MatrixOpcode& listed)
      : out_(out),
        instruction_(out.instruction()),
        gfx_(out.traits().gfx()),
        opcode_(as_encoded(out, listed)),
        layout_(opcode_, out.traits().lanes, instruction_.dst.dwords) {}

  MatrixPlan plan() && {
    read_mfma_modifiers();
    place_factors();
    place_results();
    choose_sum();
    if (opcode_.has(kSparse)) place_positions();
    if (opcode_.products_per_scale() != 0) plan_.scales = {scales(0), scales(1)};
    if (opcode_.family != kMfma) apply_signs();
    return std::move(plan_);
  }

 private:
  MatrixOperand in_registers(const Operand& operand, MatrixElement element) const {
    return {.element = element, .row = out_.row_of(operand)};
  }

  // In the other MFMAs these fields choose types or positions.
  void read_mfma_modifiers() {
    if (opcode_.family != kMfma || opcode_.has(kChoosesTypes) || opcode_.has(kSparse)) return;
    const RareModifiers& rare = instruction_.rare;
    const bool is_f64 = opcode_.d == kF64;
    blocks_sharing_a_ = 1 << rare.cbsz;
    shared_block_ = rare.cbsz == 0 ? 0 : rare.abid;
    if (blocks_sharing_a_ > (is_f64 ? 1 : layout_.blocks()) || shared_block_ >= blocks_sharing_a_)
      refuse("it with a cbsz or abid that names blocks which it lacks");

    if (is_f64 && gfx_ >= Gfx::k942) {
      negated_ = rare.blgp;
      return;
    }
    const bool has_blgp = !is_f64 && (gfx_ < Gfx::k942 || layout_.blocks() > 1 || has_f32_or_f64_factors(opcode_));
    if (rare.blgp != 0 && !has_blgp) refuse("it with blgp, which it lacks on this processor");
    b_pattern_ = rare.blgp;
  }

  void place_factors() {
    // By blgp: which 16 lanes stand in for each 16 lanes of B.
    constexpr u8 kPatterns[8][4] = {{0, 1, 2, 3}, {0, 1, 0, 1}, {2, 3, 2, 3}, {1, 2, 3, 0},
                                    {0, 0, 0, 0}, {1, 1, 1, 1}, {2, 2, 2, 2}, {3, 3, 3, 3}};
    plan_.depth = opcode_.depth();
    plan_.a = in_registers(instruction_.src[0], opcode_.a);
    for (u32 panel = 0; panel < layout_.a_panels(); ++panel)
      for (u32 k = 0; k < plan_.depth; ++k) append(plan_.a, layout_.a(panel, k));

    plan_.b = in_registers(instruction_.src[1], opcode_.b);
    for (u32 panel = 0; panel < layout_.b_panels(); ++panel) {
      for (u32 k = 0; k < opcode_.shape.k; ++k) {
        const auto [lane, slot] = layout_.b(panel, k);
        append(plan_.b, {kPatterns[b_pattern_][lane / kStripLanes] * kStripLanes, slot});
      }
    }
    plan_.a.negated.fill((negated_ & 1) != 0);
    plan_.b.negated.fill((negated_ & 2) != 0);
    if (opcode_.has(kXf32)) plan_.a.cleared_bits = plan_.b.cleared_bits = low_bits(13);
  }

  MatrixOperand accumulator() {
    const MatrixElement element = opcode_.has(kFromF32) ? kF32 : opcode_.d;
    const Operand& operand = opcode_.has(kSparse) ? instruction_.dst : instruction_.src[2];
    if (operand.is_vector()) return in_registers(operand, element);
    if (!operand.is_constant() && operand.kind != Operand::Kind::kNull)
      refuse("it with a scalar register for the matrix C");
    // Each element gets the constant. bf16 takes the top half of an f32.
    const Type type = element == kF64 ? Type::kF64 : element == kF16 ? Type::kF16 : Type::kF32;
    const u32 shift = element == kBf16 && operand.kind == Operand::Kind::kFloat ? 16 : 0;
    return {.element = element, .row = kSpareRow, .constant = out_.source(operand, type).constant >> shift};
  }

  void place_results() {
    plan_.c = accumulator();
    plan_.c.negated.fill((negated_ & 4) != 0);
    plan_.d = in_registers(instruction_.dst, opcode_.d);
    const u32 half = opcode_.family == kWmma11 && instruction_.src[2].op_sel, m = opcode_.shape.m;

    const std::vector<ResultStrip> strips = layout_.results();
    plan_.tiles.resize(strips.size() / kTileRows);
    for (size_t i = 0; i < strips.size(); ++i) {
      const auto [place, own_row, b_panel, quads] = strips[i];
      append(plan_.c, {place.lane, place.slot + half});
      append(plan_.d, {place.lane, place.slot + half}, quads);
      const u32 row = (round_down(own_row / m, blocks_sharing_a_) + shared_block_) * m + own_row % m;
      MatrixTile& tile = plan_.tiles[i / kTileRows];
      tile.a_rows[i % kTileRows] = row / kStripLanes * plan_.depth * kStripLanes + row % kStripLanes;
      tile.b_panel = b_panel * opcode_.shape.k;
    }
  }

  // How many products hardware sums between two roundings or saturations. Nothing says for gfx950 and gfx1250.
  u32 products_in_step() const {
    const u32 width = width_of(opcode_.a);
    const bool integer = opcode_.d == kI32;
    switch (opcode_.family) {
      case kMfma:
        // Before gfx942 they are what a lane holds, and later what four registers do.
        return gfx_ < Gfx::k942 ? instruction_.src[0].dwords * 32 / width
                                : std::min(plan_.depth, 128 / std::max(width, 8u));
      case kWmma11:
        return (integer ? 16 : 32) / width;
      case kWmma12:
        return width == 16 ? 4 : plan_.depth / 2;
      case kWmma1250:
        break;
    }
    return plan_.depth;
  }

  MatrixSum sum() const {
    using enum MatrixSum;
    if (has_f32_or_f64_factors(opcode_)) return kFused;
    if (opcode_.d == kI32) return instruction_.clamp ? kSaturated : kWrapped;
    if (opcode_.products_per_scale() != 0) return kScaled;
    if (gfx_ < Gfx::k942) return kPairwise;
    if (opcode_.d == kF32 || opcode_.family == kWmma1250) return kRounded;
    return opcode_.d == kF16 ? kRoundedToF16 : kTruncatedToBf16;
  }

  void choose_sum() {
    plan_.sum = sum();
    plan_.step = plan_.sum == MatrixSum::kScaled    ? opcode_.products_per_scale()
                 : plan_.sum == MatrixSum::kWrapped ? plan_.depth
                                                    : products_in_step();
    plan_.flushes_by_mode = opcode_.family == kMfma && plan_.sum == MatrixSum::kFused;
    // gfx90a flushes even its f16 factors. gfx11 keeps those.
    const bool flushes_factors = gfx_ == Gfx::k90a && plan_.sum == MatrixSum::kPairwise;
    plan_.flushes = flushes_factors || opcode_.family == kWmma11;
    if (flushes_factors && opcode_.a == kF16)
      plan_.a.flushed_below = plan_.b.flushed_below = lane::power_of_two<f32>(1 - lane::kF16Format.bias);
  }

  // The register has room for several sets of positions. Bits of the choice beyond their number are ignored.
  void place_positions() {
    const RareModifiers& rare = instruction_.rare;
    const u32 count = layout_.positions_per_lane();
    const u32 sets = instruction_.src[2].dwords * 32 / width_of(kPosition) / count;
    const u32 set = opcode_.family != kMfma ? rare.index_key : rare.cbsz % 4 == 0 ? rare.abid : 0;
    if (opcode_.family == kWmma1250 && set != 0) refuse("it with an index_key, since it has only one set of indices");

    plan_.positions = in_registers(instruction_.src[2], kPosition);
    for (u32 panel = 0; panel < layout_.a_panels(); ++panel) {
      for (u32 k = 0; k < plan_.depth; ++k) {
        const auto [lane, slot] = layout_.position(panel, k);
        append(plan_.positions, {lane, slot + set % sets * count});
      }
    }
  }

  MatrixOperand scale_source(size_t which) {
    constexpr std::array kTypes = {kE8m0, kE5m3, kFp8};
    const Operand& operand = instruction_.scale[which];
    const u8 type = instruction_.rare.matrix_scale_format[which];
    if (type >= kTypes.size()) refuse("it with a reserved format for a scale");
    if (operand.is_vector()) return in_registers(operand, kTypes[type]);
    // The low byte of a scalar register serves for the whole matrix. The constant 0 leaves it unscaled.
    if (operand.kind == Operand::Kind::kScalar)
      return {.element = kTypes[type], .row = kSpareRow, .slot = out_.slot_of(operand)};
    if (operand.kind != Operand::Kind::kInteger || operand.value != 0) refuse("it with a constant scale other than 0");
    return {.element = kF32, .row = kSpareRow, .constant = bits_of(1.0f)};
  }

  // MFMA gives each lane one scale, in the byte that op_sel picks. WMMA gives 16 lanes all those of their row.
  MatrixOperand scales(size_t which) {
    const Operand& operand = instruction_.scale[which];
    const u32 panels = which == 0 ? layout_.a_panels() : layout_.b_panels();
    const u32 first_panel = instruction_.rare.matrix_scale[which], byte = operand.op_sel | operand.op_sel_hi << 1;
    if (first_panel != 0 && panels > 1) refuse("it with a choice of lanes for scales that fill the wave");

    MatrixOperand scales = scale_source(which);
    for (u32 panel = 0; panel < panels; ++panel)
      for (u32 step = 0; step < plan_.depth / plan_.step; ++step)
        append(scales, opcode_.family == kMfma ? MatrixPlace{(step * panels + panel) * kStripLanes, byte}
                                               : MatrixPlace{(first_panel + panel) * kStripLanes, step});
    return scales;
  }

  void apply_signs() {
    const auto& [a, b, c] = instruction_.src;
    if (opcode_.d == kI32) {
      if (a.neg_hi || b.neg_hi || c.neg || c.neg_hi) refuse("it with neg_hi, or with a negated C, on integers");
      return;
    }
    // neg_lo is for the even products and neg_hi for the odd ones, even where a sparse A picks elements of B that are
    // not. So B's signs go on A.
    const bool even = a.neg != b.neg;
    plan_.a.negated = {even, opcode_.a == kF32 ? even : a.neg_hi != b.neg_hi};
    // gfx12 has these bits for 8-bit floats too, and ignores them.
    if (opcode_.family == kWmma12 && width_of(opcode_.a) == 8) return;
    plan_.c.cleared_bits = c.neg_hi ? lane::FloatFormat<f32>::kSign : 0;
    plan_.c.negated.fill(c.neg);
  }

  Emitter& out_;
  const Instruction& instruction_;
  const Gfx gfx_;
  const MatrixOpcode opcode_;
  const MatrixLayout layout_;
  u32 blocks_sharing_a_ = 1, shared_block_ = 0, b_pattern_ = 0;
  u32 negated_ = 0;  // A bit each for A, B and C.
  MatrixPlan plan_;
};

std::string_view bound_of(const MatrixOpcode& opcode) {
  if (opcode.d == kI32 || (opcode.family == kMfma && has_f32_or_f64_factors(opcode))) return {};
  return "differs from the true sum of K products by at most K/2 ulp of |C| + sum |A*B|";
}

}  // namespace

void add_matrix_rules(Rules& rules) {
  for (const MatrixOpcode& opcode : matrix_opcodes()) {
    const auto lower = [opcode](Emitter& out) {
      const MatrixPlan* plan = out.keep(Planner(out, opcode).plan());
      out.emit(out.handlers().multiply_matrices).set_pointer(plan);
    };
    rules[opcode.operation] = approximately(lower, bound_of(opcode));
  }
}

}  // namespace wavetank
