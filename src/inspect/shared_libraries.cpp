// ldd answers by running the program's own loader, which is unsafe for an unknown file and impossible for another
// machine's. So this follows the search order of ld.so(8): DT_RPATH of the file and of those that loaded it, unless
// it has a DT_RUNPATH; LD_LIBRARY_PATH; its DT_RUNPATH; the loader's cache; the default folders.

#include "inspect/shared_libraries.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "base/allowance.h"
#include "base/environment.h"
#include "base/error.h"
#include "binary/elf_file.h"
#include "binary/input_file.h"

namespace wavetank {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

constexpr std::string_view kRegistrationFunctions[] = {"__hipRegisterFatBinary", "__tgt_register_lib",
                                                       "GOMP_offload_register_ver", "__sycl_register_lib"};

struct DynamicFile {
  std::string path;
  u16 machine = EM_NONE;
  std::string soname;
  Strings needed, rpath;
  std::optional<Strings> runpath;
  bool registers_images = false;
};

// An empty entry is the current folder. Every library is looked for in every folder, so those that are absent or
// repeated are left out.
Strings split_search_path(std::string_view list, const std::string& origin) {
  Strings folders;
  std::set<FileIdentity> seen;
  for (size_t start = 0; !list.empty() && start <= list.size();) {
    std::string folder(list.substr(start, list.find(':', start) - start));
    start += folder.size() + 1;
    for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"})
      if (const size_t at = folder.find(token); at != std::string::npos) folder.replace(at, token.size(), origin);
    if (folder.empty()) folder = ".";
    if (const auto identity = identify_file(folder); identity && seen.insert(*identity).second)
      folders.push_back(folder);
  }
  return folders;
}

bool imports_registration(const ElfFile& elf) {
  const Elf64_Shdr* table = elf.find_section(SHT_DYNSYM);
  if (!table) return false;
  const ByteView symbols = elf.contents(*table), names = elf.contents(elf.section(table->sh_link));
  Allowance allowance(elf.bytes(), "symbols' names");
  for (u64 at = 0; symbols.holds(at, sizeof(Elf64_Sym)); at += sizeof(Elf64_Sym)) {
    const auto symbol = symbols.read<Elf64_Sym>(at, "a symbol");
    if (symbol.st_shndx != SHN_UNDEF) continue;
    const std::string_view name = allowance.c_string(names, symbol.st_name, "a name");
    if (std::ranges::count(kRegistrationFunctions, name) != 0) return true;
  }
  return false;
}

// Nothing if the loader would pass the file over.
std::optional<DynamicFile> read_dynamic_file(const std::string& path, const std::string& origin) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return std::nullopt;
  try {
    const FileBytes mapped = map_file(path);
    if (!ElfFile::has_magic(mapped.bytes) || !ElfFile::is_64_bit_little_endian(mapped.bytes)) return std::nullopt;
    const ElfFile elf(mapped.bytes);
    const Elf64_Shdr* section = elf.find_section(SHT_DYNAMIC);
    if (!section) return std::nullopt;

    DynamicFile file{.path = path, .machine = elf.header().e_machine, .registers_images = imports_registration(elf)};
    const ByteView entries = elf.contents(*section), names = elf.contents(elf.section(section->sh_link));
    Allowance allowance(elf.bytes(), "libraries' names");
    for (u64 at = 0; entries.holds(at, sizeof(Elf64_Dyn)); at += sizeof(Elf64_Dyn)) {
      const auto entry = entries.read<Elf64_Dyn>(at, "a dynamic entry");
      const auto text = [&] { return allowance.c_string(names, entry.d_un.d_val, "a name"); };
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_NEEDED) file.needed.emplace_back(text());
      if (entry.d_tag == DT_SONAME) file.soname = text();
      if (entry.d_tag == DT_RPATH) file.rpath = split_search_path(text(), origin);
      if (entry.d_tag == DT_RUNPATH) file.runpath = split_search_path(text(), origin);
    }
    if (file.runpath) file.rpath.clear();
    return file;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// The paths that ldconfig has recorded for a name, one for each architecture.
Strings cached_paths(ByteView cache, std::string_view name) {
  struct Entry {
    u32 flags, name, path, unused;
    u64 capabilities;
  };
  constexpr u64 kCountOffset = 20, kFirstEntry = 48;
  Strings paths;
  if (!cache.text().starts_with("glibc-ld.so.cache1.1")) return paths;
  for (u32 i = 0, count = cache.read<u32>(kCountOffset, "a count"); i < count; ++i) {
    const auto entry = cache.read<Entry>(kFirstEntry + i * sizeof(Entry), "an entry of ld.so.cache");
    if (cache.c_string(entry.name, "a name") == name) paths.emplace_back(cache.c_string(entry.path, "a path"));
  }
  return paths;
}

class Search {
 public:
  Search(const DynamicFile& program, const std::string& origin)
      : environment_(split_search_path(variable("LD_LIBRARY_PATH"), origin)) {
    if (constexpr const char* kCache = "/etc/ld.so.cache"; fs::exists(kCache)) cache_ = map_file(kCache);
    if (const auto identity = identify_file(program.path)) is_loaded_[*identity] = true;
  }

