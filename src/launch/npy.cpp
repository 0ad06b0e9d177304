#include "launch/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "base/bits.h"
#include "base/error.h"

namespace wavetank {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr u64 kVersionOffset = 6, kLengthOffset = 8, kHeaderAlignment = 64;

u64 product(u64 unit, const std::vector<u64>& shape) {
  if (std::ranges::count(shape, 0) != 0) return 0;
  for (const u64 extent : shape) {
    if (__builtin_mul_overflow(unit, extent, &unit)) throw Error("its shape is too large to count");
  }
  return unit;
}

std::string utf8_from_latin1(std::string_view text) {
  std::string converted;
  for (const u8 byte : text) {
    if (byte >= 0x80) converted += char(0xc0 | byte >> 6);
    converted += char(byte < 0x80 ? byte : byte & 0xbf);
  }
  return converted;
}

// Reads the few kinds of Python literal that NumPy writes.
class HeaderReader {
 public:
  explicit HeaderReader(ByteView header) : header_(header), text_(header.text()) {}

  NpyLayout read() {
    NpyLayout layout;
    std::optional<bool> fortran_order;
    bool has_shape = false;
    sequence('{', '}', [&] {
      const std::string_view key = string();
      expect(':');
      if (key == "descr") {
        skip_spaces();
        const size_t start = at_;
        layout.element_bytes = dtype(0, layout.scalar);
        layout.dtype = text_.substr(start, at_ - start);
      } else if (key == "shape") {
        layout.shape = shape();
        has_shape = true;
      } else if (key == "fortran_order") {
        fortran_order = take("True");
        if (!*fortran_order && !take("False")) fail("True or False");
      } else {
        fail("the key 'descr', 'fortran_order' or 'shape'");
      }
    });
    if (layout.dtype.empty() || !has_shape || !fortran_order) fail("the keys 'descr', 'fortran_order' and 'shape'");
    // With one long axis the two orders are the same.
    if (*fortran_order && std::ranges::count_if(layout.shape, [](u64 extent) { return extent > 1; }) > 1) {
      throw Error("it is in Fortran order; save numpy.ascontiguousarray(a), or a.T if the kernel takes columns first");
    }
    return layout;
  }

 private:
  [[noreturn]] void fail(std::string_view what) const {
    header_.throw_expected(at_, fmt::format("{} in the header", what));
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool is_next(char character) {
    skip_spaces();
    return text_.substr(at_).starts_with(character);
  }

  bool take(std::string_view word) {
    skip_spaces();
    if (!text_.substr(at_).starts_with(word)) return false;
    at_ += word.size();
    return true;
  }

  void expect(char character) {
    if (!take({&character, 1})) fail(fmt::format("'{}'", character));
  }

  template <typename Read>
  void sequence(char open, char close, Read read_item) {
    expect(open);
    while (!is_next(close)) {
      read_item();
      if (!take(",")) break;
    }
    expect(close);
  }

  // Escapes stay as they are: only the names of fields have any.
  std::string_view string() {
    const char quote = is_next('"') ? '"' : '\'';
    expect(quote);
    const size_t start = at_;
    while (at_ < text_.size() && text_[at_] != quote) at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_ >= text_.size()) header_.throw_expected(start, "the end of a string in the header");
    return text_.substr(start, at_++ - start);
  }

  std::vector<u64> shape() {
    std::vector<u64> extents;
    sequence('(', ')', [&] {
      if (extents.size() == kMostNpyDimensions) throw Error("it has more than {} dimensions", kMostNpyDimensions);
      const auto [end, error] = std::from_chars(text_.begin() + at_, text_.end(), extents.emplace_back());
      if (error != std::errc()) fail("the length of an axis");
      at_ = end - text_.begin();
      take("L");  // Python 2 wrote it.
    });
    return extents;
  }

  // Each of these returns a size.
  u64 dtype(u32 depth, const ScalarType*& scalar) {
    if (!is_next('[')) return simple_dtype(string(), scalar);
    if (depth == kMostNpyNesting) throw Error("its fields are nested more than {} deep", kMostNpyNesting);
    u64 size = 0;
    sequence('[', ']', [&] {
      if (__builtin_add_overflow(size, field(depth), &size)) throw Error("its fields are too large to count");
    });
    return size;
  }

