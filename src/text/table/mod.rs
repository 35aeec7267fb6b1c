//! CSV as people and spreadsheets really save it, and as a spreadsheet can safely open it.

mod cells;
mod rows;
mod titles;
mod write;

pub use cells::{
    check_no_error, check_no_quantity, is_digits, is_placeholder, quote, shorten, text,
};
pub use rows::{Row, Rows};
pub use titles::{Titles, field, fold, places};
pub use write::{BYTE_ORDER_MARK, as_text};

/// The header is among this many of the first rows that are not empty.
const HEADER_WITHIN: usize = 50;

/// A file's text, ready for [`find_header`].
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    // The signatures of .xlsx and .ods, and of .xls.
    if bytes.starts_with(b"PK\x03\x04") || bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Err("this is a workbook; save its sheet as CSV UTF-8".into());
    }
    let text = super::decode_text(bytes).map_err(|error| error.to_string())?;
    Ok(rows::prepare(&text))
}

/// The header, and the rows below it. The separator is whichever gives a header soonest.
pub fn find_header(text: &str, is_header: fn(&Row) -> bool) -> Option<(Row, Rows<'_>)> {
    let (separators, text) = rows::separators(text);
    let headed = separators.into_iter().filter_map(|separator| {
        let mut rows = Rows::new(text, separator);
        let header = rows.by_ref().take(HEADER_WITHIN).find(is_header)?;
        Some((header, rows))
    });
    headed.min_by_key(|(header, _)| header.number)
}
