//! Whether the soak passed.

use std::fmt::Display;
use std::process::ExitCode;

/// The failures so far.
#[derive(Default)]
pub struct Verdict(Vec<String>);

impl Verdict {
    /// Notes `failure` unless `holds`.
    pub fn require(&mut self, holds: bool, failure: impl Display) {
        if !holds {
            self.0.push(failure.to_string());
        }
    }

    pub fn announce(self) -> ExitCode {
        println!();
        for failure in &self.0 {
            println!("FAILED: {failure}");
        }
        if self.0.is_empty() {
            println!("PASSED");
            return ExitCode::SUCCESS;
        }
        ExitCode::FAILURE
    }
}