  // (name, dtype) or (name, dtype, shape), where the name may be (title, name). Padding is a field too.
  u64 field(u32 depth) {
    expect('(');
    if (is_next('(')) {
      sequence('(', ')', [&] { string(); });
    } else {
      string();
    }
    expect(',');
    const ScalarType* ignored = nullptr;
    u64 size = dtype(depth + 1, ignored);
    if (take(",") && is_next('(')) size = product(size, shape());
    expect(')');
    return size;
  }

  // Such as "<f4": a byte order, a kind and a size.
  static u64 simple_dtype(std::string_view whole, const ScalarType*& scalar) {
    std::string_view rest = whole.substr(std::min(whole.find_first_not_of("<>|="), whole.size()));
    if (rest.starts_with('O')) throw Error("it holds Python objects; save an array of numbers");
    const char kind = rest.empty() ? '?' : rest.front();
    rest = rest.substr(rest.empty() ? 0 : 1);
    if (kind == 'M' || kind == 'm') rest = rest.substr(0, rest.find('['));  // A time's unit.
    u32 size = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), size);
    if (error != std::errc() || end != rest.end() || std::string_view("biufcmMSUV").find(kind) == std::string::npos) {
      throw Error("its dtype '{}' is unknown", whole.substr(0, 32));
    }
    const u64 bytes = kind == 'U' ? u64{size} * 4 : size;
    if (whole.starts_with('>') && bytes > 1 && kind != 'S' && kind != 'V') {
      throw Error("its dtype '{}' is big-endian; save a.astype(a.dtype.newbyteorder('<'))", whole.substr(0, 32));
    }
    if (kind == 'f' && size > sizeof(f64)) throw Error("it holds long doubles, which no GPU has");
    scalar = kind == 'b'   ? find_scalar_type("bool")
             : kind == 'c' ? find_scalar_type(fmt::format("f{}", bytes * 4))
                           : find_scalar_type(fmt::format("{}{}", kind, bytes * 8));
    return bytes;
  }

  ByteView header_;
  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

NpyLayout NpyLayout::of(const ScalarType& type, std::vector<u64> shape) {
  return {fmt::format("'{}'", type.dtype), type.size, std::move(shape), &type};
}

u64 NpyLayout::bytes() const { return product(element_bytes, shape); }

NpyArray read_npy(ByteView file) {
  if (file.text().starts_with("PK")) throw Error("it is a .npz archive; save each array with numpy.save");
  if (!file.text().starts_with(kMagic)) throw Error("it is not a .npy file");
  const u8 version = file.read<u8>(kVersionOffset, "the version");
  if (version < 1 || version > 3) throw Error("it has version {} of the format, and only 1 to 3 are known", version);
  const u64 length = version == 1 ? file.read<u16>(kLengthOffset, "the header's length")
                                  : file.read<u32>(kLengthOffset, "the header's length");
  if (length > kMostNpyHeaderBytes) {
    throw Error("its header has {} bytes, and the limit is {}", length, kMostNpyHeaderBytes);
  }
  const u64 start = kLengthOffset + (version == 1 ? sizeof(u16) : sizeof(u32));

  NpyArray array{HeaderReader(file.slice(start, length, "the header")).read(),
                 file.from(start + length, "the elements")};
  if (version < 3) array.layout.dtype = utf8_from_latin1(array.layout.dtype);
  if (array.elements.size() != array.layout.bytes()) {
    throw Error("its shape ({}) needs {} bytes, but {} follow the header", fmt::join(array.layout.shape, ", "),
                array.layout.bytes(), array.elements.size());
  }
  return array;
}

std::string npy_header(const NpyLayout& layout) {
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", layout.dtype,
                                 fmt::join(layout.shape, ", "), layout.shape.size() == 1 ? "," : "");
  // Version 1 is the one that every reader knows.
  const bool is_ascii = std::ranges::all_of(text, [](u8 byte) { return byte < 0x80; });
  const u8 version = !is_ascii ? 3 : text.size() + kHeaderAlignment > low_bits(16) ? 2 : 1;
  const u64 length_bytes = version == 1 ? sizeof(u16) : sizeof(u32), start = kLengthOffset + length_bytes;
  const u64 length = round_up(start + text.size() + 1, kHeaderAlignment) - start;
  text.resize(length - 1, ' ');
  return std::string(kMagic) + char(version) + '\0' +
         std::string(reinterpret_cast<const char*>(&length), length_bytes) + text + '\n';
}

}  // namespace wavetank