  struct Result {
    bool is_found = false;
    std::optional<DynamicFile> library;  // Absent too if it was found before, under another name.
  };

  Result find(const std::string& name, const DynamicFile& user) {
    for (const std::string& path : candidates(name, user)) {
      const std::optional<FileIdentity> identity = identify_file(path);
      if (!identity) continue;
      const auto [known, is_new] = is_loaded_.try_emplace(*identity, false);
      if (known->second) return {.is_found = true};
      if (!is_new) continue;
      std::optional<DynamicFile> library = read_dynamic_file(path, fs::path(path).parent_path());
      known->second = library && library->machine == user.machine;
      if (known->second) return {.is_found = true, .library = std::move(library)};
    }
    return {};
  }

 private:
  Strings candidates(const std::string& name, const DynamicFile& user) const {
    if (name.find('/') != std::string::npos) return {name};
    Strings paths;
    const auto add = [&](const Strings& folders) {
      for (const std::string& folder : folders) paths.push_back(fs::path(folder) / name);
    };
    if (!user.runpath) add(user.rpath);
    add(environment_);
    if (user.runpath) add(*user.runpath);
    std::ranges::move(cached_paths(cache_.bytes, name), std::back_inserter(paths));
    add({"/lib64", "/usr/lib64", "/lib", "/usr/lib"});
    return paths;
  }

  Strings environment_;
  FileBytes cache_;
  std::map<FileIdentity, bool> is_loaded_;  // Of each file that has been tried.
};

}  // namespace

LinkedLibraries find_linked_libraries(const std::string& path) {
  // A program's $ORIGIN is where it really is, whatever link it was started through.
  std::error_code ignored;
  const std::string origin = fs::canonical(path, ignored).parent_path();
  std::optional<DynamicFile> program = read_dynamic_file(path, origin);
  if (!program) return {};

  Search search(*program, origin);
  LinkedLibraries libraries;
  std::set<std::string> loaded = {program->soname};
  for (std::deque<DynamicFile> queue = {*program}; !queue.empty(); queue.pop_front()) {
    const DynamicFile& user = queue.front();
    for (const std::string& name : user.needed) {
      if (!loaded.insert(name).second) continue;
      auto [is_found, library] = search.find(name, user);
      if (!is_found) libraries.missing.push_back(fmt::format("{}, needed by {}", name, user.path));
      if (!library) continue;
      libraries.found.push_back({library->path, library->registers_images});
      library->rpath.insert(library->rpath.end(), user.rpath.begin(), user.rpath.end());
      queue.push_back(std::move(*library));
    }
  }
  return libraries;
}

}  // namespace wavetank
