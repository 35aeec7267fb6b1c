//! Events as CSV that a spreadsheet shows, and does not run.

use std::io::{self, Write};

use serde_json::Value;

use super::row::{COLUMNS, Row, plain};
use crate::cli::output::{Closed, printable};

/// Without it, Excel reads the file in the machine's legacy encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The most digits that a spreadsheet keeps of a number.
const EXACT_DIGITS: usize = 15;

/// CSV on standard output.
#[derive(Default)]
pub struct Sheet {
    begun: bool,
}

impl Sheet {
    /// Prints the header, the first time.
    pub fn begin(&mut self) -> anyhow::Result<()> {
        if std::mem::replace(&mut self.begun, true) {
            return Ok(());
        }
        print(BYTE_ORDER_MARK, COLUMNS.map(String::from))
    }

    pub fn write(&mut self, row: &Row) -> anyhow::Result<()> {
        print("", row.values.each_ref().map(cell))
    }
}

fn print(prefix: &str, cells: [String; COLUMNS.len()]) -> anyhow::Result<()> {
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
        Value::String(text) => as_text(&printable(text)),
        other => plain(other),
    }
}

/// Puts an apostrophe before what a spreadsheet would run as a formula, or change as a number or a
/// date. Where semicolons separate cells, what follows one starts a cell too.
fn as_text(text: &str) -> String {
    let is_formula = |part: &str| {
        part.trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let is_numeric = text.contains(|c: char| c.is_ascii_digit())
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || " .,:/-%eE".contains(c));
    let is_exact = text.len() <= EXACT_DIGITS
        && text
            .parse()
            .is_ok_and(|number: u64| number.to_string() == text);
    let parts = text.split(';').map(|part| {
        let mark = if is_formula(part) || (is_numeric && !is_exact) {
            "'"
        } else {
            ""
        };
        format!("{mark}{part}")
    });
    parts.collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_run_or_change_is_marked() {
        for text in [
            "=1+1",
            "+cmd",
            "-2",
            "@SUM(A1)",
            "＝1",
            "007",
            "1E5",
            "3-4",
            "1234567890123456",
        ] {
            assert_eq!(as_text(text), format!("'{text}"));
        }
        assert_eq!(as_text("a;=1+1"), "a;'=1+1");
        for text in [
            "Zoë O'Neil",
            "a=b",
            "1042",
            "e",
            "2027-01-31T08:52:00.000Z",
            "",
        ] {
            assert_eq!(as_text(text), text);
        }
        assert_eq!(cell(&serde_json::json!(-1.5)), "-1.5");
    }
}
