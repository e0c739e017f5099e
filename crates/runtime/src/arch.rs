//! All that the runtime and its devices know of x86-64. A port to another processor gives each of these again.

use std::arch::x86_64::{__cpuid, __m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128, _rdtsc};
use std::arch::{asm, naked_asm};
use std::ffi::{c_int, c_long};

use artifact::launch::{Entry, Launch};
use object::elf;

/// The ELF relocation that stands for where an object is loaded, and those that stand for a symbol's address.
pub const RELATIVE_RELOCATION: u32 = elf::R_X86_64_RELATIVE;
pub const SYMBOL_RELOCATIONS: [u32; 3] = [elf::R_X86_64_64, elf::R_X86_64_GLOB_DAT, elf::R_X86_64_JUMP_SLOT];

pub fn processor_name() -> String {
    let leaves = (0x8000_0002..=0x8000_0004).map(__cpuid);
    let bytes: Vec<_> =
        leaves.flat_map(|leaf| [leaf.eax, leaf.ebx, leaf.ecx, leaf.edx]).flat_map(u32::to_le_bytes).collect();
    String::from_utf8_lossy(&bytes).trim_matches(['\0', ' ']).to_owned()
}

/// The maker's name and PCI id.
pub fn vendor() -> (String, u32) {
    let leaf = __cpuid(0);
    let name =
        String::from_utf8_lossy([leaf.ebx, leaf.edx, leaf.ecx].map(u32::to_le_bytes).as_flattened()).into_owned();
    let id = match name.as_str() {
        "GenuineIntel" => 0x8086,
        "AuthenticAMD" => 0x1022,
        _ => 0,
    };
    (name, id)
}

/// A clock for estimates alone: a third of the cost of the system's, and within a factor of two of its rate.
#[inline]
pub fn rough_nanos() -> u64 {
    const TICKS_PER_NANO: u64 = 3;
    // SAFETY: every x86-64 processor has the counter.
    unsafe { _rdtsc() / TICKS_PER_NANO }
}

/// Asks for the cache line of something that is about to be written, and does not wait for it.
#[inline]
pub fn prefetch_to_write<T>(place: &T) {
    // SAFETY: a prefetch neither faults nor changes memory, and a processor that lacks this one ignores it.
    unsafe { asm!("prefetchw [{}]", in(reg) place, options(readonly, nostack, preserves_flags)) };
}

/// Copies with stores that bypass the cache.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
pub unsafe fn copy_past_caches(from: *const u8, to: *mut u8, bytes: usize) {
    const LINE: usize = 64;
    let head = to.align_offset(LINE).min(bytes);
    let tail = head + (bytes - head) / LINE * LINE;
    // SAFETY: every access lies in the first `bytes` of its side, and the streaming stores are aligned and fenced.
    unsafe {
        if tail - head < 16 * LINE {
            return from.copy_to_nonoverlapping(to, bytes);
        }
        from.copy_to_nonoverlapping(to, head);
        for line in (head..tail).step_by(LINE) {
            let (from, to) = (from.add(line).cast::<__m128i>(), to.add(line).cast::<__m128i>());
            let values: [_; 4] = std::array::from_fn(|i| _mm_loadu_si128(from.add(i)));
            values.into_iter().enumerate().for_each(|(i, value)| _mm_stream_si128(to.add(i), value));
        }
        _mm_sfence();
        from.add(tail).copy_to_nonoverlapping(to.add(tail), bytes - tail);
    }
}

/// Calls `entry` with the first four arguments, on the stack that ends at `top`. Debuggers unwind through it.
///
/// # Safety
/// The call must be sound, and the stack aligned, large enough and unused.
#[unsafe(naked)]
pub unsafe extern "C" fn call_on_stack(
    launch: *const Launch,
    arena: *mut u8,
    first: u64,
    end: u64,
    entry: Entry,
    top: usize,
) {
    naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, r9",
        "call r8",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}

/// Makes a system call with no help from the C library. A negative result is an error's number.
///
/// # Safety
/// The call must be sound with these arguments.
pub(crate) unsafe fn bare_syscall<const N: usize>(number: c_long, arguments: [usize; N]) -> isize {
    let result;
    // SAFETY: these are the registers that the kernel reads and changes, and the caller vouches for the rest.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number as isize => result,
            in("rdi") arguments[0], in("rsi") arguments[1], in("rdx") arguments[2], in("r10") arguments[3],
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}

/// Makes the system call `clone`, and runs `body` in the child.
///
/// # Safety
/// The stack must be aligned and unused, and it and `data` must last for as long as the child uses them.
pub(crate) unsafe fn clone<T>(
    flags: c_int,
    stack_top: *mut u8,
    body: unsafe extern "C" fn(&T) -> !,
    data: &T,
) -> isize {
    let result;
    // SAFETY: the child starts at the aligned top of its own stack and never returns, so it touches no frame of ours.
    unsafe {
        asm!(
            "syscall",
            "test rax, rax",
            "jnz 2f",
            "xor ebp, ebp",
            "mov rdi, r12",
            "call r13",
            "2:",
            inlateout("rax") libc::SYS_clone as isize => result,
            in("rdi") flags as usize, in("rsi") stack_top,
            in("r12") data, in("r13") body,
            lateout("rcx") _, lateout("r11") _,
        );
    }
    result
}
