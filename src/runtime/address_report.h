#pragma once

#include <string>

#include "runtime/allocator.h"

namespace wavetank {

// What is known of an address that may not be accessed.
struct AddressReport {
  const char* kind;  // For a Finding.
  std::string text;  // A whole sentence, as is the advice.
  std::string advice;
};

AddressReport describe_address(const MemoryMap& memory, const Allocator& allocator, u64 address, Access access);

}  // namespace wavetank
