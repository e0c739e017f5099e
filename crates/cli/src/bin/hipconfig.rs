fn main() -> std::process::ExitCode {
    cli::when_unpacked(|| hipcc::config::main(std::env::args_os()))
}
