#include "operands.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <random>
#include <tuple>

#include "base/types.h"

namespace wavetank::test {
namespace {

using Specials = std::array<u64, kSpecials>;
using Generator = std::mt19937_64;

struct Integers {
  unsigned bits;

  // Around every width that an instruction has: shift counts, bytes, 16, 24 and 32 bits.
  Specials specials() const {
    const u64 sign = u64{1} << (bits - 1);
    return {0,          1,          2,           3,        7,        8,        15,        16,
            31,         32,         33,          63,       64,       0x7f,     0x80,      0xff,
            0x7fff,     0x8000,     0xffff,      0x7fffff, 0x800000, 0xffffff, 0x1000001, 0x7fffffff,
            0x80000000, 0xffffffff, 0x100000000, sign - 1, sign,     sign + 1, ~u64{1},   ~u64{0}};
  }

  // Of every length, since division and counting take different paths for each.
  u64 random(Generator& generator) const {
    const u64 full = generator() >> (64 - bits);
    const u64 value = generator() % 2 ? full : full >> generator() % bits;
    return generator() % 4 ? value : -value;
  }
};

struct Floats {
  unsigned bits;
  int fraction_bits = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  int bias = (1 << (bits - 2 - fraction_bits)) - 1;
  u64 all_fraction = (u64{1} << fraction_bits) - 1;

  u64 power_of_two(int exponent) const { return static_cast<u64>(exponent + bias) << fraction_bits; }

  Specials specials() const {
    const u64 one = power_of_two(0), infinity = power_of_two(bias + 1), top_bit = (all_fraction + 1) / 2;
    Specials values = {0,
                       1,                 // The smallest denormal,
                       all_fraction,      // the largest,
                       all_fraction + 1,  // and the smallest normal number.
                       power_of_two(-1) - 1,
                       power_of_two(-1),
                       one - 1,
                       one,
                       one + 1,
                       one + top_bit,                    // 1.5 and
                       power_of_two(1) + top_bit / 2,    // 2.5 are ties that go opposite ways.
                       power_of_two(fraction_bits) - 1,  // The last number with a fraction.
                       infinity - 1,
                       infinity,
                       infinity + top_bit,  // A quiet NaN,
                       infinity + 1};       // and a signalling one.
    for (unsigned i = 0; i < kSpecials / 2; ++i) values[kSpecials / 2 + i] = values[i] | u64{1} << (bits - 1);
    return values;
  }

  u64 random(Generator& generator) const {
    const std::pair<int, int> exponents[] = {
        {-bias, bias},
        {-3, 3},                                 // Sums cancel.
        {-8, 8},                                 // Where the maths library is mostly used.
        {-2, 65},                                // Around the range of every integer type.
        {-155, 130},                             // Around the range of the narrower floating types.
        {-bias, -bias + 2},                      // Denormals.
        {bias - 2, bias},                        // Sums overflow.
        {-bias / 2 - fraction_bits, -bias / 2},  // Products are denormal.
    };
    const auto [low, high] = exponents[generator() % std::size(exponents)];
    const int exponent = std::uniform_int_distribution(std::max(low, -bias), std::min(high, bias))(generator);
    u64 fraction = generator() & all_fraction;
    // Short fractions make exact results and ties.
    if (generator() % 3 == 0) fraction &= all_fraction << generator() % fraction_bits;
    return generator() % 2 << (bits - 1) | power_of_two(exponent) | fraction;
  }
};

template <typename Kind>
const void* make_array(const Kind& kind, size_t position) {
  const unsigned bytes = kind.bits / 8;
  char* array = nullptr;
  hip_ok(hipHostMalloc(&array, kOperands * bytes));
  const Specials specials = kind.specials();
  const size_t run_length = std::array{1u, kSpecials, kSpecials * kSpecials}.at(position);
  Generator generator(position);
  for (size_t i = 0; i < kOperands; ++i) {
    const bool is_random = i >= kSpecials * kSpecials && i < kPairsAndRandom;
    const u64 value = is_random ? kind.random(generator) : specials[i / run_length % kSpecials];
    std::memcpy(array + i * bytes, &value, bytes);
  }
  return array;
}

}  // namespace

const void* operand_array(Element element, size_t position) {
  static std::map<std::tuple<unsigned, bool, size_t>, const void*> arrays;
  const void*& array = arrays[{element.bytes, element.floating, position}];
  const unsigned bits = 8 * element.bytes;
  if (!array) array = element.floating ? make_array(Floats{bits}, position) : make_array(Integers{bits}, position);
  return array;
}

Comparison::Comparison(Values results)
    : results_(results),
      out_(results.count * results.stride, nullptr),
      uniform_out_(kUniformCases * results.stride, nullptr) {}

void Comparison::check(std::string_view what, std::initializer_list<Values> inputs, Reference reference,
                       const void* context) const {
  for (const DeviceBytes* bytes : {&out_, &uniform_out_}) {
    SCOPED_TRACE(bytes == &out_ ? "with an operand for each lane" : "with uniform operands");
    std::vector<char> from_device(bytes->size());
    bytes->copy_to(from_device.data());
    std::vector<char> from_host = from_device;

    Values actual = results_, expected = results_;
    actual.data = from_device.data();
    expected.data = from_host.data();
    actual.count = expected.count = bytes->size() / results_.stride;
    size_t compared = 0;
    for (unsigned i = 0; i < actual.count; ++i) compared += reference(context, i, &from_host[i * results_.stride]);
    EXPECT_GT(compared, actual.count / 10) << what;
    expect_bits(what, actual, expected, inputs);
  }
}

}  // namespace wavetank::test
