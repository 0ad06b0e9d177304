// Reads opcodes.inc, whose syntax docs/decoder.md describes. The table is text because text compiles in no time, needs
// no relocations in a shared library, and takes about a millisecond to read.
#include "isa/opcode_table.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "base/error.h"

namespace wavetank {
namespace {

constexpr char kTableText[] =
#include "isa/opcodes.inc"
    ;

constexpr std::string_view kRoleNames[] = {"dst",    "mask_dst", "src0",    "src1", "src2",    "scale0",
                                           "scale1", "mask_src", "address", "base", "soffset", "imm"};
constexpr std::string_view kTypeNames[] = {"", "i16", "b16", "f16x2", "i64", "f64"};

// Removes the text up to the first `separator`, or all of it, and returns it.
std::string_view take(std::string_view& text, char separator) {
  const std::string_view taken = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), taken.size() + 1));
  return taken;
}

unsigned number(std::string_view text, int base = 10) {
  unsigned value = 0;
  std::from_chars(text.begin(), text.end(), value, base);
  return value;
}

size_t index_in(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw Error("the opcode table has an unknown word: {}", name);
  return found - names.begin();
}

Field field_named(std::string_view name) {
  static const auto fields = [] {
    std::unordered_map<std::string_view, Field> by_name;
    for (Field field{}; field < Field::kNone; ++field) by_name.emplace(field_name(field), field);
    return by_name;
  }();
  return fields.at(name);
}

// ROLE[=SOURCE][:KINDS DWORDS[/WAVE64 DWORDS][.TYPE]], in parentheses if hidden.
OperandForm parse_operand(std::string_view word, const Layout& layout, unsigned wave_size) {
  const bool hidden = word.starts_with('(');
  if (hidden) word = word.substr(1, word.size() - 2);
  std::string_view source = take(word, ':');
  const std::string_view role = take(source, '=');
  OperandForm operand{.role = Role(index_in(kRoleNames, role)), .hidden = hidden};

  if (source == "vcc") {
    operand.source = OperandForm::Source::kVcc;
  } else if (source == "literal") {
    operand.source = OperandForm::Source::kLiteral;
  } else {
    operand.bits = layout[field_named(source.empty() ? role : source)];
  }

  std::string_view shape = take(word, '.');
  operand.type = ConstantType(index_in(kTypeNames, word));
  const std::string_view kinds = shape.substr(0, shape.find_first_of("0123456789"));
  const auto takes = [&](char kind) { return kinds.find(kind) != std::string_view::npos; };
  operand.half = takes('h');
  operand.vgpr = takes('v') || operand.half;
  operand.agpr = takes('a');
  operand.scalar = takes('s');
  operand.constant = takes('c');
  if (takes('n')) operand.source = OperandForm::Source::kNumber;

  shape.remove_prefix(kinds.size());
  operand.dwords = number(take(shape, '/'));
  if (wave_size == 64 && !shape.empty()) operand.dwords = number(shape);
  if (operand.role == Role::kMaskDst || operand.role == Role::kMaskSrc) {
    operand.dwords = wave_size / 32;
    operand.scalar = true;
  }
  // Under an extension src0 is a VGPR, unless SDWA has a bit to say otherwise.
  if (layout.extension != Extension::kNone && operand.role == Role::kSrc0) operand.scalar = operand.constant = false;
  return operand;
}

bool parse_flag(std::string_view word, Form& form) {
  constexpr std::pair<std::string_view, bool Form::*> kFlags[] = {
      {"suffix", &Form::suffix},      {"accumulates", &Form::accumulates}, {"atomic", &Form::atomic},
      {"raw_sel", &Form::raw_op_sel}, {"whole_dst", &Form::whole_dst},     {"by_format", &Form::by_format}};
  for (const auto& [name, flag] : kFlags)
    if (word == name) return form.*flag = true;
  if (word != "graphics") return false;
  form.format = Format::kGraphics;
  return true;
}

