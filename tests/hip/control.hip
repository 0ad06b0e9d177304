// Branches, loops and calls in which the lanes of a wave go different ways. Each function also runs on the host.
#include "harness.h"

#define BOTH __host__ __device__
#define CALLED __attribute__((noinline)) BOTH

namespace wavetank::test {
namespace {

constexpr unsigned kPaths = 1000;

TEST(Branches, Nested) {
  expect_each("if and else", kPaths, [](unsigned i) {
    unsigned x = mix(i);
    if (x & 1) {
      if (x & 2) return x / (i + 1);
      x = mix(x) % (i + 3);
    } else if (x % 3 == 0 && i > 100) {
      x = x & 4 ? mix(x) / (x | 1) : mix(mix(x));
    }
    return x + i;
  });
  expect_each("switch", kPaths, [](unsigned i) {
    unsigned x = mix(i);
    switch (x % 9) {
      case 0:
        x /= i + 1;
        [[fallthrough]];
      case 1:
        return mix(x);
      case 4:
      case 5:
        x = x % (i + 7);
        break;
      case 7:
        return i;
      default:
        x = ~x;
    }
    return x * 3;
  });
  expect_each("taken by no lane of most waves", kPaths, [](unsigned i) { return i % 300 == 299 ? mix(i) / i : i; });
}

TEST(Loops, OfDifferentLengths) {
  expect_each("Collatz", kPaths, [](unsigned i) {
    unsigned steps = 0;
    for (uint64_t n = i + 1; n != 1; ++steps) n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
  });
  expect_each("break, continue and return", kPaths, [](unsigned i) {
    unsigned sum = 0;
    for (unsigned a = 0; a < i % 13; ++a) {
      if (mix(i + a) % 4 == 0) continue;
      for (unsigned b = a; b < 20; ++b) {
        sum = mix(sum + b);
        if (sum % 11 == 0) break;
        if (sum % 97 == 0) return a * 100 + b;
      }
    }
    return sum;
  });
  expect_each("entered in the middle", kPaths, [](unsigned i) {
    unsigned x = i;
    if (mix(i) & 1) goto middle;
  top:
    x = mix(x);
  middle:
    x += 3;
    if (x % 5) goto top;
    return x;
  });
  // The flag lives in a scalar mask, to which each lane contributes on its own last round.
  expect_each("a flag set inside", kPaths, [](unsigned i) {
    bool odd = false;
    for (unsigned x = mix(i); x % 7; x = mix(x)) odd = x & 1;
    return odd ? 5 : 9;
  });
}

CALLED unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

CALLED unsigned pong(unsigned depth, unsigned* callers);

// Each frame hands the next a pointer into itself, and reads it back after the call.
CALLED unsigned ping(unsigned depth, unsigned* callers) {
  unsigned own[4] = {depth, mix(depth), callers[depth % 4], 0};
  const unsigned below = depth ? pong(depth - 1, own) : 1;
  callers[below % 4] += own[below / 4 % 4];
  return mix(below + own[depth % 4]);
}

CALLED unsigned pong(unsigned depth, unsigned* callers) {
  return depth % 3 ? ping(depth, callers) ^ depth : ping(depth / 2, callers) + 1;
}

TEST(Calls, Recursion) {
  expect_each("Fibonacci", kPaths, [](unsigned i) { return fibonacci(mix(i) % 12); });
  expect_each("mutual, with arrays on the stack", kPaths, [](unsigned i) {
    unsigned own[4] = {i, 1, 2, 3};
    const unsigned result = ping(mix(i) % 24, own);
    return result + own[0] + own[1] + own[2] + own[3];
  });
}

CALLED unsigned twice(unsigned x) { return 2 * x; }
CALLED unsigned scrambled(unsigned x) { return mix(x); }
CALLED unsigned digits(unsigned x) { return x < 10 ? 1 : 1 + digits(x / 10); }
CALLED unsigned call(unsigned (*function)(unsigned), unsigned x) { return function(x) + 1; }

struct Shape {
  BOTH virtual float area() const = 0;
};
struct Square : Shape {
  BOTH explicit Square(float length) : side(length) {}
  BOTH float area() const override { return side * side; }
  float side;
};
struct Triangle : Shape {
  BOTH Triangle(float b, float h) : base(b), height(h) {}
  BOTH float area() const override { return base * height / 2; }
  float base, height;
};
CALLED float area_of(const Shape& shape) { return shape.area(); }

TEST(Calls, ThroughPointers) {
  for (const unsigned lanes_alike : {1u, kBlock}) {
    expect_each("functions", kPaths, [=](unsigned i) {
      unsigned (*const functions[])(unsigned) = {twice, scrambled, digits};
      return call(functions[mix(i / lanes_alike) % 3], i);
    });
  }
  expect_each("virtual members", kPaths, [](unsigned i) {
    const Square square(i);
    const Triangle triangle(i, 3);
    return area_of(mix(i) & 1 ? static_cast<const Shape&>(square) : triangle);
  });
}

// Too large for the registers that carry arguments and results.
struct Record {
  uint8_t tag;
  double weight;
  uint16_t items[90];
};

CALLED Record rotated(Record record, int8_t by) {
  Record result{uint8_t(record.tag + by), record.weight * by, {}};
  for (unsigned i = 0; i < 90; ++i) result.items[i] = record.items[(i + 90 + by) % 90];
  return result;
}

TEST(Calls, LargeArguments) {
  expect_each("a structure by value", kPaths, [](unsigned i) {
    Record record{uint8_t(i), 0.5 * i, {}};
    for (unsigned j = 0; j < 90; ++j) record.items[j] = mix(i + j);
    const Record result = rotated(record, int(i % 101) - 50);
    return result.tag + result.weight + result.items[i % 90] + record.items[i % 7];
  });
}

TEST(Registers, Spill) {
  // More live values than a wave may have registers when its workgroup can be 1,024 wide.
  expect_each("vectors", kPaths, [](unsigned i) {
    constexpr unsigned kLive = 150;
    unsigned live[kLive];
#pragma unroll
    for (unsigned j = 0; j < kLive; ++j) live[j] = i * j + j;
    for (unsigned round = 0; round < i % 4; ++round) {
#pragma unroll
      for (unsigned j = 0; j < kLive; ++j) live[j] += live[(j + 71) % kLive] >> 1;
    }
    unsigned sum = 0;
#pragma unroll
    for (unsigned j = 0; j < kLive; ++j) sum = 3 * sum + live[j];
    return sum;
  });
}

}  // namespace
}  // namespace wavetank::test
