// The optional parts of qflip are modules, found through the program's library search path.
#pragma once

#include <dlfcn.h>

#include <stdexcept>

namespace qflip {

// The module stays loaded, because its objects and exceptions may live as long as the program. `scope` says
// whether libraries that are loaded later see its libraries' symbols. Throws std::runtime_error with the loader's
// reason.
template <class Function>
Function* module_function(const char* file, const char* name, int scope = RTLD_LOCAL) {
  void* module = dlopen(file, RTLD_NOW | scope);
  void* function = module == nullptr ? nullptr : dlsym(module, name);
  if (function == nullptr) throw std::runtime_error(dlerror());
  return reinterpret_cast<Function*>(function);
}

}  // namespace qflip
