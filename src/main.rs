//! The `tenon` program.

/// A call makes hundreds of small allocations, on which the system's allocator spends a tenth of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tenon::__main()
}
