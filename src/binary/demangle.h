#pragma once

#include <string>
#include <string_view>

namespace wavetank {

// A name that is not a mangled C++ name, or is past the limits on length, comes back as it is.
std::string demangle(std::string_view symbol);

// The part of a demangled kernel name that its author would recognise. It has no return type or parameters, and where
// a launcher such as Kokkos wraps the user's lambda or functor, it is the lambda's function or the functor.
std::string short_name(std::string_view demangled);

}  // namespace wavetank
