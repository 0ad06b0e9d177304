// Runs every matrix instruction of every instruction set against a product that the host computes.
#include "product.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "trial.h"

namespace wavetank::test {
namespace {

// What an instruction's text may have beyond its registers.
struct Options {
  u32 cbsz = 0, abid = 0, blgp = 0;
  u32 neg_lo = 0, neg_hi = 0;  // A bit for each source.
  u32 position_set = 0;
  bool high_half = false, clamp = false, constant_c = false, overwrites_factors = false, agprs = false;
  std::array<u32, 2> format{}, scale_choice{}, scale_format{};
  bool few_lanes = false;
};

enum class Values {
  kSimple,  // No sum needs rounding, so that any order gives the same bits.
  kRandom,
};

constexpr const char* kFormatTypes[] = {"fp8", "bf8", "fp6", "bf6", "f4"};

u32 position_sets(const Product& product) {
  return product.is_sparse ? std::max(16 / product.positions_in_lane(), 1u) : 0;
}

// The rounds go through each set of positions.
Options random_options(const Product& product, u32 round) {
  static u32 turn = 0;
  ++turn;
  const bool is_f64 = product.d.width == 64, is_integer = product.d.is_integer();
  const bool has_free_c = !product.is_sparse && product.gfx != Gfx::k908;  // gfx908's C and D are always AGPRs.
  Options options{.constant_c = has_free_c && random_below(4) == 0,
                  .overwrites_factors = has_free_c && random_below(4) == 0,
                  .few_lanes = random_below(2) == 0};
  options.agprs = product.is_mfma && !options.overwrites_factors && random_below(2) == 0;
  if (product.has("f8f6f4")) options.format = {random_below(5), random_below(5)};
  if (product.has("scale")) {
    options.scale_choice = {product.m > product.n ? 0 : random_below(product.is_mfma ? 4 : 2),
                            random_below(product.is_mfma ? 4 : 2)};
    if (!product.is_mfma) options.scale_format.fill(turn % 3);
    if (options.scale_format[0] != 0 && product.has("f8f6f4")) options.format = {4, 4};
  }
  if (product.is_sparse) {
    options.position_set = std::min(round, position_sets(product) - 1);
    options.cbsz = product.is_mfma && round == position_sets(product);
  }

  if (product.is_mfma && !product.is_sparse && !product.has("f8f6f4")) {
    if (!is_f64) options.cbsz = random_below(std::bit_width(product.blocks));
    options.abid = random_below(1 << options.cbsz);
    const bool has_blgp = product.gfx < Gfx::k942 || product.blocks > 1 || product.a.name == "f32";
    if (has_blgp && !is_f64) options.blgp = turn % 8;
    if (is_f64 && product.gfx >= Gfx::k942) options.neg_lo = random_below(8);
  } else if (!product.is_mfma) {
    const u32 with_neg = is_integer || product.a.width >= 16 ? 3 : 0;
    const u32 with_c = is_integer || product.is_sparse ? 0 : 4;
    options.neg_lo = random_below(8) & (with_neg | with_c);
    options.neg_hi = random_below(8) & ((product.a.width == 16 ? 3 : 0) | with_c);
    options.clamp = is_integer && turn % 2 == 0;
    options.high_half = product.is_gfx11() && product.d.width == 16 && turn % 2 == 0;
  }
  return options;
}

std::string bit_list(u32 bits) { return fmt::format("[{},{},{}]", bits & 1, bits >> 1 & 1, bits >> 2); }

// One run of an instruction: its text, its registers, and the terms of each element of D.
class Experiment {
 public:
  Experiment(Product product, const Options& options, Values values)
      : p_(std::move(product)), options_(options), values_(values), before_(random_registers()) {
    options_.agprs |= p_.gfx == Gfx::k908;
    for (const u32 which : {0, 1}) {
      NumberType& type = which == 0 ? p_.a : p_.b;
      if (p_.has("f8f6f4")) type = NumberType::named(kFormatTypes[options.format[which]]);
      if (type.is_integer() && !p_.is_mfma) type.is_signed = (options.neg_lo >> which & 1) != 0;
    }
    fill(kA, p_.a_registers(), p_.a, false);
    fill(kB, p_.b_registers(), p_.b, false);
    fill(c_first(), p_.result_registers(p_.c), p_.c, true);
    if (p_.is_sparse) fill_positions();
    if (p_.has("scale")) fill_scales();
  }

  Trial trial() const {
    return {text(), before_, [*this](const Registers& after) { return check(after); }, options_.agprs};
  }

 private:
  struct Term {
    f64 a, b;
  };

