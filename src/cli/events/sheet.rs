//! Events as CSV that a spreadsheet shows, and does not run.

use std::io::{self, Write};

use serde_json::Value;

use super::row::{COLUMNS, Row, plain};
use crate::cli::output::Closed;
use crate::text::table::{BYTE_ORDER_MARK, as_text};

/// CSV on standard output.
pub struct Sheet {
    begun: bool,
    with_daemon: bool,
}

impl Sheet {
    pub fn new(with_daemon: bool) -> Self {
        Self {
            begun: false,
            with_daemon,
        }
    }

    /// Prints the header, the first time.
    pub fn begin(&mut self) -> anyhow::Result<()> {
        if std::mem::replace(&mut self.begun, true) {
            return Ok(());
        }
        let daemon = self.with_daemon.then_some("daemon");
        print(
            BYTE_ORDER_MARK,
            daemon.into_iter().chain(COLUMNS).map(String::from),
        )
    }

    pub fn write(&mut self, row: &Row) -> anyhow::Result<()> {
        print("", row.daemon.iter().chain(&row.values).map(cell))
    }
}

fn print(prefix: &str, cells: impl Iterator<Item = String>) -> anyhow::Result<()> {
    let mut line = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .from_writer(prefix.as_bytes().to_vec());
    line.write_record(cells)?;
    match io::stdout().write_all(&line.into_inner()?) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        result => Ok(result?),
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::String(text) => as_text(text),
        other => plain(other),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_stays_a_number_and_text_stays_text() {
        assert_eq!(cell(&serde_json::json!(-1.5)), "-1.5");
        assert_eq!(cell(&serde_json::json!("-1.5")), "'-1.5");
    }
}
