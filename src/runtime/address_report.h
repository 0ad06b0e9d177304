#pragma once

#include <string>

#include "runtime/allocator.h"

namespace wavetank {

// Where memory lies differs from run to run.
enum class Addresses : u8 { kShown, kHidden };

// Such as "4 bytes past the end of the device allocation of 400 bytes".
std::string place_in(const Region& region, u64 address, Addresses addresses);

// What is known of an address that may not be accessed.
struct AddressReport {
  const char* kind;  // For a Finding.
  std::string text;  // A whole sentence, as is the advice.
  std::string advice;
  std::optional<Region> region;  // What `text` measures from.
};

AddressReport describe_address(const MemoryMap& memory, const Allocator& allocator, u64 address, Access access,
                               Addresses addresses = Addresses::kShown);

}  // namespace wavetank
