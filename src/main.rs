//! The `tenon` program.

fn main() -> std::process::ExitCode {
    tenon::__main()
}
