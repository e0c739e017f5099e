fn main() -> std::process::ExitCode {
    cli::when_unpacked(|| hipcc::main(std::env::args_os().skip(1)))
}