void find_refused_bits(Form& form) {
  const Layout& layout = *form.layout;
  for (const Field field : form.modifiers) form.modifier_bits |= layout[field].mask();
  if (form.format == Format::kGraphics) return;
  for (Field field = kFirstListedModifier; field < Field::kOpSel0; ++field) form.refused_bits |= layout[field].mask();
  // Where op_sel means nothing, assemblers still set some of its bits.
  for (Field field = Field::kOpSel0; field < Field::kNone; ++field) form.refused_bits &= ~layout[field].mask();
  for (const OperandForm& operand : form.operands) form.refused_bits &= ~operand.bits.mask();
  form.refused_bits &= ~form.modifier_bits;
}

// OPERAND... ; FLAG... MODIFIER... [; EXTENSION MODIFIER...]... Nothing if the layout's extension is not among them.
std::optional<Form> parse_form(std::string_view signature, const Layout& layout, unsigned wave_size) {
  const auto for_each_word = [](std::string_view words, auto&& use) {
    while (!words.empty())
      if (const std::string_view word = take(words, ' '); !word.empty()) use(word);
  };
  Form form{.layout = &layout, .format = layout.format};
  const std::string_view operands = take(signature, ';');
  for_each_word(take(signature, ';'), [&](std::string_view word) {
    if (!parse_flag(word, form)) form.modifiers.push_back(field_named(word));
  });

  if (layout.extension != Extension::kNone) {
    std::string_view modifiers;
    do {
      if (signature.empty()) return std::nullopt;
      modifiers = take(signature, ';').substr(1);
    } while (take(modifiers, ' ') != extension_name(layout.extension));
    if (!modifiers.starts_with("same")) {
      form.modifiers.clear();
      for_each_word(modifiers, [&](std::string_view word) { form.modifiers.push_back(field_named(word)); });
    }
  }

  for_each_word(operands,
                [&](std::string_view word) { form.operands.push_back(parse_operand(word, layout, wave_size)); });
  find_refused_bits(form);
  return form;
}

// Finds `set` in words such as "803-950:1f,20" and returns its opcode numbers.
std::string_view numbers_on(std::string_view words, const InstructionSet& set) {
  const auto named = [](std::string_view name) {
    return &*std::ranges::find(instruction_sets(), name, [](const InstructionSet& s) { return s.name.substr(3); });
  };
  while (!words.empty()) {
    std::string_view numbers = take(words, ' ');
    std::string_view last = take(numbers, ':');
    const std::string_view first = take(last, '-');
    if (named(first) <= &set && &set <= named(last.empty() ? first : last)) return numbers;
  }
  return {};
}

void read_opcodes(OpcodeTable& table, const InstructionSet& set, unsigned wave_size) {
  std::unordered_map<std::string_view, const Opcode*> by_mnemonic;
  std::string_view signature;
  std::vector<std::pair<OpcodeTable::Encoding*, const Form*>> forms;  // Of that signature, once an opcode needs them.

  for (std::string_view text(kTableText, sizeof kTableText - 1); !text.empty();) {
    std::string_view line = take(text, '\n');
    if (!line.starts_with(' ')) {
      signature = line;
      forms.clear();
      continue;
    }
    line.remove_prefix(2);
    std::string_view operation = take(line, ' ');
    std::string_view numbers = numbers_on(line, set);
    if (numbers.empty()) continue;

    const std::string_view mnemonic = take(operation, '=');
    const Opcode*& opcode = by_mnemonic[mnemonic];
    if (opcode == nullptr) {
      opcode = &table.opcode_storage.emplace_back(Opcode{mnemonic, operation.empty() ? mnemonic : operation});
      table.opcodes.push_back(opcode);
    }
    if (forms.empty()) {
      const std::string_view layout_name = take(signature, ' ');
      for (OpcodeTable::Encoding& encoding : table.encodings) {
        if (encoding.layout.name != layout_name) continue;
        if (std::optional<Form> form = parse_form(signature, encoding.layout, wave_size))
          forms.emplace_back(&encoding, &table.form_storage.emplace_back(std::move(*form)));
      }
    }
    while (!numbers.empty()) {
      const unsigned opcode_number = number(take(numbers, ','), 16);
      for (const auto& [encoding, form] : forms) encoding->entries.at(opcode_number) = {opcode, form};
    }
  }
}

