#include "fuzz/runtime/fiber.hpp"

#include <sys/mman.h>
#include <ucontext.h>

#include <new>
#include <utility>

// Only ASan's runtime has them. It must know which stack is in use, to check it.
extern "C" [[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* stack,
                                                             std::size_t size);
extern "C" [[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** old_stack,
                                                              std::size_t* old_size);

namespace hllcheck::fuzz {
namespace {

constexpr std::size_t kFiberStackSize = 8 << 20;
constexpr std::size_t kStackGuardSize = 1 << 20;

thread_local Fiber* current_fiber = nullptr;

}  // namespace

Fiber::Fiber(void (*function)()) : function_(function) {
  void* const area = mmap(nullptr, kStackGuardSize + kFiberStackSize, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  if (area == MAP_FAILED || mprotect(area, kStackGuardSize, PROT_NONE) != 0) {
    throw std::bad_alloc();
  }
  inside_.stack = static_cast<char*>(area) + kStackGuardSize;
  inside_.stack_size = kFiberStackSize;
}

void Fiber::start() const {
  ucontext_t context{};
  getcontext(&context);
  context.uc_stack = {.ss_sp = const_cast<void*>(inside_.stack), .ss_size = inside_.stack_size};
  makecontext(&context, enter, 0);
  setcontext(&context);
}

void Fiber::enter() {
  Side& outside = current_fiber->outside_;
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(nullptr, &outside.stack, &outside.stack_size);
  }
  current_fiber->function_();
}

// Unlike swapcontext(), a jump makes no system call.
void Fiber::switch_sides(Side& from, Side& to) {
  // ASan's replacement of _longjmp would forget which parts of the stack are poisoned.
  static const auto kJump = from_c_library(_longjmp, "_longjmp");
  void* saved = nullptr;
  if (__sanitizer_start_switch_fiber != nullptr) {
    __sanitizer_start_switch_fiber(&saved, to.stack, to.stack_size);
  }
  if (_setjmp(from.place) == 0) {
    if (!std::exchange(has_started_, true)) {
      start();
    }
    kJump(to.place, 1);
  }
  if (__sanitizer_finish_switch_fiber != nullptr) {
    __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
  }
}

void Fiber::resume() {
  current_fiber = this;
  switch_sides(outside_, inside_);
}

void Fiber::yield() {
  Fiber* const fiber = std::exchange(current_fiber, nullptr);
  fiber->switch_sides(fiber->inside_, fiber->outside_);
}

bool Fiber::is_current() { return current_fiber != nullptr; }

}  // namespace hllcheck::fuzz
