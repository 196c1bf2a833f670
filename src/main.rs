//! The `tenon` program.

/// A call makes hundreds of small allocations, on which the system's allocator spends a tenth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A freed block of this size goes back to the system at once, which includes the HTTP client's read buffers.
/// Otherwise the allocator keeps as much again as large replies need, to save them some time.
const RETURNED_KIB: std::ffi::c_long = 256;

fn main() -> std::process::ExitCode {
    mimalloc::option_set(
        mimalloc::sys::mi_option_arena_purge_immediate_size,
        RETURNED_KIB,
    );
    tenon::__main()
}
