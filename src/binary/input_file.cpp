#include "binary/input_file.h"

#include <llvm/Object/Archive.h>
#include <llvm/Support/MemoryBuffer.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/error.h"

namespace wavetank {

FileBytes map_file(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) throw Error("{}", error ? error.message() : "not a regular file");
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false, /*RequiresNullTerminator=*/false);
  if (!opened) throw Error("{}", opened.getError().message());
  const std::shared_ptr<llvm::MemoryBuffer> buffer = std::move(*opened);
  return {buffer, {buffer->getBufferStart(), buffer->getBufferSize()}};
}

std::optional<FileIdentity> identify_file(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileIdentity{status.st_dev, status.st_ino};
}

bool is_archive(ByteView bytes) {
  return bytes.text().starts_with(llvm::object::ArchiveMagic) ||
         bytes.text().starts_with(llvm::object::ThinArchiveMagic);
}

void for_each_member(const std::string& path, ByteView archive,
                     const std::function<void(const ArchiveMember&)>& visit) {
  u64 offset = 0;
  const auto take = [&](auto expected) {
    if (!expected)
      archive.throw_expected(offset, fmt::format("an archive member ({})", llvm::toString(expected.takeError())));
    return std::move(*expected);
  };

  const auto reader = take(llvm::object::Archive::create({archive.text(), path}));
  llvm::Error error = llvm::Error::success();
  auto first = reader->child_begin(error);
  if (error) take(llvm::Expected<bool>(std::move(error)));
  for (auto child = *first; child != *reader->child_end(); child = take(child.getNext())) {
    offset = child.getChildOffset();
    ArchiveMember member{take(child.getName()).str()};
    if (reader->isThin()) {
      member.path = take(child.getFullName());
    } else {
      // A member that is cut short may still hold whole images.
      const ByteView rest = archive.from(child.getDataOffset(), "an archive member");
      member.bytes = rest.slice(0, std::min<u64>(take(child.getSize()), rest.size()), "an archive member");
    }
    visit(member);
  }
}

}  // namespace wavetank
