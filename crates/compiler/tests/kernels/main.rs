//! The CPU code generator: the kernels of `files/`, and random ones, run in every form that the compiler can give them.

mod files;
mod random;
mod rig;