std::array<ScalarCode, 256> scalar_codes_of(Gfx gfx) {
  using Kind = Operand::Kind;
  constexpr u8 kAnyWidth = 255;
  std::array<ScalarCode, 256> codes;
  const auto registers = [&](unsigned code, unsigned count, unsigned first) {
    for (unsigned i = 0; i < count; ++i) {
      // A pair starts at an even register, and anything longer at a multiple of four.
      const unsigned aligned = i % 2 != 0 ? 1 : i % 4 != 0 ? 2 : count;
      codes[code + i] = {Kind::kScalar, u8(std::min(aligned, count - i)), u16(first + i)};
    }
  };
  const auto special = [&](unsigned code, Special which) { codes[code] = {Kind::kSpecial, 2, u16(which), i16(code)}; };

  registers(0, gfx >= Gfx::k10 ? 106 : 102, 0);
  if (gfx < Gfx::k10) {
    registers(102, 2, kFlatScratch);
    registers(104, 2, kXnackMask);
  }
  registers(106, 2, kVcc);
  if (gfx == Gfx::k8) {
    for (unsigned code = 108; code < 112; ++code) special(code, Special::kOther);  // tba and tma
    registers(112, 12, kTtmp0);
  } else {
    registers(108, 16, kTtmp0);
  }
  registers(gfx >= Gfx::k11 ? 125 : 124, 1, kM0);
  if (gfx >= Gfx::k10) codes[gfx >= Gfx::k11 ? 124 : 125] = {Kind::kNull, kAnyWidth};
  registers(126, 2, kExec);

  for (int value = -16; value <= 64; ++value)
    codes[value < 0 ? 192 - value : 128 + value] = {Kind::kInteger, kAnyWidth, 0, i16(value)};
  for (size_t index = 0; index < kInlineFloats.size(); ++index)
    codes[kFirstFloatCode + index] = {Kind::kFloat, kAnyWidth, u16(index)};
  codes[kLiteralCode] = {Kind::kLiteral, kAnyWidth};

  if (gfx >= Gfx::k9) {
    special(235, Special::kSharedBase);
    special(236, Special::kSharedLimit);
    special(237, Special::kPrivateBase);
    special(238, Special::kPrivateLimit);
  }
  if (gfx < Gfx::k11) {
    if (gfx >= Gfx::k9) special(239, Special::kOther);
    special(251, Special::kVccz);
    special(252, Special::kExecz);
  }
  special(253, Special::kScc);
  if (gfx < Gfx::k90a || gfx >= Gfx::k10) special(254, Special::kOther);  // lds_direct
  if (gfx == Gfx::k1250) {
    special(230, Special::kFlatScratchBaseLo);
    special(231, Special::kFlatScratchBaseHi);
    codes[231].most_dwords = 1;
    codes[kLiteral64Code] = {Kind::kLiteral, kAnyWidth};
  }
  return codes;
}

std::unique_ptr<OpcodeTable> build_table(const InstructionSet& set, unsigned wave_size) {
  auto table = std::make_unique<OpcodeTable>();
  table->gfx = set.gfx;
  table->scalar_codes = scalar_codes_of(set.gfx);
  for (const Layout& layout : layouts_of(set.gfx))
    table->encodings.push_back({layout, std::vector<OpcodeTable::Entry>(layout.opcode_count())});
  read_opcodes(*table, set, wave_size);

  constexpr BitRange kPrefix{32 - OpcodeTable::kPrefixBits, OpcodeTable::kPrefixBits};
  for (const OpcodeTable::Encoding& encoding : table->encodings) {
    if (encoding.layout.second_half) continue;
    const u32 mask = kPrefix.read(encoding.layout.mask), match = kPrefix.read(encoding.layout.match);
    for (u32 prefix = 0; prefix < table->by_prefix.size(); ++prefix)
      if ((prefix & mask) == match) table->by_prefix[prefix].push_back(&encoding);
  }
  return table;
}

}  // namespace

std::string_view role_name(Role role) { return kRoleNames[size_t(role)]; }

bool Form::has(Field modifier) const { return std::ranges::find(modifiers, modifier) != modifiers.end(); }

const OpcodeTable& opcode_table(const InstructionSet& set, unsigned wave_size) {
  static std::map<std::pair<const InstructionSet*, unsigned>, std::unique_ptr<OpcodeTable>> tables;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::unique_ptr<OpcodeTable>& table = tables[{&set, wave_size}];
  if (!table) table = build_table(set, wave_size);
  return *table;
}

}  // namespace wavetank
