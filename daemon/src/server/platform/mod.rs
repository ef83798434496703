//! What differs between operating systems for a process: sockets, signals and the heap.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

pub(super) use native::*;

/// glibc keeps what a burst of work has freed, in an arena for each thread, unless it is told not to.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "no crate wraps these, and neither has a precondition")]
pub(crate) mod heap {
    use std::ffi::c_int;

    unsafe extern "C" {
        safe fn mallopt(parameter: c_int, value: c_int) -> c_int;
        safe fn malloc_trim(padding: usize) -> c_int;
    }

    /// Must come before any other thread starts.
    pub(crate) fn tune() {
        // From `malloc.h`. Unless they are set, the thresholds grow to the largest block so far.
        const M_TRIM_THRESHOLD: c_int = -1;
        const M_MMAP_THRESHOLD: c_int = -3;
        const M_ARENA_MAX: c_int = -8;
        mallopt(M_TRIM_THRESHOLD, 1 << 20);
        mallopt(M_MMAP_THRESHOLD, 1 << 20);
        mallopt(M_ARENA_MAX, 4);
    }

    /// Gives free pages back to the system.
    pub(crate) fn trim() {
        malloc_trim(0);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub(crate) mod heap {
    pub(crate) fn tune() {}
    pub(crate) fn trim() {}
}
