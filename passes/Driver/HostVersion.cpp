//===- HostVersion.cpp - Stop a compiler of another LLVM version before it runs our code ------===//
// LLVM's classes differ between versions, so even the constructor of an option would crash there.
//===------------------------------------------------------------------------------------------===//
#include "llvm-c/Core.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Signals.h"

#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <string>

/// Empty if the version is ours, or if the host was linked without the C interface that tells it.
static std::string otherHostVersion() {
  const auto GetVersion =
      reinterpret_cast<decltype(&LLVMGetVersion)>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  if (!GetVersion)
    return dlsym(RTLD_DEFAULT, "LLVMContextCreate") ? "15 or older" : "";
  unsigned Major = 0;
  GetVersion(&Major, nullptr, nullptr);
  return Major == LLVM_VERSION_MAJOR ? "" : std::to_string(Major);
}

/// Runs before all other constructors.
[[gnu::constructor(101)]] static void refuseOtherHosts() {
  const std::string Host = otherHostVersion();
  if (Host.empty())
    return;
  std::fprintf(stderr,
               "error: this Fluxion plugin was built for LLVM %d, and is loaded into LLVM %s; use "
               "the tools of LLVM %d, such as clang-%d, or a plugin built for the other version\n",
               LLVM_VERSION_MAJOR, Host.c_str(), LLVM_VERSION_MAJOR, LLVM_VERSION_MAJOR);
  llvm::sys::RunInterruptHandlers(); // Removes unfinished output.
  std::_Exit(1);
}
