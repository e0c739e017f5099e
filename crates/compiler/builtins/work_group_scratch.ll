; The local memory of work_group.cl: eight bytes for each of the 32 sub-groups of the largest work-group.

@collective.scratch = internal addrspace(3) global [32 x i64] undef, align 8

define spir_func ptr addrspace(3) @__lw_collective_scratch() nounwind memory(none) {
  ret ptr addrspace(3) @collective.scratch
}
