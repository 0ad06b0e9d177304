#include "binary/demangle.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

#include <cstdlib>

namespace wavetank {
namespace {

// The parser recurses once for each level of nesting, and a level can be one byte.
constexpr size_t kMaxMangledSize = 16 << 10;
constexpr size_t kMaxDemangledSize = 1 << 20;

// A mangled name can refer back to its earlier parts, so a few hundred bytes can stand for terabytes of text.
class BoundedOutput : public llvm::itanium_demangle::OutputBuffer {
 public:
  ~BoundedOutput() override { std::free(getBuffer()); }

  bool overflowed() const { return nodes_ > kMaxDemangledSize || getCurrentPosition() > kMaxDemangledSize; }

  void printLeft(const llvm::itanium_demangle::Node& node) override {
    ++nodes_;
    if (!overflowed()) OutputBuffer::printLeft(node);
  }

  void printRight(const llvm::itanium_demangle::Node& node) override {
    if (!overflowed()) OutputBuffer::printRight(node);
  }

 private:
  size_t nodes_ = 0;
};

}  // namespace

std::string demangle(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z") || name.size() > kMaxMangledSize) return name;
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(name.c_str())) return name;
  BoundedOutput output;
  const char* text = demangler.finishDemangle(static_cast<llvm::itanium_demangle::OutputBuffer*>(&output));
  return output.overflowed() ? name : text;
}

}  // namespace wavetank
