// How a kernel on a GPU prints and fails: it writes to its launch's log, which the host reads afterwards. The host
// cannot follow a device's pointers, so strings are copied. `artifact::ptx::Log` describes the layout.

#include "prelude.h"

#define TEXT_BYTES 512
#define LONGEST_STRING (1u << 20)

typedef struct {
    ulong used, room;
    uint failure, line;
    char texts[3][TEXT_BYTES];
} Log;

// Copies up to `limit` characters and a NUL, unless `to` is null. Returns how many bytes that is.
static uint copy_string(char *to, ulong from, uint limit) {
    const char *text = (const char *)from;
    uint length = 0;
#pragma nounroll
    for (; text && length < limit && text[length]; length++)
        if (to) to[length] = text[length];
    if (to) to[length] = 0;
    return length + 1;
}

HELPER bool is_letter(char c) { return (uchar)((c | 0x20) - 'a') < 26; }
HELPER bool is_modifier(char c) { return c == 'h' || c == 'l' || c == 'L' || c == 'j' || c == 'z' || c == 't' || c == 'v'; }

// Writes the strings of a record whose arguments are in place, unless `record` is null. Returns the record's length.
__attribute__((noinline)) static ulong add_strings(ulong *record, ulong format, const ulong *args, uint words) {
    ulong end = 8 * (2 + words);
    end += copy_string(record ? (char *)record + end : 0, format, LONGEST_STRING);
    uint next = 0;
    for (const char *at = (const char *)format; at && *at && next < words;) {
        if (*at++ != '%') continue;
        uint limit = LONGEST_STRING;
        bool in_precision = false;
        for (; *at && *at != '%' && next < words && (!is_letter(*at) || is_modifier(*at)); at++) {
            if (*at == '.') {
                in_precision = true;
                limit = 0;
            } else if (*at == '*') {
                if (in_precision) limit = __builtin_elementwise_min((uint)args[next + 1], LONGEST_STRING);
                next += 1 + (args[next] + 7) / 8;
            } else if (in_precision && *at >= '0' && *at <= '9') {
                limit = __builtin_elementwise_min(10 * limit + (*at - '0'), LONGEST_STRING);
            }
        }
        if (!*at || next >= words) break;
        char letter = *at++;
        if (letter == 's' && args[next] == 8 && args[next + 1]) {
            if (record) record[2 + next + 1] = end;
            end += copy_string(record ? (char *)record + end : 0, args[next + 1], limit);
        }
        if (letter != '%') next += 1 + (args[next] + 7) / 8;
    }
    return (end + 7) & -8ul;
}

__attribute__((noinline)) ulong __lw_ptx_print(ulong address, ulong format, ulong arguments, ulong bytes) {
    global Log *log = (global Log *)address;
    const ulong *args = (const ulong *)arguments;
    ulong length = add_strings(0, format, args, bytes / 8), room = log->room;
    ulong at = __scoped_atomic_fetch_add(&log->used, length, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
    ulong *record = (global ulong *)(log + 1) + at / 8;
    if (at + length > room) {
        if (at < room) record[0] = 0;
        return -1;
    }
    record[0] = length;
    record[1] = bytes;
#pragma nounroll
    for (uint i = 0; i < bytes / 8; i++) record[2 + i] = args[i];
    add_strings(record, format, args, bytes / 8);
    return 0;
}

// The first failure is the one that is reported.
__attribute__((noinline)) void __lw_ptx_fail(ulong address, uint service, ulong condition, ulong file, ulong line,
                                             ulong function) {
    global Log *log = (global Log *)address;
    uint none = 0;
    if (!__scoped_atomic_compare_exchange_n(&log->failure, &none, service, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                            __MEMORY_SCOPE_DEVICE))
        return;
    log->line = line;
    copy_string(log->texts[0], condition, TEXT_BYTES - 1);
    copy_string(log->texts[1], file, TEXT_BYTES - 1);
    copy_string(log->texts[2], function, TEXT_BYTES - 1);
}

// Each item of a loop that polls calls this in each turn, since what it waits for never comes if that item has failed. The log is in
// the host's memory, so it is seldom read.
void __lw_ptx_heed_failure(ulong address, private uint *turns) {
    if (++*turns % 4096 == 0 && ((volatile global Log *)address)->failure) __lw_exit();
}
