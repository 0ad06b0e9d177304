#include "product.h"

#include <bit>
#include <sstream>
#include <stdexcept>

#include "exec/gpu.h"

namespace wavetank::test {
namespace {

// Says where each bit of `value` goes, lowest first: "s" to the next bit of the slot, and a digit to that bit of the
// lane.
Place spread(std::string_view bits, u32 value, u32 first_lane) {
  Place place{first_lane, 0};
  for (u32 slot_bits = 0; const char to : bits) {
    (to == 's' ? place.slot : place.lane) |= (value & 1) << (to == 's' ? slot_bits++ : to - '0');
    value >>= 1;
  }
  return place;
}

struct WmmaLayout {
  bool wide;
  u32 width, count;
  std::string_view wave32, wave64;
};

// clang-format off
constexpr WmmaLayout kFactorLayouts[] = {
    {false, 16, 16, "ss4s", "ss45"},   {false, 16, 32, "sss4s", "sss45"},
    {false, 8, 16, "sss4", "ss54"},    {false, 8, 32, "ssss4", "sss54"},
    {false, 4, 16, "sss4", "sss4"},    {false, 4, 32, "ssss4", "sss54"},   {false, 4, 64, "sssss4", "ssss54"},
    {true, 32, 4, "s4"},               {true, 16, 32, "sss4s"},            {true, 16, 64, "ssss4s"},
    {true, 8, 64, "ssss4s"},           {true, 8, 128, "ssss4ss"},
    {true, 6, 128, "sssss4s"},         {true, 4, 128, "sssss4s"},
};
// clang-format on

}  // namespace

Product::Product(std::string name, const std::string& target)
    : mnemonic(std::move(name)),
      gfx(processor_of(target).gfx),
      lanes(lanes_of(target)),
      is_mfma(has("mfma")),
      is_sparse(has("mac_")) {
  const size_t shape_at = mnemonic.rfind('_', mnemonic.find('x')), result_at = mnemonic.rfind('_', shape_at - 1) + 1;
  const std::string result = mnemonic.substr(result_at, shape_at - result_at);
  d = NumberType::named(result == "bf16f32" ? "bf16" : result);
  c = result == "bf16f32" ? NumberType::named("f32") : d;

  std::istringstream rest(mnemonic.substr(shape_at + 1));
  char times = 0;
  rest >> m >> times >> n >> times >> k;
  std::vector<NumberType> types;
  for (std::string word; std::getline(rest, word, '_');) {
    if (word.empty() || std::isdigit(word[0]) != 0) continue;
    if (word.starts_with("iu")) word.erase(0, 1);
    if (gfx == Gfx::k942 && (word == "fp8" || word == "bf8")) word += "fnuz";
    types.push_back(NumberType::named(word == "f8f6f4" ? "fp8" : word));
  }
  a = types.at(0);
  b = types.back();
  depth = is_sparse ? k / 2 : k;

  // An MFMA has as many blocks as it takes to give each lane a whole operand.
  const u32 least_in_lane = a.width >= 32 ? 1 : a.name == "bf16" && gfx < Gfx::k942 && !has("_1k") ? 2 : 4;
  if (is_mfma) blocks = std::max(64 * least_in_lane / (m * k), 1u);
}

Place Product::factor_place(u32 block, u32 index, u32 at, u32 count, u32 width, bool dense_beside_sparse) const {
  if (is_mfma) {
    const u32 in_lane = count * m * blocks / 64, first_lane = block * m + index;
    // Eight registers are laid out as two operands of four.
    if (in_lane * width == 256)
      return {first_lane + at % (count / 2) / (in_lane / 2) * m, at / (count / 2) * in_lane / 2 + at % (in_lane / 2)};
    return {first_lane + at / in_lane * m * blocks, at % in_lane};
  }
  if (is_gfx11()) return {index, at};
  if (dense_beside_sparse && count == 128) return spread("sssss4s", at, index);
  for (const WmmaLayout& layout : kFactorLayouts) {
    if (layout.wide != is_wide() || layout.width != width || layout.count != count) continue;
    const Place place = spread(lanes == 32 ? layout.wave32 : layout.wave64, at, index % 16);
    return {place.lane, place.slot + index / 16 * count / 2};
  }
  throw std::logic_error("no layout for " + mnemonic);
}

Place Product::a_place(u32 block, u32 row, u32 at) const { return factor_place(block, row, at, depth, a.width, false); }

Place Product::b_place(u32 block, u32 column, u32 at) const {
  return factor_place(block, column, at, k, b.width, is_sparse);
}

Place Product::position_place(u32 row, u32 at) const {
  return is_wide() ? spread(depth == 32 ? "ssss4" : "sssss4", at, row) : a_place(0, row, at);
}

Place Product::result_place(u32 block, u32 row, u32 column, const NumberType& type) const {
  if (is_gfx11()) {
    const Place place = spread(lanes == 32 ? "4sss" : "45ss", row, column);
    return {place.lane, place.slot * 32 / type.width};
  }
  if (!is_mfma) return spread(lanes == 32 ? "sss4s" : "ss54", row, column);
  if (m == 4) return spread(type.width == 64 ? "45" : "ss", row, block * 4 + column);
  return spread(m == 32 ? "ss5sss" : type.width == 64 ? "45ss" : "ss45ss", block * m + row, column);
}

}  // namespace wavetank::test
