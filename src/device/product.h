#pragma once

#include <span>
#include <string_view>

#include "device/description.h"

namespace wavetank {

// A card or an integrated GPU, as one device of the runtime: an MI250X is two of these.
struct Product {
  std::string_view family;  // "Instinct", "Radeon"
  std::string_view model;   // "MI250X", "RX 7900 XTX"
  std::string_view arch;
  u32 num_cu;
  u32 memory_gib;
  u32 num_chiplets = 1;
};

std::span<const Product> all_products();

// What a DEVICE argument calls it: "rx7900xtx".
std::string short_name(const Product& product);

// Takes the model with or without "AMD" and the family, in any letter case.
const Product* find_product(std::string_view name);

DeviceDescription describe(const Product& product);

// The product whose sizes a device takes when only its processor is known.
const Product& usual_product(const Processor& processor);

// For sources that report compute units but not chiplets, and may see a partition of a card.
u32 likely_chiplets(const Processor& processor, u32 num_cu);

}  // namespace wavetank
