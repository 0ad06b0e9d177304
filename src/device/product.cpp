#include "device/product.h"

#include <fmt/core.h>

#include <algorithm>

#include "device/spelling.h"

namespace wavetank {
namespace {

// The first product of each processor is its usual one. An integrated GPU has no memory of its own: the figure is a
// common share of the host's.
constexpr Product kProducts[] = {
    {"Instinct", "MI8", "gfx803", 64, 4},
    {"Instinct", "MI6", "gfx803", 36, 16},
    {"Instinct", "MI25", "gfx900:xnack-", 64, 16},
    {"Instinct", "MI50", "gfx906:sramecc+:xnack-", 60, 16},
    {"Instinct", "MI60", "gfx906:sramecc+:xnack-", 64, 32},
    {"Instinct", "MI100", "gfx908:sramecc+:xnack-", 120, 32},
    {"Instinct", "MI250X", "gfx90a:sramecc+:xnack-", 110, 64},
    {"Instinct", "MI250", "gfx90a:sramecc+:xnack-", 104, 64},
    {"Instinct", "MI210", "gfx90a:sramecc+:xnack-", 104, 64},
    {"Instinct", "MI300X", "gfx942:sramecc+:xnack-", 304, 192, 8},
    {"Instinct", "MI300A", "gfx942:sramecc+:xnack-", 228, 128, 6},
    {"Instinct", "MI308X", "gfx942:sramecc+:xnack-", 80, 192, 4},
    {"Instinct", "MI325X", "gfx942:sramecc+:xnack-", 304, 256, 8},
    {"Instinct", "MI355X", "gfx950:sramecc+:xnack-", 256, 288, 8},
    {"Instinct", "MI350X", "gfx950:sramecc+:xnack-", 256, 288, 8},

    {"Radeon", "R9 Fury X", "gfx803", 64, 4},
    {"Radeon", "R9 Nano", "gfx803", 64, 4},
    {"Radeon", "RX 470", "gfx803", 32, 4},
    {"Radeon", "RX 480", "gfx803", 36, 8},
    {"Radeon", "RX 560", "gfx803", 16, 4},
    {"Radeon", "RX 570", "gfx803", 32, 4},
    {"Radeon", "RX 580", "gfx803", 36, 8},
    {"Radeon", "RX 590", "gfx803", 36, 8},
    {"Radeon", "RX Vega 56", "gfx900:xnack-", 56, 8},
    {"Radeon", "RX Vega 64", "gfx900:xnack-", 64, 8},
    {"Radeon", "VII", "gfx906:sramecc-:xnack-", 60, 16},
    {"Radeon", "Pro VII", "gfx906:sramecc+:xnack-", 60, 16},
    {"Radeon", "RX 5700 XT", "gfx1010:xnack-", 40, 8},
    {"Radeon", "RX 5700", "gfx1010:xnack-", 36, 8},
    {"Radeon", "RX 5600 XT", "gfx1010:xnack-", 36, 6},
    {"Radeon", "Pro V520", "gfx1011:xnack-", 36, 8},
    {"Radeon", "RX 5500 XT", "gfx1012:xnack-", 22, 8},
    {"Radeon", "Pro W5500", "gfx1012:xnack-", 22, 8},
    {"Radeon", "RX 6900 XT", "gfx1030", 80, 16},
    {"Radeon", "RX 6950 XT", "gfx1030", 80, 16},
    {"Radeon", "RX 6800 XT", "gfx1030", 72, 16},
    {"Radeon", "RX 6800", "gfx1030", 60, 16},
    {"Radeon", "Pro W6800", "gfx1030", 60, 32},
    {"Radeon", "Pro V620", "gfx1030", 72, 32},
    {"Radeon", "RX 6700 XT", "gfx1031", 40, 12},
    {"Radeon", "RX 6750 XT", "gfx1031", 40, 12},
    {"Radeon", "RX 6700", "gfx1031", 36, 10},
    {"Radeon", "RX 6600 XT", "gfx1032", 32, 8},
    {"Radeon", "RX 6650 XT", "gfx1032", 32, 8},
    {"Radeon", "RX 6600", "gfx1032", 28, 8},
    {"Radeon", "Pro W6600", "gfx1032", 28, 8},
    {"Radeon", "RX 6500 XT", "gfx1034", 16, 4},
    {"Radeon", "RX 6400", "gfx1034", 12, 4},
    {"Radeon", "680M", "gfx1035", 12, 8},
    {"Radeon", "RX 7900 XTX", "gfx1100", 96, 24},
    {"Radeon", "RX 7900 XT", "gfx1100", 84, 20},
    {"Radeon", "RX 7900 GRE", "gfx1100", 80, 16},
    {"Radeon", "Pro W7900", "gfx1100", 96, 48},
    {"Radeon", "Pro W7800", "gfx1100", 70, 32},
    {"Radeon", "RX 7800 XT", "gfx1101", 60, 16},
    {"Radeon", "RX 7700 XT", "gfx1101", 54, 12},
    {"Radeon", "Pro W7700", "gfx1101", 48, 16},
    {"Radeon", "Pro V710", "gfx1101", 54, 28},
    {"Radeon", "RX 7600", "gfx1102", 32, 8},
    {"Radeon", "RX 7600 XT", "gfx1102", 32, 16},
    {"Radeon", "780M", "gfx1103", 12, 8},
    {"Radeon", "890M", "gfx1150", 16, 8},
    {"Radeon", "8060S", "gfx1151", 40, 32},
    {"Radeon", "860M", "gfx1152", 8, 8},
    {"Radeon", "RX 9060 XT", "gfx1200", 32, 16},
    {"Radeon", "RX 9060", "gfx1200", 28, 8},
    {"Radeon", "RX 9070 XT", "gfx1201", 64, 16},
    {"Radeon", "RX 9070", "gfx1201", 56, 16},
    {"Radeon", "RX 9070 GRE", "gfx1201", 48, 12},
    {"Radeon", "AI Pro R9700", "gfx1201", 64, 32},
};

const Processor& processor_of(const Product& product) { return *parse_target_id(product.arch).processor; }

const Product* first_product(auto matches) {
  const Product* found = std::ranges::find_if(kProducts, matches);
  return found == std::end(kProducts) ? nullptr : found;
}

// "AMD Radeon PRO W7900" and "w7900" are one name. "Pro" stays where it alone tells two cards apart.
std::string model_key(std::string_view name) {
  std::string key = plain_name(name);
  std::erase_if(key, [](char letter) { return letter == '-' || letter == '_'; });
  for (const std::string_view prefix : {"amd", "radeon", "instinct", "rx", "ai", "pro"})
    if (key.starts_with(prefix) && key != "provii") key.erase(0, prefix.size());
  return key;
}

}  // namespace

std::span<const Product> all_products() { return kProducts; }

std::string short_name(const Product& product) { return plain_name(product.model); }

const Product* find_product(std::string_view name) {
  const std::string key = model_key(name);
  return first_product([&](const Product& product) { return model_key(product.model) == key; });
}

DeviceDescription describe(const Product& product) {
  return normalised({.arch = parse_target_id(product.arch),
                     .num_cu = product.num_cu,
                     .num_chiplets = product.num_chiplets,
                     .name = fmt::format("AMD {} {}", product.family, product.model),
                     .memory_bytes = u64{product.memory_gib} << 30});
}

const Product& usual_product(const Processor& processor) {
  static constexpr Product kUnlisted{.num_cu = 64, .memory_gib = 16};
  const Product* found = first_product([&](const Product& product) { return &processor_of(product) == &processor; });
  if (!found) found = first_product([&](const Product& product) { return processor_of(product).gfx == processor.gfx; });
  return found ? *found : kUnlisted;
}

u32 likely_chiplets(const Processor& processor, u32 num_cu) {
  const Product* same = first_product(
      [&](const Product& product) { return product.num_cu == num_cu && &processor_of(product) == &processor; });
  if (same) return same->num_chiplets;
  const Product& usual = usual_product(processor);
  return std::clamp<u64>(u64{num_cu} * usual.num_chiplets / usual.num_cu, 1, usual.num_chiplets);
}

}  // namespace wavetank
