// Compilers interleave an idiom's instructions with others, and reuse registers within it. So this follows values, each
// known by its register and the site that wrote it, through a run of sites that have the same EXEC and mode.
//
// The idiom's step takes the place of its last instruction, the root. Its other parts go, unless something else reads
// them. The step then reads its operands later than they were read before. Where one has been overwritten by then, a
// part that has gone makes room for a copy into a hidden register. Failing that, the idiom is left as it is.
#include "exec/lower/fusion.h"

#include <algorithm>
#include <map>

#include "exec/lower/idioms.h"
#include "exec/lower/rules.h"

namespace wavetank {
namespace {

constexpr Opcode kMove{"", "v_mov_b32"};
constexpr Operand kZero{.kind = Operand::Kind::kInteger, .dwords = 1};

// Counted from the start of the run.
using Position = int;
constexpr Position kBeforeRun = -1;

struct Value {
  Operand operand;
  std::array<Position, 2> writers{kBeforeRun, kBeforeRun};  // By dword. One that has a single dword repeats it.

  bool operator==(const Value& other) const {
    return same_place(operand, other.operand) && writers == other.writers && operand.neg == other.operand.neg &&
           operand.abs == other.operand.abs;
  }
  static bool same_place(const Operand& a, const Operand& b) {
    return a.kind == b.kind && a.index == b.index && a.value == b.value && a.dwords == b.dwords;
  }
};

struct Match {
  const Idiom* idiom = nullptr;
  std::array<std::optional<Value>, 3> operands;
  std::vector<Position> parts;  // Without the root.
};

// What is known of one site.
struct Node {
  const VectorOperation* operation = nullptr;  // If it is one, without modifiers.
  std::vector<Value> sources;                  // As in a Pattern.
  std::optional<Value> negated;                // If its result is zero less this.
  std::vector<Position> reads_from;
  u32 readers = 0;
  bool outlives_run = false;

  std::optional<Match> match;  // If it is a root.
  bool is_gone = false;
};

// Only doubles may have neg and abs.
bool is_plain(Instruction instruction) {
  if (instruction.opcode->operation.ends_with("_f64"))
    for (Operand& source : instruction.src) source.neg = source.abs = false;
  return is_unmodified(instruction);
}

class Run {
 public:
  Run(FlowGraph& graph, const Rules& rules, size_t begin, size_t end, const Live& after)
      : graph_(graph), rules_(rules), begin_(begin), nodes_(end - begin) {
    follow_values();
    RegisterSet overwritten;
    for (Position at = size(); at-- > 0;) {
      nodes_[at].outlives_run = after.needs(use(at).writes & ~overwritten);
      overwritten |= use(at).writes;
    }
  }

  void fuse() {
    for (Position at = 0; at < size(); ++at) nodes_[at].match = find_match(at);
    if (std::ranges::none_of(nodes_, [](const Node& node) { return node.match.has_value(); })) return;
    do {
      find_gone();
    } while (!plan());

    for (Position at = 0; at < size(); ++at)
      if (nodes_[at].is_gone) graph_.remove(begin_ + at);
    for (const auto& [at, by] : replacements_) {
      graph_.sites[begin_ + at].may_overwrite_inactive |= by.opcode == &kMove;
      graph_.replace(begin_ + at, by);
    }
  }

 private:
  using Goals = std::vector<std::pair<const Pattern*, Value>>;

  Position size() const { return Position(nodes_.size()); }
  const Instruction& instruction(Position at) const { return *graph_.sites[begin_ + at].instruction; }
  const RegisterUse& use(Position at) const { return graph_.uses[begin_ + at]; }
  RegisterSet registers(const Operand& operand) const { return registers_of(graph_.traits, operand); }

  void follow_values() {
    std::vector<Position> writers(RegisterSet().size(), kBeforeRun);
    const auto value_of = [&](const Operand& operand) -> Value {
      const std::optional<u32> first = first_register(graph_.traits, operand);
      if (!first) return {operand};
      return {operand, {writers[*first], writers[*first + operand.dwords - 1]}};
    };
    for (Position at = 0; at < size(); ++at) {
      Node& node = nodes_[at];
      describe(node, instruction(at), value_of);
      const RegisterSet &reads = use(at).reads, &writes = use(at).writes;
      for (size_t i = reads._Find_first(); i < reads.size(); i = reads._Find_next(i)) {
        if (writers[i] == kBeforeRun || std::ranges::count(node.reads_from, writers[i]) != 0) continue;
        node.reads_from.push_back(writers[i]);
        ++nodes_[writers[i]].readers;
      }
      for (size_t i = writes._Find_first(); i < writes.size(); i = writes._Find_next(i)) writers[i] = at;
    }
  }

