// An expression grows from patterns. Many are the idioms from which a compiler picks one instruction, such as a bit
// field or a median, because trees of random operators would almost never form them. A pattern's holes are:
//
//   $a        an expression of the type           $x $y $z  a leaf of it, the same wherever the letter repeats
//   $k        a constant of it                    $s        a constant below its width
//   $T $m     its name, and its width less one    $U        the name of the unsigned type of its shape
//   $c        a condition                         $u        an expression of type u32
//   $i        an index into the input             $d        a number from 0 to 7
//   $o        one of another type, as many lanes  $w        one of another integer type, as many bytes
//   $e        one of its element type             $l        its number of lanes
//   $v        a vector of four of it              $h        a vector of it with its lanes shuffled
//   $b        an unsigned one of its shape        $f        a float of its shape
#include "expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/bits.h"
#include "kernel_interface.h"

namespace wavetank::random_kernels {
namespace {

enum Domain : u32 {
  kI8 = 1,
  kI16 = 2,
  kI32 = 4,
  kI64 = 8,
  kF16 = 16,
  kF32 = 32,
  kF64 = 64,
  kBf16 = 128,
  kScalar = 256,
  kVector = 512,

  kWide = kI16 | kI32 | kI64,
  kInteger = kI8 | kWide,
  kIeee = kF16 | kF32 | kF64,
  kFloat = kIeee | kBf16,
  kNumber = kInteger | kFloat,
  kBoth = kScalar | kVector,
};

struct Pattern {
  u32 domain, weight;
  std::string_view text;
};

// Those that compile to long sequences are rare, as compiling is what a run spends its time on.
constexpr Pattern kPatterns[] = {
    {kNumber | kBoth, 24, "$a + $a"},
    {kNumber | kBoth, 16, "$a - $a"},
    {kNumber | kBoth, 16, "$a * $a"},
    {kNumber | kBoth, 8, "$T($a * $a) + $a"},
    {kNumber | kBoth, 6, "-$a"},
    {kNumber | kBoth, 10, "$c ? $a : $a"},
    {kNumber | kVector, 8, "$a < $a ? $x : $y"},
    {kNumber | kBoth, 28, "convert<$T>($o)"},
    {kNumber | kVector, 8, "$e"},
    {kNumber | kVector, 12, "$h"},
    {kNumber | kScalar, 3, "$v[$u % 4]"},

    {kInteger | kBoth, 6, "$a & $a"},
    {kInteger | kBoth, 6, "$a | $a"},
    {kInteger | kBoth, 10, "$a ^ $a"},
    {kInteger | kBoth, 3, "$a & ~$a"},
    {kInteger | kBoth, 3, "$a | ~$a"},
    {kInteger | kBoth, 3, "~($a ^ $a)"},
    {kInteger | kBoth, 3, "$a ^ $a ^ $a"},
    {kInteger | kBoth, 3, "$a + $a + $a"},
    {kInteger | kBoth, 3, "($a ^ $a) + $a"},
    {kInteger | kBoth, 3, "($a & $a) | $a"},
    {kInteger | kBoth, 3, "($x & $a) | (~$x & $a)"},
    {kInteger | kBoth, 3, "($x & $y) ^ (~$y | $z)"},
    {kInteger | kBoth, 6, "$a << ($a & $T($m))"},
    {kInteger | kBoth, 8, "$a >> ($a & $T($m))"},
    {kInteger | kBoth, 8, "$a >> $s"},
    {kInteger | kBoth, 4, "($a << $s) + $a"},
    {kInteger | kBoth, 3, "($a << $s) | $a"},
    {kInteger | kBoth, 3, "($a + $a) << $s"},
    {kInteger | kBoth, 4, "$T($a << $s) >> $s"},
    {kInteger | kScalar, 4, "($a >> $s) & ((1UL << $s) - 1)"},
    {kInteger | kScalar, 3, "($a >> ($u & $m)) & (($T(1) << ($u & $m)) - 1)"},
    {kInteger | kBoth, 4, "min($a, $a)"},
    {kInteger | kBoth, 4, "max($a, $a)"},
    {kInteger | kBoth, 2, "min(min($a, $a), $a)"},
    {kInteger | kBoth, 2, "max(max($a, $a), $a)"},
    {kInteger | kBoth, 2, "min(max($a, $a), $a)"},
    {kInteger | kBoth, 2, "max(min($a, $a), $a)"},
    {kInteger | kBoth, 3, "max(min($x, $y), min(max($x, $y), $z))"},
    {kInteger | kBoth, 3, "max($x, $y) - min($x, $y) + $a"},
    {kInteger | kBoth, 3, "$x < $T(0) ? $T(-$x) : $x"},
    {kInteger | kBoth, 4, "__builtin_elementwise_add_sat($a, $a)"},
    {kInteger | kBoth, 4, "__builtin_elementwise_sub_sat($a, $a)"},
    {kInteger | kBoth, 2, "__builtin_elementwise_popcount($a) + $a"},
    {kInteger | kScalar, 2, "__builtin_elementwise_bitreverse($a)"},
    {kInteger | kScalar, 2, "__builtin_elementwise_fshl($a, $a, $a)"},
    {kInteger | kScalar, 3, "__builtin_elementwise_fshr($a, $a, $a)"},
    // LLVM 22 can count a narrower value's leading zeros as if it had 32 bits.
    {kI32 | kI64 | kScalar, 3, "__builtin_clzg($U($a), -1)"},
    {kInteger | kScalar, 2, "__builtin_ctzg($U($a), $m + 1)"},
    {kInteger | kScalar, 3, "high_product($a, $a)"},
    {kInteger | kScalar, 3, "with_carry($a, $a, $a)"},
    {kInteger | kScalar, 3, "with_borrow($a, $a, $a)"},
    {kInteger | kScalar, 1, "product_or($a, $a, $a)"},
    {kInteger | kScalar, 4, "$a + $c"},
    {kInteger | kScalar, 2, "$a / divisor($k)"},
    {kInteger | kScalar, 1, "$a % divisor($a)"},
    {kI8 | kI16 | kI32 | kScalar, 2, "$a / divisor($a)"},
    {kInteger | kBoth, 6, "__builtin_bit_cast($T, $w)"},
    {kInteger | kBoth, 2, "unaligned<$T>(in, $i)"},
    {kWide | kBoth, 4, "bits_of<$T>($f)"},
    {kI32 | kScalar, 2, "__builtin_bswap32($a)"},
    {kI32 | kScalar, 3, "($a & 0xff00ff) | ($a >> 8 & 0xff00) | $a << 24"},
    {kI32 | kScalar, 3, "($a & 0xffff) | $a << 16"},
    {kI32 | kScalar, 2, "($a & 0xffff0000) | $U($a) >> 16"},
    {kI32 | kScalar, 3, "($a << 8 >> 8) * ($a << 8 >> 8) + $a"},
    {kI32 | kScalar, 2, "high_product($a << 8 >> 8, $a << 8 >> 8)"},
    {kI32 | kScalar, 3, "u8($a >> 8) + i16($a >> 16)"},
    {kI32 | kScalar, 2, "dot<i8>($a, $a, $a)"},
    {kI32 | kScalar, 2, "dot<u8>($a, $a, $a)"},
    {kI32 | kScalar, 2, "dot<i16>($a, $a, $a)"},
    {kI32 | kScalar, 2, "dot<u16>($a, $a, $a)"},
    {kI32 | kScalar, 2, "buffer_load(in, $i * 4)"},
    {kI64 | kScalar, 5, "u64($u) * $u + $a"},
    {kI64 | kScalar, 5, "i64(i32($u)) * i32($u) + $a"},
    {kI64 | kScalar, 3, "u64($u) << 32 | $u"},

    {kIeee | kBoth, 20, "fused($a, $a, $a)"},
    {kIeee | kBoth, 5, "fused($T(-$a), $a, __builtin_elementwise_abs($a))"},
    {kF32 | kBoth, 6, "fused(convert<$T>(convert<Parts<$T>::With<f16>>($o)), $a, $a)"},
    {kFloat | kBoth, 6, "__builtin_elementwise_abs($a)"},
    {kFloat | kScalar, 5, "$a / $a"},
    {kFloat | kScalar, 3, "__builtin_elementwise_sqrt(__builtin_elementwise_abs($a))"},
    {kFloat | kBoth, 4, "settled(fmin($a, $a))"},
    {kFloat | kBoth, 4, "settled(fmax($a, $a))"},
    {kFloat | kBoth, 2, "settled(fmin(fmin($a, $a), $a))"},
    {kFloat | kBoth, 2, "settled(fmax(fmax($a, $a), $a))"},
    {kFloat | kBoth, 2, "settled(fmax(fmin($a, $a), $a))"},
    {kFloat | kBoth, 2, "settled(fmin(fmax($a, $k), $k))"},
    {kFloat | kBoth, 4, "settled(fmin(fmax($a, $T(0)), $T(1)))"},
    {kIeee | kBoth, 2, "__builtin_elementwise_minimum($a, $a)"},
    {kIeee | kBoth, 2, "__builtin_elementwise_maximum(__builtin_elementwise_maximum($a, $a), $a)"},
    {kIeee | kBoth, 2, "__builtin_elementwise_maximum(__builtin_elementwise_minimum($a, $a), $a)"},
    {kFloat | kBoth, 3, "__builtin_elementwise_copysign($a, $x == $x ? $x : $T(1))"},
    {kFloat | kBoth, 3, "$x - __builtin_elementwise_floor($x)"},
    {kFloat | kBoth, 2, "__builtin_elementwise_ceil($a)"},
    {kFloat | kBoth, 2, "__builtin_elementwise_trunc($a)"},
    {kFloat | kBoth, 2, "__builtin_elementwise_rint($a)"},
    {kFloat | kScalar, 1, "__builtin_elementwise_round($a)"},
    {kFloat | kBoth, 3, "from_bits<$T>($b)"},
    {kIeee | kScalar, 4, "scaled($a, i8($u) >> 2)"},
    {kIeee | kScalar, 2, "fraction_plus_exponent($a)"},
    {kF32 | kScalar, 2, "f32(u8($u >> $d % 4 * 8))"},
};

constexpr std::string_view kScalarNames[] = {"i8",  "u8",  "i16", "u16", "i16",  "u16", "i32", "u32", "i32",
                                             "i64", "u64", "f16", "f16", "bf16", "f32", "f32", "f32", "f64"};

// Addresses that climb evenly from lane to lane have paths of their own in the executor, so most indices do.
constexpr std::string_view kIndices[] = {"id",        "id",         "item",      "(id + $k)",  "(id * $d + $d)",
                                         "($k - id)", "(id >> $d)", "(id ^ $d)", "(id << $d)", "$u"};
constexpr std::string_view kLoads[] = {"*input<$T>(in, $i)", "*input<$T>(in, $i)", "input<$T>(in, $i)[$d]",
                                       "input<$T>(in + 256, $i)[-$d]", "__builtin_nontemporal_load(input<$T>(in, $i))"};

u32 domain_of(Type type) {
  const u32 width = type.is_integer()                                    ? type.scalar->size
                    : type.scalar->kind == ScalarType::Kind::kBrainFloat ? kBf16
                                                                         : type.scalar->size * kF16 / 2;
  return width | (type.lanes == 1 ? kScalar : kVector);
}

Type of_width(char kind, Type type) { return Type::named(fmt::format("{}{}", kind, type.width()), type.lanes); }

}  // namespace

std::string Type::name() const {
  return lanes == 1 ? std::string(scalar->name) : fmt::format("{}x{}", scalar->name, lanes);
}

Type Expressions::any_type() {
  Type type = Type::named(dice_.one_of(kScalarNames));
  if (dice_.percent(type.width() == 16 ? 40 : 20)) type.lanes = dice_.one_of({2, 2, 2, 2, 2, 2, 4, 4, 4, 8});
  type.lanes = std::min(type.lanes, kLargestValueBytes / type.scalar->size);
  return type;
}

std::vector<const Variable*> Expressions::usable_variables() const {
  std::vector<const Variable*> usable;
  for (const Variable& variable : scope.variables) {
    if (variable.uniform || !only_uniform_) usable.push_back(&variable);
  }
  return usable;
}

// Mostly that of a variable, so that results feed each other.
Type Expressions::likely_type(u32 lanes) {
  std::vector<const Variable*> alike = usable_variables();
  std::erase_if(alike, [&](const Variable* variable) { return variable->type.lanes != lanes; });
  if (!alike.empty() && dice_.percent(80)) return dice_.one_of(alike)->type;
  for (;;) {
    const Type type = Type::named(dice_.one_of(kScalarNames), lanes);
    if (type.bytes() <= kLargestValueBytes) return type;
  }
}

Type Expressions::reinterpreted(Type type) {
  for (;;) {
    Type other = Type::named(dice_.one_of(kScalarNames));
    other.lanes = type.bytes() / other.scalar->size;
    if (other.is_integer() && other.lanes != 0 && other.lanes <= 8) return other;
  }
}

std::string Expressions::constant(Type type) {
  if (type.lanes != 1 && dice_.percent(50)) {
    std::vector<std::string> elements(type.lanes);
    for (std::string& element : elements) element = constant(type.element());
    return fmt::format("({}{{{}}})", type.name(), fmt::join(elements, ", "));
  }
  std::string text;
  if (type.is_integer()) {
    text = fmt::format("{:#x}", awkward_integer(dice_, type.width()) & low_bits(type.width()));
  } else {
    // The first are those that an instruction can hold without a literal.
    const f64 any = (f64(dice_.below(2001)) - 1000) / 64;
    text = fmt::format("{:#}",
                       dice_.one_of({0.0, 0.5, 1.0, -1.0, 2.0, -4.0, 0.15915494309189532, -0.0, any, any, any / 7}));
  }
  text = fmt::format("{}({})", type.scalar->name, text);
  return type.lanes == 1 ? text : fmt::format("{}({})", type.name(), text);
}

std::string Expressions::index() {
  return fill(only_uniform_ || dice_.percent(10) ? "(group + $k)" : dice_.one_of(kIndices), Type::named("u32"), 0);
}

std::string Expressions::own_cell(const Array& array) {
  const Type number = Type::named("u32");
  if (array.length != 0) return fill(fmt::format("{}[$u % {}]", array.name, array.length), number, 0);
  const std::string which = fill(dice_.one_of({"0", "1", "$u % 2"}), number, 0);
  return array.cells_adjacent ? fmt::format("{}[item * 2 + {}]", array.name, which)
                              : fmt::format("{}[item + {} * kItems]", array.name, which);
}

std::string Expressions::leaf(Type type) {
  if (dice_.percent(12)) return constant(type);
  for (const std::vector<Array>* arrays : {&scope.private_arrays, &scope.lds_arrays}) {
    for (const Array& array : *arrays) {
      if (array.type == type && !only_uniform_ && dice_.percent(12)) return own_cell(array);
    }
  }
  std::vector<const Variable*> same = usable_variables();
  std::erase_if(same, [&](const Variable* variable) { return variable->type != type; });
  if (!same.empty() && dice_.percent(same.size() == 1 ? 65 : 90)) {
    return dice_.weighted(same, [](const Variable* variable) { return variable->assignable ? 3U : 1U; })->name;
  }
  return '(' + fill(dice_.one_of(kLoads), type, 0) + ')';
}

std::string Expressions::condition(u32 depth) {
  if (depth != 0 && dice_.percent(25)) {
    return fill(dice_.one_of({"($c && $c)", "($c || $c)", "($c != $c)", "bool($c & !$c)"}), Type::named("u32"), depth);
  }
  if (!only_uniform_ && dice_.percent(15)) {
    return fill(dice_.one_of({"(item < $d * 9)", "(item % 3 == 0)", "bool(id >> $d & 1)"}), Type::named("u32"), 0);
  }
  const Type type = likely_type(1);
  if (dice_.percent(20)) {
    // The two lowest classes are the kinds of NaN.
    const u32 classes = dice_.below(1024) & ~3U;
    return fill(type.is_integer() ? "bool($a >> $s & 1)"
                                  : fmt::format("bool(__builtin_isfpclass($a, {}))", classes | dice_.one_of({0U, 3U})),
                type, depth);
  }
  return fill(dice_.one_of({"($a < $a)", "($a <= $a)", "($a > $a)", "($a >= $a)", "!($a < $a)", "!($a >= $a)",
                            "($a == $a)", "($a != $a)"}),
              type, depth);
}

std::string Expressions::call(const Function& function, u32 depth) {
  std::string callee = function.name;
  for (const Function& other : scope.functions) {
    if (other.name != function.name && other.parameters == function.parameters && other.result == function.result &&
        dice_.percent(50)) {
      callee = fmt::format("({} ? {} : {})", condition(0), callee, other.name);
    }
  }
  std::string text = callee + "(in, item, group, id";
  for (const Type type : function.parameters) text += ", " + any(type, depth / 2);
  return text + ')';
}

std::string Expressions::any(Type type, u32 depth) {
  if (depth == 0) return leaf(type);
  for (const Function& function : scope.functions) {
    if (function.result == type && !only_uniform_ && dice_.percent(12)) return call(function, depth);
  }
  const u32 domain = domain_of(type);
  const Pattern& pattern = dice_.weighted(
      kPatterns, [&](const Pattern& each) { return (each.domain & domain) == domain ? each.weight : 0; });
  return fmt::format("{}({})", type.name(), fill(pattern.text, type, depth));
}

std::string Expressions::uniform(std::string_view pattern, Type type, u32 depth) {
  const bool before = std::exchange(only_uniform_, true);
  std::string text = fill(pattern, type, depth);
  only_uniform_ = before;
  return text;
}

std::string Expressions::fill(std::string_view pattern, Type type, u32 depth, Bindings bound) {
  std::string text;
  for (size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] != '$') {
      text += pattern[at];
      continue;
    }
    const char letter = pattern[++at];
    if (letter >= 'x' && !bound.contains(letter)) bound[letter] = leaf(type);
    text += bound.contains(letter) ? bound[letter] : hole(letter, type, depth == 0 ? 0 : dice_.below(depth));
  }
  return text;
}

