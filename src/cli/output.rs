//! Everything the commands print. Names and paths come from other people, so all text passes
//! through here, where whatever a terminal would obey is made visible instead.

use std::fmt::Display;
use std::io::{self, Write as _};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

use super::Exit;
pub use crate::text::printable;

/// Whoever read standard output has stopped, as `head` does. Not worth a message.
#[derive(Debug, thiserror::Error)]
#[error("standard output was closed")]
pub struct Closed;

/// Standard output, for people or for scripts.
#[derive(Debug, Clone, Copy)]
pub struct Output {
    /// Whether `--json` was given.
    pub json: bool,
}

impl Output {
    /// Prints one result: `value` with `--json`, else `lines`.
    pub fn result<L: Display>(
        self,
        value: &impl Serialize,
        lines: impl IntoIterator<Item = L>,
    ) -> anyhow::Result<()> {
        self.object(value)?;
        self.lines(lines)
    }

    /// Reports that one input of many failed: on standard error, and with `--json` as an object in
    /// its place, where `key` names the input.
    pub fn failure(self, key: &str, input: &str, error: &anyhow::Error) -> anyhow::Result<Exit> {
        let message = format!("{error:#}");
        if message.starts_with(&format!("{input}:")) {
            report(error);
        } else {
            note(format_args!("error: {input}: {message}"));
        }
        self.object(&serde_json::json!({ key: input, "error": message }))?;
        Ok(Exit::Error)
    }

    /// Prints lines for people; nothing with `--json`.
    pub fn lines<L: Display>(self, lines: impl IntoIterator<Item = L>) -> anyhow::Result<()> {
        lines.into_iter().try_for_each(|line| self.text(line))
    }

    /// Prints one line for people; nothing with `--json`.
    pub fn text(self, line: impl Display) -> anyhow::Result<()> {
        if self.json { Ok(()) } else { print(line) }
    }

    /// Prints one object for scripts; nothing without `--json`.
    pub fn object(self, value: &impl Serialize) -> anyhow::Result<()> {
        if self.json {
            print(serde_json::to_string(value)?)
        } else {
            Ok(())
        }
    }
}

fn print(line: impl Display) -> anyhow::Result<()> {
    match writeln!(io::stdout(), "{}", printable(line)) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Closed.into()),
        result => Ok(result?),
    }
}

/// Prints one line on standard error, with or without `--json`.
pub fn note(line: impl Display) {
    // There is nowhere left to report a failure to.
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Prints an error and its causes on standard error.
pub fn report(error: &anyhow::Error) {
    note(format_args!("error: {error:#}"));
}

/// Pads the cells of each column to one width.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(printable)).collect();
    let width = |cell: &String| console::measure_text_width(cell);
    let widths: [usize; N] =
        std::array::from_fn(|i| rows.iter().map(|row| width(&row[i])).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths);
        let padded = cells.map(|(cell, full)| cell.clone() + &" ".repeat(full + 2 - width(cell)));
        padded.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A table of labels and their values.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> Vec<String> {
    table(
        fields
            .into_iter()
            .map(|(label, value)| [label.to_owned(), value]),
    )
}

/// "1 sample", "2 samples".
pub fn count(n: impl Display, one: &str, many: &str) -> String {
    let n = n.to_string();
    format!("{n} {}", if n == "1" { one } else { many })
}

/// A bar of `steps` on standard error, drawn only on a terminal and gone once dropped. Print
/// inside its `suspend` while it shows.
pub fn progress_bar(label: &'static str, steps: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} [{bar:30}] {pos}/{len} {wide_msg}")
        .expect("the template is valid")
        .progress_chars("=> ");
    ProgressBar::new(steps as u64)
        .with_style(style)
        .with_prefix(label)
        .with_finish(ProgressFinish::AndClear)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey_and_nothing_else() {
        assert_eq!(
            printable("a\x1b[2J\n\u{9b}\u{202e}"),
            r"a\u001b[2J\u000a\u009b\u202e"
        );
        assert_eq!(printable("Zoë O'Neil 王 <=/#"), "Zoë O'Neil 王 <=/#");
    }

    #[test]
    fn columns_line_up_under_wide_characters() {
        let rows = [["王", "x"], ["abc", ""], ["a", "y"]].map(|row| row.map(String::from));
        assert_eq!(table(rows), ["王   x", "abc", "a    y"]);
    }

    #[test]
    fn escaped_json_keeps_its_meaning() {
        let text: String = ('\0'..'\u{2100}').collect();
        let line = printable(serde_json::to_string(&text).unwrap());
        assert!(!line.contains(char::is_control));
        assert_eq!(serde_json::from_str::<String>(&line).unwrap(), text);
    }
}
