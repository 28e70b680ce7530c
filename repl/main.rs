//! The `spondeo` binary. The command itself is in `mod.rs`, which the library compiles so that Python has it too.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spondeo::cli::run(std::env::args_os()).into()
}
