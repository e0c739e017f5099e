//! `liblanewise.so`: every C front in one library, so that a process has one list of devices and one thread pool.

use cuda as _;
use hip as _;
use opencl as _;
