//! Other spellings of a comparison of integers.

use llvm::IntPredicate::{self, *};

/// The predicate that holds where this one does not.
pub fn opposite(predicate: IntPredicate) -> IntPredicate {
    let pairs = [
        (LLVMIntEQ, LLVMIntNE),
        (LLVMIntULT, LLVMIntUGE),
        (LLVMIntUGT, LLVMIntULE),
        (LLVMIntSLT, LLVMIntSGE),
        (LLVMIntSGT, LLVMIntSLE),
    ];
    partner(predicate, &pairs)
}

/// The one that holds once its operands have changed places.
pub fn mirrored(predicate: IntPredicate) -> IntPredicate {
    partner(
        predicate,
        &[(LLVMIntULT, LLVMIntUGT), (LLVMIntULE, LLVMIntUGE), (LLVMIntSLT, LLVMIntSGT), (LLVMIntSLE, LLVMIntSGE)],
    )
}

fn partner(predicate: IntPredicate, pairs: &[(IntPredicate, IntPredicate)]) -> IntPredicate {
    let mut both_ways = pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
    both_ways.find(|pair| pair.0 == predicate).map_or(predicate, |pair| pair.1)
}
