#pragma once

#include <string>
#include <string_view>

#include "binary/kernel_descriptor.h"

namespace wavetank {

// A field's value for people: "128 VGPRs", "round to nearest even".
std::string value_in_words(const KernelDescriptor& descriptor, const DescriptorField& field);

// An .amdhsa_kernel block that assembles to the same descriptor. What no directive can set becomes a comment.
std::string assembler_directives(const KernelDescriptor& descriptor, std::string_view kernel_name);

// Every field of every generation, as a Markdown table.
std::string descriptor_reference();

}  // namespace wavetank
