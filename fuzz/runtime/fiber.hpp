// A function with a stack of its own, which takes turns with its caller on one thread.
#pragma once

#include <dlfcn.h>

#include <csetjmp>
#include <cstddef>

namespace hllcheck::fuzz {

/// It lasts as long as the process.
class Fiber {
 public:
  /// The function must not return. It first runs at resume().
  explicit Fiber(void (*function)());
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  /// Runs it until it yields.
  void resume();
  /// Only the fiber itself may call this.
  static void yield();
  /// Whether the caller is a fiber.
  static bool is_current();

 private:
  struct Side {
    std::jmp_buf place{};
    const void* stack = nullptr;
    std::size_t stack_size = 0;
  };

  static void enter();
  void start() const;
  void switch_sides(Side& from, Side& to);

  void (*function_)();
  bool has_started_ = false;
  Side inside_;
  Side outside_;
};

/// Reaches a function of the C library that a sanitizer, or this program, has replaced.
template <typename Function>
Function* from_c_library(Function* /*replacement*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace hllcheck::fuzz
