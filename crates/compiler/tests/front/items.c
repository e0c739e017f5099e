// Runs kernel `k` as one group, of the width and height in the arguments, and prints what its items report.
// The sub-group primitives expect every lane to call them.

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { LANES = 32, MOST = 128 };

void k(int *failed_line, int *memory);

static uint64_t size[3] = {1, 1, 1};
static pthread_barrier_t group, sub_groups[MOST / LANES];
static uint32_t offered[MOST];
static int failed_lines[MOST], memory[4 * MOST];
static _Thread_local uint64_t item;

static uint64_t lanes_of(uint64_t sub_group) {
    uint64_t left = size[0] * size[1] - sub_group * LANES;
    return left < LANES ? left : LANES;
}

uint64_t __lw_local_id(uint32_t dim) { return dim == 0 ? item % size[0] : dim == 1 ? item / size[0] : 0; }
uint64_t __lw_local_size(uint32_t dim) { return size[dim]; }
uint64_t __lw_enqueued_local_size(uint32_t dim) { return size[dim]; }
uint32_t __lw_lane(void) { return item % LANES; }
uint32_t __lw_active_mask(void) { return UINT32_MAX >> (LANES - lanes_of(item / LANES)); }
void __lw_barrier(void) { pthread_barrier_wait(&group); }

uint32_t __lw_shuffle(uint32_t mask, uint32_t value, uint32_t lane) {
    offered[item] = value;
    pthread_barrier_wait(&sub_groups[item / LANES]);
    value = mask >> lane % LANES & 1 ? offered[item / LANES * LANES + lane % LANES] : 0xbadbad;
    pthread_barrier_wait(&sub_groups[item / LANES]);
    return value;
}

uint32_t __lw_ballot(uint32_t mask, uint32_t vote) {
    uint32_t ballot = 0;
    for (uint32_t lane = 0; lane < lanes_of(item / LANES); lane++) ballot |= __lw_shuffle(mask, !!vote, lane) << lane;
    return ballot;
}

static void *run(void *index) {
    item = (uintptr_t)index;
    k(&failed_lines[item], memory);
    return NULL;
}

int main(int count, char **args) {
    size[0] = atoi(args[1]), size[1] = atoi(args[2]);
    uintptr_t items = size[0] * size[1];
    pthread_t threads[MOST];
    pthread_barrier_init(&group, NULL, items);
    for (uintptr_t i = 0; i * LANES < items; i++) pthread_barrier_init(&sub_groups[i], NULL, lanes_of(i));
    for (uintptr_t i = 0; i < items; i++) pthread_create(&threads[i], NULL, run, (void *)i);
    for (uintptr_t i = 0; i < items; i++) {
        pthread_join(threads[i], NULL);
        if (failed_lines[i]) printf("%d ", failed_lines[i]);
    }
}
