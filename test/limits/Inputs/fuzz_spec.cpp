// Any text is a spec or gets an error. tools/sanitize builds this with libFuzzer.
#include "Signature/Spec.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const char *text, size_t size) {
  llvm::LLVMContext context;
  const llvm::Module module("fuzzed", context);
  llvm::Expected<fluxion::Spec> spec = fluxion::Spec::parse({text, size}, module);
  if (!spec && llvm::toString(spec.takeError()).empty())
    abort();
  return 0;
}
