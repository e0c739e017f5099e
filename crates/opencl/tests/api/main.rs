//! The OpenCL front, called through its dispatch table as a loader would.

/// Makes a call that returns a status.
macro_rules! cl {
    ($call:ident($($argument:expr),* $(,)?)) => {{
        let call = crate::rig::table().$call.unwrap();
        #[allow(unused_unsafe)]
        // SAFETY: each test passes pointers that are null or valid, as the specification allows.
        unsafe { call($($argument),*) }
    }};
}

/// Makes a call that creates something, giving it or the error.
macro_rules! create {
    ($call:ident($($argument:expr),* $(,)?)) => {{
        let mut code = i32::MAX;
        let object = cl!($call($($argument,)* &mut code));
        if code == opencl_sys::CL_SUCCESS { Ok(object) } else { Err(code) }
    }};
}

/// Makes a query, giving its answer as a list or the error.
macro_rules! query {
    ($call:ident($($argument:expr),*) as $item:ty) => {{
        let mut size = 0;
        match cl!($call($($argument,)* 0, std::ptr::null_mut(), &mut size)) {
            opencl_sys::CL_SUCCESS => {
                let mut answer = vec![<$item>::default(); size / size_of::<$item>()];
                assert_eq!(cl!($call($($argument,)* size, answer.as_mut_ptr().cast(), &mut size)), 0);
                Ok(answer)
            }
            code => Err(code),
        }
    }};
}

mod command_buffers;
mod images;
mod memory;
mod objects;
mod programs;
mod rig;
mod sharing;
mod spirv;
