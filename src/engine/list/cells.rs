//! One cell's value, and the marks that a spreadsheet leaves on it.

use jiff::tz::TimeZone;

use crate::engine::Expiry;
use crate::store::{Alias, CardNumber, DisplayName, NameError};

/// A message repeats at most this many characters of a cell.
const QUOTED_CHARS: usize = 60;

/// What people and programs write for "nothing here".
const PLACEHOLDERS: [&str; 8] = ["", "-", "–", "—", "n/a", "na", "null", "nan"];

const ERRORS: [&str; 7] = [
    "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!",
];

pub(super) fn shorten(cell: &str) -> String {
    match cell.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.to_owned(),
    }
}

pub(super) fn quote(cell: &str) -> String {
    format!("\"{}\"", shorten(cell.trim()))
}

fn trim(cell: &str) -> &str {
    cell.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
}

/// What is inside `="007"` or `'007`, which tell a spreadsheet to keep text as it is. The
/// apostrophe of `'t Hart` is the name's own.
fn marked_as_text(cell: &str) -> Option<&str> {
    let formula = cell.strip_prefix("=\"").and_then(|c| c.strip_suffix('"'));
    let needs_mark = |c: char| c.is_ascii_digit() || "=+-@".contains(c);
    let marked = cell
        .strip_prefix('\'')
        .filter(|c| c.starts_with(needs_mark));
    formula.or(marked)
}

/// A cell without its padding and its mark.
pub(super) fn text(cell: &str) -> &str {
    let cell = trim(cell);
    // After padding, the csv crate takes quotation marks for part of the text.
    let quoted = cell.strip_prefix('"').and_then(|c| c.strip_suffix('"'));
    let quoted = quoted.filter(|inner| !inner.contains('"'));
    trim(marked_as_text(cell).or(quoted).unwrap_or(cell))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `1.23E+11`, but not the hexadecimal `12E45678`.
fn is_scientific(text: &str) -> bool {
    text.split_once(['E', 'e']).is_some_and(|(digits, power)| {
        (digits.contains(['.', ',']) || power.starts_with('+'))
            && digits.split(['.', ',']).all(is_digits)
            && is_digits(power.trim_start_matches('+'))
    })
}

/// `7731.0` or `7,731`.
fn is_formatted(text: &str) -> bool {
    let groups: Vec<_> = (text.split(['.', ',', '\'', '’', '\u{a0}', '\u{202f}'])).collect();
    let [first, rest @ ..] = &groups[..] else {
        return false;
    };
    let Some((last, middle)) = rest.split_last() else {
        return false;
    };
    groups.iter().all(|group| is_digits(group))
        && middle.iter().all(|group| group.len() == 3)
        && (["0", "00"].contains(last) || (last.len() == 3 && first.len() <= 3))
}

fn check_no_error(what: &str, text: &str) -> Result<(), String> {
    if ERRORS.contains(&text) || text.starts_with("###") {
        return Err(format!("{what} {} is a spreadsheet's error", quote(text)));
    }
    Ok(())
}

/// An id or a card number, unless a spreadsheet has rewritten it as a quantity.
fn code<T: std::str::FromStr<Err = NameError>>(what: &str, cell: &str) -> Result<T, String> {
    let text = text(cell);
    check_no_error(what, text)?;
    let code = text.parse().map_err(|error| match error {
        NameError::Blank(_) => format!("{what} is empty"),
        NameError::TooLong(_, limit) => format!("{what} is longer than {limit} characters"),
        NameError::Control(..) => format!("{what} holds a line break or a control character"),
    })?;
    if is_scientific(text) || (is_formatted(text) && marked_as_text(trim(cell)).is_none()) {
        return Err(format!(
            "{what} {} was rewritten as a quantity, and may have lost digits; format the column as text and enter it again",
            quote(text)
        ));
    }
    Ok(code)
}

fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|p| p.eq_ignore_ascii_case(text))
}

pub(super) fn id(cell: &str) -> Result<Alias, String> {
    code("the id", cell)
}

pub(super) fn name(text: &str) -> Result<Option<DisplayName>, String> {
    check_no_error("the name", text)?;
    let name = (!text.is_empty()).then(|| text.parse());
    name.transpose().map_err(|e: NameError| e.to_string())
}

pub(super) fn card(cell: &str) -> Result<Option<Option<CardNumber>>, String> {
    match text(cell) {
        text if is_placeholder(text) => Ok(None),
        text if text.eq_ignore_ascii_case("none") => Ok(Some(None)),
        _ => code("the card number", cell).map(|card| Some(Some(card))),
    }
}

pub(super) fn expiry(cell: &str, zone: &TimeZone) -> Result<Option<Expiry>, String> {
    let text = text(cell);
    if is_placeholder(text) {
        return Ok(None);
    }
    check_no_error("the expiry", text)?;
    let read = if text.len() == 5 && is_digits(text) {
        // Day 0 is in 1899 or in 1904, as the workbook chooses.
        Err("it is a spreadsheet's count of days; format the column as dates".to_owned())
    } else {
        Expiry::parse_in(without_midnight(text), zone)
    };
    let fault = |why| format!("the expiry {} cannot be used: {why}", quote(text));
    read.map(Some).map_err(fault)
}

/// A column of dates and times shows a bare date as its midnight.
fn without_midnight(text: &str) -> &str {
    let twelve_hour = text.strip_suffix(" AM");
    let Some((date, time)) = twelve_hour.unwrap_or(text).rsplit_once([' ', 'T']) else {
        return text;
    };
    let time = twelve_hour.and(time.strip_prefix("12")).unwrap_or(time);
    let is_midnight = time.contains(':') && time.chars().all(|c| "0:.".contains(c));
    if is_midnight { date } else { text }
}
