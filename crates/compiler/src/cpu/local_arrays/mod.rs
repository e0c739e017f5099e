//! Layouts for local arrays in which neighbouring items' elements are neighbours. A GPU asks only that they lie in different banks.

mod access;
mod array;
mod planes;
mod sum;
mod transposition;

use array::Array;
use artifact::signature::Param;
use llvm::{Function, Module};

/// For an item function that has been normalised with these options, and that alone uses local variables. It may add some.
/// Returns whether the function should be normalised again.
pub fn lay_out(module: &Module, item: Function, params: &[Param], options: &spmd::Options) -> Result<bool, String> {
    let arrays = || Array::variables(module, item).chain(Array::dynamic_parts(module, item, params));
    arrays().for_each(|array| planes::split(module, &array));
    if arrays().next().is_none() {
        return Ok(false);
    }
    let uses = spmd::local_accesses(module, item, options)?;
    Ok(arrays().filter(|array| transposition::transpose(module, array, &uses)).count() > 0)
}
