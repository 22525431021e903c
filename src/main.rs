fn main() -> std::process::ExitCode {
    revdeck::cli::main()
}