  u32 d_first() const { return options_.overwrites_factors ? kA : kD; }
  u32 c_first() const { return p_.is_sparse ? kD : kC; }
  u32 products_per_scale() const { return p_.has("scale16") ? 16 : 32; }

  u64 some_number(const NumberType& type, bool is_accumulator) const {
    const f64 sign = random_below(2) == 0 ? 1 : -1;
    if (type.is_integer()) {
      // Sums that start near either end will wrap or saturate on the way.
      const u32 distance = random_below(p_.a.width == 8 ? 40'000 : 300);
      return is_accumulator ? u32(0x8000'0000 + i32(sign * distance)) : random_below(1 << type.width);
    }
    if (values_ == Values::kSimple) {
      constexpr f64 kSizes[] = {0, 1, 2, 0.5, 1.5, 3};
      return type.encode(sign * kSizes[random_below(p_.d.width == 16 ? 3 : 6)]);
    }
    const f64 fraction = (random_below(1 << 30) + random_below(1 << 30) * 0x1p-30) * 0x1p-30;
    return type.encode(sign * std::ldexp(1 + fraction, 2 - int(random_below(7))));
  }

  void fill(u32 first, u32 count, const NumberType& type, bool is_accumulator) {
    const bool copies = p_.is_gfx11() && !is_accumulator;
    for (u32 lane = 0; lane < p_.lanes; ++lane)
      for (u32 slot = 0; slot < count * 32 / type.width; ++slot)
        before_.set(
            first, lane, slot, type.width,
            copies && lane >= 16 ? before_.get(first, lane % 16, slot, type.width) : some_number(type, is_accumulator));
  }

  void fill_positions() {
    constexpr u32 kRisingPairs[] = {0b0100, 0b1000, 0b1100, 0b1001, 0b1101, 0b1110};
    for (u32 lane = 0; lane < p_.lanes; ++lane)
      for (u32 slot = 0; slot < 16; ++slot) before_.set(kPositions, lane, slot, 4, kRisingPairs[random_below(6)]);
  }

  NumberType scale_type() const { return NumberType::named(options_.scale_format[0] == 1 ? "e5m3" : "fp8"); }

  void fill_scales() {
    for (u32 lane = 0; lane < p_.lanes; ++lane)
      for (u32 slot = 0; slot < 16; ++slot)
        before_.set(
            kAScales, lane, slot, 8,
            options_.scale_format[0] == 0 ? 125 + random_below(5) : scale_type().encode(0.5 + random_below(4) / 2.0));
  }

  std::string text() const {
    const char file = options_.agprs ? 'a' : 'v';
    const u32 d_registers = p_.result_registers(p_.is_sparse ? p_.c : p_.d);
    const std::string third = p_.is_sparse          ? register_range(kPositions, p_.positions_in_lane() > 16 ? 2 : 1)
                              : options_.constant_c ? (p_.d.is_integer() ? "-3" : "2.0")
                                                    : register_range(kC, p_.result_registers(p_.c), file);
    std::string text = !options_.few_lanes ? "" : p_.lanes == 64 ? "s_mov_b64 exec, 6 ; " : "s_mov_b32 exec_lo, 6 ; ";
    text += fmt::format("{} {}, {}, {}, {}", p_.mnemonic, register_range(d_first(), d_registers, file),
                        register_range(kA, p_.a_registers()), register_range(kB, p_.b_registers()), third);
    if (p_.has("scale"))
      for (const u32 first : {kAScales, kBScales}) text += ", " + register_range(first, p_.has("scale16") ? 2 : 1);
    return text + (p_.is_mfma ? mfma_modifiers() : wmma_modifiers());
  }

  std::string mfma_modifiers() const {
    const auto [a_byte, b_byte] = options_.scale_choice;
    std::string text;
    if (p_.has("scale"))
      text = fmt::format(" op_sel:[{},{},0] op_sel_hi:[{},{},0]", a_byte % 2, b_byte % 2, a_byte / 2, b_byte / 2);
    if (p_.has("f8f6f4")) return text + fmt::format(" cbsz:{} blgp:{}", options_.format[0], options_.format[1]);
    text += fmt::format(" cbsz:{} abid:{}", options_.cbsz, p_.is_sparse ? options_.position_set : options_.abid);
    if (options_.blgp != 0) text += fmt::format(" blgp:{}", options_.blgp);
    return options_.neg_lo != 0 ? text + " neg:" + bit_list(options_.neg_lo) : text;
  }

  std::string wmma_modifiers() const {
    std::string text;
    const auto for_both = [&](std::string_view name, std::array<u32, 2> choices, std::vector<const char*> words) {
      for (const u32 which : {0, 1})
        if (choices[which] != 0) text += fmt::format(" matrix_{}_{}{}", "ab"[which], name, words[choices[which] - 1]);
    };
    for_both("fmt:MATRIX_FMT_", options_.format, {"BF8", "FP6", "BF6", "FP4"});
    for_both("scale:MATRIX_SCALE_", options_.scale_choice, {"ROW1"});
    for_both("scale_fmt:MATRIX_SCALE_FMT_", options_.scale_format, {"E5M3", "E4M3"});
    if (options_.high_half) text += " op_sel:[0,0,1]";
    if (options_.position_set != 0) text += fmt::format(" index_key:{}", options_.position_set);
    if (options_.neg_lo != 0) text += " neg_lo:" + bit_list(options_.neg_lo);
    if (options_.neg_hi != 0) text += " neg_hi:" + bit_list(options_.neg_hi);
    return options_.clamp ? text + " clamp" : text;
  }

  f64 factor(u32 which, Place place) const {
    const NumberType& type = which == 0 ? p_.a : p_.b;
    const u64 bits = before_.get(which == 0 ? kA : kB, place.lane, place.slot, type.width);
    return type.decode(type.name == "xf32" ? bits >> 13 << 13 : bits);
  }

  f64 scale(u32 which, u32 index, u32 at) const {
    if (!p_.has("scale")) return 1;
    const u32 run = at / products_per_scale(), choice = options_.scale_choice[which];
    const Place place = p_.is_mfma ? Place{run * p_.m + index, choice} : Place{choice * 16 + index, run};
    const u64 bits = before_.get(which == 0 ? kAScales : kBScales, place.lane, place.slot, 8);
    return options_.scale_format[which] == 0 ? std::ldexp(1, int(bits) - 127) : scale_type().decode(bits);
  }

  f64 sign(u32 which, u32 at) const {
    const u32 bits = p_.a.width == 16 && at % 2 == 1 ? options_.neg_hi : options_.neg_lo;
    return !p_.a.is_integer() && (bits >> which & 1) != 0 ? -1 : 1;
  }

  u32 lane_under_blgp(u32 lane) const {
    const u32 blgp = options_.blgp;
    return blgp == 0   ? lane
           : blgp < 3  ? lane % 32 + (blgp - 1) * 32
           : blgp == 3 ? (lane + 16) % 64
                       : lane % 16 + (blgp - 4) * 16;
  }

  // What a row of A holds: each element, and the row of B that it meets.
  std::vector<std::pair<f64, u32>> row_of_a(u32 block, u32 row) const {
    if (!p_.is_sparse) block = (block >> options_.cbsz << options_.cbsz) + options_.abid;
    const u32 first_position = options_.cbsz != 0 ? 0 : options_.position_set * p_.positions_in_lane();
    std::vector<std::pair<f64, u32>> elements;
    for (u32 at = 0; at < p_.depth; ++at) {
      const Place place = p_.is_sparse ? p_.position_place(row, at) : Place{};
      elements.emplace_back(
          factor(0, p_.a_place(block, row, at)) * scale(0, row, at) * sign(0, at) * sign(1, at),
          p_.is_sparse ? at / 2 * 4 + before_.get(kPositions, place.lane, first_position + place.slot, 2) : at);
    }
    return elements;
  }

  std::vector<f64> column_of_b(u32 block, u32 column) const {
    std::vector<f64> elements;
    for (u32 at = 0; at < p_.k; ++at) {
      const Place place = p_.b_place(block, column, at);
      elements.push_back(factor(1, {lane_under_blgp(place.lane), place.slot}) * scale(1, column, at));
    }
    return elements;
  }

  f64 element_of_c(u32 block, u32 row, u32 column) const {
    const Place place = p_.result_place(block, row, column, p_.c);
    f64 value = p_.c.decode(before_.get(c_first(), place.lane, place.slot + options_.high_half, p_.c.width));
    if (options_.constant_c) value = p_.d.is_integer() ? -3 : 2;
    if (p_.a.width == 8 && !p_.is_wide()) return value;  // A gfx1201 was seen to ignore these modifiers.
    if ((options_.neg_hi & 4) != 0) value = std::abs(value);
    return (options_.neg_lo & 4) != 0 ? -value : value;
  }

  // Captures from gfx1100 and gfx1201 show where sums saturate.
  f64 integer_sum(f64 sum, const std::vector<Term>& terms) const {
    const u32 step = p_.is_gfx11() ? 16 / p_.a.width : p_.is_wide() ? p_.depth : p_.depth / 2;
    for (u32 at = 0; at < p_.depth; ++at) {
      sum += terms[at].a * terms[at].b;
      if (options_.clamp && (at + 1) % step == 0) sum = std::clamp(sum, -0x1p31, 0x1p31 - 1);
    }
    return sum;
  }

  // The orders that MMA-Sim found on hardware. Nothing where wavetank does not follow them to the bit.
  std::optional<f64> rounded_sum(f64 sum, const std::vector<Term>& terms) const {
    if (p_.is_mfma && (p_.a.name == "f32" || p_.a.name == "f64")) {
      for (const auto [a, b] : terms) sum = p_.a.width == 64 ? std::fma(a, b, sum) : std::fmaf(a, b, sum);
      return sum;
    }
    if (p_.gfx >= Gfx::k942) return std::nullopt;
    const u32 step = p_.a.name == "f16" || p_.has("_1k") ? 4 : 2;
    const auto pair = [&](u32 at) { return f32(terms[at].a * terms[at].b) + f32(terms[at + 1].a * terms[at + 1].b); };
    for (u32 at = 0; at < p_.depth; at += step) sum = f32(sum) + (step == 2 ? pair(at) : pair(at) + pair(at + 2));
    return sum;
  }

  // Where a range is right, this is `actual` if that lies within it.
  u64 expected_bits(f64 c, const std::vector<Term>& terms, u64 actual) const {
    if (p_.d.is_integer()) return p_.d.encode(integer_sum(c, terms));
    if (const std::optional<f64> sum = rounded_sum(c, terms))
      return *sum == 0 && p_.d.decode(actual) == 0 ? actual : p_.d.encode(*sum);
    f64 sum = c, size = std::abs(c);
    for (const auto [a, b] : terms) {
      sum += a * b;
      size += std::abs(a * b);
    }
    const f64 allowed = values_ == Values::kSimple ? 0 : p_.depth * p_.d.ulp(size) / 2;
    return std::abs(p_.d.decode(actual) - sum) <= allowed ? actual : p_.d.encode(sum);
  }

  std::string check(const Registers& after) const {
    Registers expected = before_;
    std::vector<Term> terms(p_.depth);
    for (u32 block = 0; block < p_.blocks; ++block) {
      std::vector<std::vector<f64>> columns(p_.n);
      for (u32 column = 0; column < p_.n; ++column) columns[column] = column_of_b(block, column);
      for (u32 row = 0; row < p_.m; ++row) {
        const std::vector<std::pair<f64, u32>> elements = row_of_a(block, row);
        for (u32 column = 0; column < p_.n; ++column) {
          for (u32 at = 0; at < p_.depth; ++at) terms[at] = {elements[at].first, columns[column][elements[at].second]};
          auto [lane, slot] = p_.result_place(block, row, column, p_.d);
          slot += options_.high_half;
          expected.set(
              d_first(), lane, slot, p_.d.width,
              expected_bits(element_of_c(block, row, column), terms, after.get(d_first(), lane, slot, p_.d.width)));
        }
      }
    }
    return differences(after, expected);
  }

  Product p_;
  Options options_;
  Values values_;
  Registers before_;
};

// `add` is given each instruction of each target.
void run_all(const std::function<void(const Product&, std::vector<Trial>&)>& add) {
  size_t targets = 0;
  for (const std::string& target : targets_between()) {
    std::vector<Trial> trials;
    for (const std::string& mnemonic : mnemonics_with(target, {"mfma", "wmma"}))
      if (mnemonic.find("_ld_scale") == std::string::npos) add(Product(mnemonic, target), trials);
    if (trials.empty()) continue;
    run_trials(trials, target);
    ++targets;
  }
  EXPECT_GE(targets, 11);
}

TEST(MatrixProducts, PutEachElementInItsPlaceUnderAnyModifiers) {
  run_all([](const Product& product, std::vector<Trial>& trials) {
    for (u32 i = 0; i < (product.has("scale") ? 6 : std::max(position_sets(product) + product.is_mfma, 2u)); ++i)
      trials.push_back(Experiment(product, random_options(product, i), Values::kSimple).trial());
    for (u32 i = 0; product.has("f8f6f4") && i < 5; ++i)
      trials.push_back(Experiment(product, {.format = {i, (i + 2) % 5}}, Values::kSimple).trial());
  });
}

TEST(MatrixProducts, RoundAsHardwareDoesOrWithinTheirBound) {
  run_all([](const Product& product, std::vector<Trial>& trials) {
    trials.push_back(Experiment(product, {}, Values::kRandom).trial());
  });
}

}  // namespace
}  // namespace wavetank::test
