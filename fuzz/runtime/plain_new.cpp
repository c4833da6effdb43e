// Keeps hllcheck's own objects out of ASan's allocator, which would take a third of the time. The
// server's code uses malloc, and stays checked. Code under test in C++ is not linked with this.
#include <cstddef>
#include <new>

extern "C" void* __libc_malloc(std::size_t size);
extern "C" void __libc_free(void* memory);

void* operator new(std::size_t size) {
  void* memory = __libc_malloc(size);
  if (memory == nullptr) {
    throw std::bad_alloc();
  }
  return memory;
}

// ASan defines every form, so each one must be replaced.
void* operator new[](std::size_t size) { return operator new(size); }
void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return __libc_malloc(size);
}
void* operator new[](std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return __libc_malloc(size);
}
void operator delete[](void* memory) noexcept { __libc_free(memory); }
void operator delete[](void* memory, std::size_t /*size*/) noexcept { __libc_free(memory); }
void operator delete(void* memory) noexcept { __libc_free(memory); }
void operator delete(void* memory, std::size_t /*size*/) noexcept { __libc_free(memory); }
