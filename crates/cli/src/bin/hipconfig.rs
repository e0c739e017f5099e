fn main() -> std::process::ExitCode {
    hipcc::config::main(std::env::args_os())
}
