// A matrix instruction as its mnemonic describes it, with the register layouts of AMD's matrix instruction calculator.
// Those of gfx950 and gfx1250 are rocjitsu's. Nothing here comes from the product's tables.
#pragma once

#include <string>

#include "device/processor.h"
#include "number_type.h"

namespace wavetank::test {

struct Place {
  u32 lane = 0, slot = 0;
};

struct Product {
  Product(std::string name, const std::string& target);

  bool has(std::string_view part) const { return mnemonic.find(part) != std::string::npos; }
  bool is_gfx11() const { return gfx == Gfx::k11 || gfx == Gfx::k115; }
  // Whether it is one of those that gfx1250 adds.
  bool is_wide() const { return gfx == Gfx::k1250 && (depth > 16 ? a.width > 4 || k == 128 : a.width == 32); }

  // For a sparse A and its positions, `at` counts the elements that are kept.
  Place a_place(u32 block, u32 row, u32 at) const;
  Place b_place(u32 block, u32 column, u32 at) const;
  Place position_place(u32 row, u32 at) const;
  Place result_place(u32 block, u32 row, u32 column, const NumberType& type) const;

  u32 a_registers() const { return registers(m * depth * a.width); }
  u32 b_registers() const { return registers(n * k * b.width); }
  u32 result_registers(const NumberType& type) const {
    return m * n * blocks * (is_gfx11() ? 32 : type.width) / 32 / lanes;
  }
  u32 positions_in_lane() const { return a_registers() * 32 / a.width; }

  std::string mnemonic;
  Gfx gfx;
  u32 lanes;
  u32 m = 0, n = 0, k = 0, depth = 0, blocks = 1;
  bool is_mfma, is_sparse;
  NumberType a, b, c, d;

 private:
  u32 registers(u32 bits) const { return std::max(bits * blocks / 32 / (is_gfx11() ? 16 : lanes), 1u); }
  Place factor_place(u32 block, u32 index, u32 at, u32 count, u32 width, bool dense_beside_sparse) const;
};

}  // namespace wavetank::test
