//! The value in one cell of a list.

use jiff::tz::TimeZone;

use crate::engine::Expiry;
use crate::store::{Alias, CardNumber, DisplayName, NameError};
use crate::text::table::{
    check_no_error, check_no_quantity, is_digits, is_placeholder, quote, text,
};

/// An id or a card number, unless a spreadsheet has rewritten it as a quantity.
fn code<T: std::str::FromStr<Err = NameError>>(what: &str, cell: &str) -> Result<T, String> {
    let text = text(cell);
    check_no_error(what, text)?;
    let code = text.parse().map_err(|error| match error {
        NameError::Blank(_) => format!("{what} is empty"),
        NameError::TooLong(_, limit) => format!("{what} is longer than {limit} characters"),
        NameError::Control(..) => format!("{what} holds a line break or a control character"),
    })?;
    check_no_quantity(what, cell)?;
    Ok(code)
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
