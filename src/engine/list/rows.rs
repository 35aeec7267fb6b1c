//! CSV records, numbered as a spreadsheet numbers its rows.

use csv::{ReaderBuilder, StringRecord, StringRecordsIntoIter};

/// Stands on a line after the last; decoded text never holds it. The csv crate lets an unclosed
/// quotation mark swallow the rest of a file in silence, and then this is inside a cell.
const END: &str = "\0";

/// The text with one kind of line ending, and its end marked.
pub(super) fn prepare(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    text.replace("\r\n", "\n").replace('\r', "\n") + "\n" + END
}

/// The separators to try, and the text without a `sep=` line, which a spreadsheet does not show.
pub(super) fn separators(text: &str) -> (Vec<u8>, &str) {
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    match first.trim_matches('"').as_bytes().split_at_checked(4) {
        Some((key, &[separator, ..]))
            if key.eq_ignore_ascii_case(b"sep=") && separator.is_ascii() =>
        {
            (vec![separator], rest)
        }
        _ => (b",;\t|".to_vec(), text),
    }
}

pub(super) struct Row {
    pub(super) number: u32,
    pub(super) cells: StringRecord,
    /// Whether its last cell ran on to the end of the file.
    pub(super) unclosed: bool,
}

/// The rows that are not empty.
pub(super) struct Rows<'a> {
    text: &'a [u8],
    records: StringRecordsIntoIter<&'a [u8]>,
    number: u32,
}

impl<'a> Rows<'a> {
    /// `text` comes from [`prepare`], and `separator` is ASCII.
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text.as_bytes());
        Self {
            text: text.as_bytes(),
            records: reader.into_records(),
            number: 0,
        }
    }
}

impl Iterator for Rows<'_> {
    type Item = Row;

    fn next(&mut self) -> Option<Row> {
        loop {
            let start = self.records.reader().position().byte() as usize;
            let cells = (self.records.next()?).expect("text split at ASCII is still text");
            // The reader passes over blank lines, but a spreadsheet counts them.
            let blank = self.text[start..].iter().take_while(|&&b| b == b'\n');
            self.number += 1 + blank.count() as u32;
            if cells.as_slice() != END && !cells.as_slice().trim().is_empty() {
                return Some(Row {
                    number: self.number,
                    unclosed: cells.as_slice().ends_with(END),
                    cells,
                });
            }
        }
    }
}