  template <typename ValueOf>
  void describe(Node& node, const Instruction& instruction, ValueOf value_of) const {
    // Instructions write the scalar registers from here on without naming them.
    const auto is_unnamed = [](const Operand& source) {
      return source.kind == Operand::Kind::kScalar && source.index >= kTtmp0;
    };
    if (!is_plain(instruction) || std::ranges::any_of(instruction.src, is_unnamed)) return;
    if (instruction.opcode->operation == "s_sub_i32" && Value::same_place(instruction.src[0], kZero))
      node.negated = value_of(instruction.src[1]);

    node.operation = plain_operation(rules_, instruction);
    if (node.operation == nullptr) return;
    for (unsigned i = 0; i < node.operation->signature.source_count; ++i)
      node.sources.push_back(value_of(instruction.src[matching_source(*node.operation, i)]));
    if (node.operation->signature.reads_flag) node.sources.push_back(value_of(instruction.mask_src));
    if (is(node, "v_sub_u32") && Value::same_place(node.sources[0].operand, kZero)) node.negated = node.sources[1];
    // Patterns have no inverted comparisons.
    if (is(node, "v_cndmask_b32"))
      if (const Node* test = maker_of(node.sources[2]); test != nullptr && test->operation != nullptr)
        if (test->operation->has(VectorOperation::kInverted)) std::swap(node.sources[0], node.sources[1]);
  }

  // Several names share a handler, such as v_sub_u32 and v_subrev_u32.
  bool is(const Node& node, std::string_view operation) const {
    return node.operation != nullptr && node.operation->run == graph_.traits.handlers->operations.at(operation)->run;
  }

  // The site whose whole result this is, if any.
  const Node* maker_of(const Value& value) const {
    const Position at = value.writers[0];
    if (at == kBeforeRun || at != value.writers[1]) return nullptr;
    const Instruction& writer = instruction(at);
    return Value::same_place(value.operand, writer.dst ? writer.dst : writer.mask_dst) ? &nodes_[at] : nullptr;
  }

  std::optional<Match> find_match(Position root) const {
    if (nodes_[root].operation == nullptr) return std::nullopt;
    const auto is_private = [&](Position part) { return nodes_[part].readers == 1 && !nodes_[part].outlives_run; };
    for (const Idiom& idiom : idioms()) {
      if (!is(nodes_[root], idiom.pattern.operation)) continue;
      const auto pays = [&](const Match& match) {
        return idiom.is_long || std::ranges::all_of(match.parts, is_private);
      };
      if (auto match = descend({&idiom}, {}, idiom.pattern, nodes_[root], pays)) return match;
    }
    return std::nullopt;
  }

  // These two search with backtracking, since an operation that commutes may match in a way that fails only later.
  template <typename Accept>
  std::optional<Match> descend(const Match& match, const Goals& goals, const Pattern& pattern, const Node& node,
                               Accept accept) const {
    for (size_t swapped = 0; swapped <= size_t{pattern.commutes}; ++swapped) {
      Goals more = goals;
      for (size_t i = 0; i < pattern.sources.size(); ++i)
        more.emplace_back(&pattern.sources[i], node.sources[i < 2 ? i ^ swapped : i]);
      if (auto whole = meet(match, std::move(more), accept)) return whole;
    }
    return std::nullopt;
  }

  template <typename Accept>
  std::optional<Match> meet(Match match, Goals goals, Accept accept) const {
    using enum Pattern::Kind;
    while (!goals.empty()) {
      const auto [pattern, value] = goals.back();
      goals.pop_back();
      const Operand& operand = value.operand;
      const bool is_operand = pattern->kind == kOperand || pattern->kind == kShift;
      if (!is_operand && (operand.abs || operand.neg != pattern->neg)) return std::nullopt;
      if (pattern->kind == kOneHalf) {
        if (operand.kind != Operand::Kind::kFloat || kInlineFloats[operand.index] != 0.5) return std::nullopt;
      } else if (pattern->kind == kConstant) {
        const bool is_number = operand.kind == Operand::Kind::kInteger || operand.kind == Operand::Kind::kLiteral;
        if (!is_number || operand.value != pattern->value) return std::nullopt;
      } else if (is_operand) {
        if (pattern->kind == kShift && (operand.kind != Operand::Kind::kInteger || u64(operand.value) > 4))
          return std::nullopt;
        std::optional<Value>& bound = match.operands.at(pattern->value);
        if (bound.value_or(value) != value) return std::nullopt;
        bound = value;
      } else {
        const Node* const node = maker_of(value);
        if (node == nullptr ||
            !(pattern->kind == kNegation ? node->negated.has_value() : is(*node, pattern->operation)))
          return std::nullopt;
        // A scalar instruction stays, since it sets SCC too.
        if (node->operation != nullptr) match.parts.push_back(value.writers[0]);
        if (pattern->kind == kOperation) return descend(match, goals, *pattern, *node, accept);
        goals.emplace_back(pattern->sources.data(), *node->negated);
      }
    }
    return accept(match) ? std::optional(match) : std::nullopt;
  }

