//! The `depthgate` command.

fn main() -> std::process::ExitCode {
    depthgate::cli::run().into()
}