std::string Expressions::hole(char letter, Type type, u32 depth) {
  switch (letter) {
    case 'a':
      return any(type, depth);
    case 'k':
      return constant(type);
    case 's':
      return std::to_string(dice_.percent(30) ? dice_.below(type.scalar->size) * 8 : dice_.below(type.width()));
    case 'T':
      return type.name();
    case 'm':
      return std::to_string(type.width() - 1);
    case 'U':
      return of_width('u', type).name();
    case 'c':
      return condition(depth);
    case 'u':
      return any(Type::named("u32"), depth);
    case 'i':
      return index();
    case 'd':
      return std::to_string(dice_.below(8));
    case 'o':
      return any(likely_type(type.lanes), depth);
    case 'w':
      return any(reinterpreted(type), depth);
    case 'e':
      return any(type.element(), depth);
    case 'l':
      return std::to_string(type.lanes);
    case 'v':
      return any({type.scalar, 4}, 0);
    case 'h': {
      std::string text = fill("__builtin_shufflevector($a, $a", type, depth + 1);
      for (u32 lane = 0; lane < type.lanes; ++lane) text += fmt::format(", {}", dice_.below(2 * type.lanes));
      return text + ')';
    }
    case 'b':
      return any(of_width('u', type), depth);
    case 'f':
      return any(of_width('f', type), depth);
    default:
      throw std::logic_error(fmt::format("a pattern has the unknown hole ${}", letter));
  }
}

}  // namespace wavetank::random_kernels
