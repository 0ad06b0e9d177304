#include "engine/code_store.h"

#include <fmt/format.h>

#include <algorithm>

namespace wavetank {

using Kind = CacheFolder::Kind;

CodeStore::CodeStore(const EngineOptions& options, std::unique_ptr<Compiler> compiler, const EngineLog& log)
    : compiler_(std::move(compiler)),
      cache_(options.cache_folder, options.cache_bytes, [this, &log](std::string_view trouble) {
        if (log.is_on() && troubles_.emplace(trouble).second) log.write(fmt::format("cache: {}", trouble));
      }) {}

const Digest& CodeStore::identity() {
  if (!identity_) identity_ = digest_of({text_bytes(compiler_->identity())});
  return *identity_;
}

Digest CodeStore::key_of(std::span<const u8> plan) { return digest_of({identity(), plan}); }

Digest CodeStore::program() {
  std::error_code ignored;
  return key_of(text_bytes(std::filesystem::read_symlink("/proc/self/exe", ignored).native()));
}

std::vector<u8> CodeStore::compile(const Digest& key, std::span<const u8> plan) {
  std::vector<u8> code = compiler_->compile(plan);
  cache_.write(Kind::kCode, key, code);
  cache_.remove(Kind::kPlan, key);
  if (WaitingList list = WaitingList::read(cache_, program()); list.erase(key)) list.write(cache_, program());
  return code;
}

std::optional<std::vector<u8>> CodeStore::find(const Digest& key) const { return cache_.read(Kind::kCode, key); }

Heat CodeStore::earlier_heat(const Digest& key) {
  WaitingList list = WaitingList::read(cache_, program());
  const WaitingList::Entry* entry = list.find(key);
  return entry != nullptr ? Heat{.last_run = entry->last_run, .earlier_runs = entry->all_runs} : Heat{};
}

void CodeStore::record(std::span<const Waiting> plans, Duration room) {
  WaitingList list = WaitingList::read(cache_, program());
  list.room = room;
  for (const Waiting& waiting : plans) {
    WaitingList::Entry* entry = list.find(waiting.key);
    if (entry == nullptr) {
      cache_.write(Kind::kPlan, waiting.key, *waiting.plan);
      entry = &list.entries.emplace_back(waiting.key, cost_of_compiling(waiting.plan->size()));
    }
    entry->all_runs += waiting.unrecorded;
    entry->last_run = waiting.this_run;
  }
  list.write(cache_, program());
}

std::optional<CodeStore::Claimed> CodeStore::claim(Duration elapsed) {
  WaitingList list = WaitingList::read(cache_, program());
  const auto fits = [&](const WaitingList::Entry& entry) {
    return should_compile_ahead(entry.all_runs, entry.cost, list.room - elapsed);
  };
  for (;;) {
    const auto found = std::ranges::find_if(list.entries, fits);
    if (found == list.entries.end()) return std::nullopt;
    const Digest key = found->key;
    list.entries.erase(found);
    list.write(cache_, program());
    std::optional<std::vector<u8>> plan = cache_.read(Kind::kPlan, key);
    if (plan && !find(key)) return Claimed{key, std::move(*plan)};
  }
}

}  // namespace wavetank