  void find_gone() {
    std::vector<bool> is_part(size()), is_read(size());
    for (Position at = size(); at-- > 0;) {
      Node& node = nodes_[at];
      node.is_gone = is_part[at] && !is_read[at] && !node.outlives_run;
      if (node.is_gone) continue;
      if (!node.match) {
        for (const Position writer : node.reads_from) is_read[writer] = true;
        continue;
      }
      for (const Position part : node.match->parts) is_part[part] = true;
      for (const std::optional<Value>& operand : node.match->operands)
        for (const Position writer : operand.value_or(Value{}).writers)
          if (writer != kBeforeRun) is_read[writer] = true;
    }
  }

  // Returns false if it had to give up some matches, which changes what can go.
  bool plan() {
    replacements_.clear();
    // VOPD pairs use the hidden registers too.
    const Operand hidden{.kind = Operand::Kind::kVgpr, .dwords = 2, .index = kHiddenRegister};
    hidden_free_from_.fill(first_overwrite({hidden}, size()) < size() ? size() : 0);

    bool is_whole = true;
    for (Position root = 0; root < size(); ++root) {
      std::optional<Match>& match = nodes_[root].match;
      if (!match || nodes_[root].is_gone) continue;
      Instruction fused{.opcode = &match->idiom->opcode, .format = Format::kVop3, .dst = instruction(root).dst};
      for (unsigned i = 0; i < plain_operation(rules_, fused)->signature.source_count; ++i) {
        fused.src.at(i) = match->operands.at(i) ? operand_at(root, *match->operands.at(i)) : kZero;
        if (fused.src.at(i)) continue;
        match.reset();
        is_whole = false;
        break;
      }
      replacements_[root] = fused;
    }
    return is_whole;
  }

  // `limit` if there is none before that.
  Position first_overwrite(const Value& value, Position limit) const {
    const RegisterSet held = registers(value.operand);
    Position at = std::ranges::max(value.writers) + 1;
    while (at < limit && (nodes_[at].is_gone || (use(at).writes & held).none())) ++at;
    return at;
  }

  // Where the root can find a value. No operand if nowhere.
  Operand operand_at(Position root, const Value& value) {
    if (value.operand.is_constant()) return value.operand;
    const Position overwrite = first_overwrite(value, root);
    if (overwrite == root) return value.operand;

    const auto free_from = std::ranges::min_element(hidden_free_from_);
    if (!nodes_[root].match->idiom->is_long || value.operand.dwords != 1) return {};
    for (Position at = overwrite - 1; at > value.writers[0] && at >= *free_from; --at) {
      if (!nodes_[at].is_gone || replacements_.contains(at)) continue;
      const Operand copy{.kind = Operand::Kind::kVgpr,
                         .dwords = 1,
                         .index = u16(kHiddenRegister + (free_from - hidden_free_from_.begin()))};
      replacements_[at] = {.opcode = &kMove, .format = Format::kVop1, .dst = copy, .src = {value.operand}};
      *free_from = root;
      return copy;
    }
    return {};
  }

  FlowGraph& graph_;
  const Rules& rules_;
  size_t begin_;
  std::vector<Node> nodes_;
  std::map<Position, Instruction> replacements_;
  std::array<Position, kMaxVectorRegisters - kHiddenRegister> hidden_free_from_{};
};

bool ends_run(const Site& site, const RegisterUse& use) {
  return !site.instruction || site.parting || use.opaque || use.exec_change != RegisterUse::ExecChange::kNone ||
         starts_with_any(site.instruction->opcode->operation, {"s_setreg", "s_round_mode", "s_denorm_mode"});
}

}  // namespace

void fuse_idioms(FlowGraph& graph, const std::vector<Live>& after_blocks) {
  const Rules& rules = rules_for(*graph.traits.handlers);
  for (size_t index = 0; index < graph.blocks.size(); ++index) {
    const Block& block = graph.blocks[index];
    Live live = after_blocks[index];
    for (size_t end = block.end; end > block.begin;) {
      size_t begin = end;
      while (begin > block.begin && !ends_run(graph.sites[begin - 1], graph.uses[begin - 1])) --begin;
      const Live after = live;
      const size_t next_end = std::max(begin, block.begin + 1) - 1;
      live.step_back(graph, next_end, end);
      if (end - begin > 1) Run(graph, rules, begin, end, after).fuse();
      end = next_end;
    }
  }
}

}  // namespace wavetank
