fn main() -> std::process::ExitCode {
    cli::when_unpacked(|| hipcc::nvcc::main(std::env::args_os().skip(1)))
}
