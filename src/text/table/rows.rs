//! CSV records, numbered as a spreadsheet numbers its rows.

use csv::{ReaderBuilder, StringRecord, StringRecordsIntoIter};

use super::quote;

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

pub struct Row {
    pub number: u32,
    pub cells: StringRecord,
    /// Whether its last cell ran on to the end of the file.
    pub unclosed: bool,
}

impl Row {
    /// Whether it is the header again, as in a table printed in pages or joined from several.
    pub fn repeats(&self, header: &Row) -> bool {
        let titles = header.cells.iter().map(str::trim);
        self.cells.iter().map(str::trim).eq(titles)
    }

    /// Refuses a row whose cells are not those that the header promises.
    pub fn check_shape(&self, header: &Row) -> Result<(), String> {
        if self.unclosed {
            return Err("a quotation mark opens here and is never closed".into());
        }
        let mut beyond = self.cells.iter().skip(header.cells.len());
        match beyond.find(|cell| !cell.trim().is_empty()) {
            Some(extra) => Err(format!(
                "{} is beyond the last column; put quotation marks round a cell that holds the separator",
                quote(extra)
            )),
            None => Ok(()),
        }
    }

    /// Empty if there is no such column, or the row stops short of it.
    pub fn cell(&self, place: Option<usize>) -> &str {
        let cell = place.and_then(|place| self.cells.get(place));
        cell.unwrap_or_default()
    }
}

/// The rows that are not empty.
pub struct Rows<'a> {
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
