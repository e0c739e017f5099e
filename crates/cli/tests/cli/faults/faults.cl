// Each kernel runs as two groups of 32, on buffers of 64 words, and has its fault unless `ok` is set. A comment names the
// kernel and the kind on each line that must be reported.
#define KERNEL(name) kernel void name(global int *out, global int *in, global int *blank, local int *part, int ok)
#define IDS int i = get_global_id(0), l = get_local_id(0)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

constant int table[4] = {1, 2, 3, 4};
typedef struct { char tag; int value; } Padded;

KERNEL(write_past_the_end) { IDS;
    out[i + !ok] = 1;  // write_past_the_end: out-of-bounds
}
KERNEL(read_before_the_start) { IDS;
    out[i] = in[i - !ok];  // read_before_the_start: out-of-bounds
}
KERNEL(far_out_of_bounds) { IDS;
    out[ok ? i : i + (1 << 30)] = 1;  // far_out_of_bounds: out-of-bounds
}
KERNEL(pointer_that_walks_off) { IDS;
    for (global int *p = in + i; p < in + 64 + !ok; p += 64)
        out[i] += *p;  // pointer_that_walks_off: out-of-bounds
}
KERNEL(vector_over_the_end) { IDS;
    if (i < 22 - ok) out[i] = vload3(i, in).z;  // vector_over_the_end: out-of-bounds
}
KERNEL(atomic_out_of_bounds) { IDS;
    atomic_inc(out + 64 - ok);  // atomic_out_of_bounds: out-of-bounds
}
KERNEL(local_array_overrun) { IDS; local int own[32], other[32];
    own[l + !ok] = other[l] = l;  // local_array_overrun: out-of-bounds
}
KERNEL(local_argument_overrun) { IDS;
    part[l + !ok] = l;  // local_argument_overrun: out-of-bounds
}
KERNEL(private_overrun) { IDS; int own[4] = {0};
    own[l % 4 + !ok] = 1;  // private_overrun: out-of-bounds
    out[i] = own[l % 3];
}
KERNEL(constant_overrun) { IDS;
    out[i] = table[l % 4 + !ok];  // constant_overrun: out-of-bounds
}
KERNEL(misaligned_word) { IDS;
    out[i] = *(global int *)((global char *)in + 4 - !ok);  // misaligned_word: misaligned
}
KERNEL(misaligned_vector) { IDS;
    out[i] = any(*(global int4 *)(in + 4 - !ok));  // misaligned_vector: misaligned
}
KERNEL(write_to_read_only) { IDS;
    (ok ? out : in)[i] = 1;  // write_to_read_only: read-only
}
KERNEL(blank_global) { IDS;
    if (ok || l) blank[i] = 1;
    out[i] = blank[i] + 1;  // blank_global: uninitialised
}
KERNEL(blank_local) { IDS;
    if (ok || l) part[l] = 1;
    BARRIER;
    out[i] = 2 * part[31 - l];  // blank_local: uninitialised
}
KERNEL(padding_is_no_fault) { IDS; global Padded *items = (global Padded *)blank;
    if (i) return;
    items[0].tag = 1;
    if (ok) items[0].value = 2;
    items[1] = items[0];
    out[0] = items[0].value + 1;  // padding_is_no_fault: uninitialised
}
KERNEL(missing_barrier) { IDS;
    part[l] = l;  // missing_barrier: race
    if (ok) BARRIER;
    out[i] = l ? part[l - 1] : 0;  // missing_barrier: race
}
KERNEL(overwritten_too_soon) { IDS;
    part[l] = l;
    BARRIER;
    int left = l ? part[l - 1] : 0, right = part[min(l + 1, 31)];  // overwritten_too_soon: race
    if (ok) BARRIER;
    part[l] = left + right;  // overwritten_too_soon: race
}
KERNEL(sum_without_atomics) { IDS;
    if (ok) atomic_inc(out);
    else out[0]++;  // sum_without_atomics: race
}
KERNEL(groups_share_an_element) { IDS;
    out[ok ? i : l] = i;  // groups_share_an_element: race
}
KERNEL(neighbouring_bytes) { IDS;
    ((global char *)out)[ok ? i : i / 2] = i;  // neighbouring_bytes: race
}
KERNEL(atomic_against_plain) { IDS;
    if (l == 0) part[0] = 0;  // atomic_against_plain: race
    if (ok) BARRIER;
    atomic_inc(part);  // atomic_against_plain: race
}
KERNEL(barrier_for_some) { IDS;
    if (ok || l < 16) BARRIER;  // barrier_for_some: barrier
    out[i] = 1;
}
KERNEL(different_barriers) { IDS;
    if (ok || l & 1) {
        BARRIER;  // different_barriers: barrier
        out[i] = 1;
    } else {
        out[i] = 2;
        BARRIER;  // different_barriers: barrier
    }
}
KERNEL(fill) { IDS;
    out[i] = 1;  // two_queues: unordered-commands
}
