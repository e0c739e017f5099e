fn main() -> std::process::ExitCode {
    hipcc::main(std::env::args_os().skip(1))
}
