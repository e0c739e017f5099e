// A thread's control of itself, and its address spaces. CCCL needs these in HIP programs too.
#pragma once

__LW_DEVICE __attribute__((noreturn)) void __trap() { __builtin_trap(); }
__LW_DEVICE void __nanosleep(unsigned) {}

__LW_DEVICE unsigned __isGlobal(const void *pointer) { return __lw_address_space(pointer) == 1; }
__LW_DEVICE unsigned __isShared(const void *pointer) { return __lw_address_space(pointer) == 3; }
__LW_DEVICE unsigned __isLocal(const void *pointer) { return __lw_address_space(pointer) == 0; }

__LW_DEVICE size_t __cvta_generic_to_global(const void *pointer) { return size_t(pointer); }
__LW_DEVICE void *__cvta_global_to_generic(size_t address) { return (void *)address; }
__LW_DEVICE size_t __cvta_generic_to_shared(const void *pointer) {
    size_t address;
    asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
    return address;
}
__LW_DEVICE void *__cvta_shared_to_generic(size_t address) {
    void *pointer;
    asm("cvta.shared.u64 %0, %1;" : "=l"(pointer) : "l"(address));
    return pointer;
}
