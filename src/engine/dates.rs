//! An expiry, as people type it.

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

const FORMS: &str =
    "write a date as 2031-04-30 or 30 April 2031, a time as 2031-04-30T18:00, or never";

/// An earlier year is a mistyped or two-digit one.
const FIRST_YEAR: i16 = 1970;

/// The first moment at which a person is refused, if there is one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Expiry(pub Option<Timestamp>);

impl Expiry {
    /// Reads a date or time in this machine's time zone.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::parse_in(text, &TimeZone::system())
    }

    pub(super) fn parse_in(text: &str, zone: &TimeZone) -> Result<Self, String> {
        parse(text.trim(), zone)
    }
}

fn parse(text: &str, zone: &TimeZone) -> Result<Expiry, String> {
    if ["never", "none"].contains(&&*text.to_lowercase()) {
        return Ok(Expiry(None));
    }
    let moment = if text.contains(':') {
        moment(text, zone)?
    } else {
        // The calendar's last day is a common way to write "never", and has no day after it.
        match date(text)? {
            Date::MAX => return Ok(Expiry(None)),
            date => end_of(date, zone).map_err(|error| error.to_string())?,
        }
    };
    Ok(Expiry(Some(moment)))
}

/// Where the clocks change at midnight, the next day begins at whatever time comes first.
fn end_of(date: Date, zone: &TimeZone) -> Result<Timestamp, jiff::Error> {
    zone.to_timestamp(date.tomorrow()?.to_datetime(Time::midnight()))
}

fn moment(text: &str, zone: &TimeZone) -> Result<Timestamp, String> {
    let pieces = Pieces::parse(text).map_err(|_| FORMS.to_owned())?;
    let moment = if pieces.time_zone_annotation().is_some() {
        text.parse::<ZonedDateTime>().map(|zoned| zoned.timestamp())
    } else if pieces.offset().is_some() {
        text.parse()
    } else {
        let local: DateTime = text.parse().map_err(|_| FORMS.to_owned())?;
        return zone.to_ambiguous_timestamp(local).unambiguous().map_err(|_| {
            "the clocks change then, so that time is skipped or comes twice; add its offset, such as +01:00".to_owned()
        });
    };
    moment.map_err(|error| error.to_string())
}

/// A word as `strptime` knows it. A weekday adds nothing, and is left out.
fn date_word(word: &str) -> Option<&str> {
    let weekdays = "monday tuesday wednesday thursday friday saturday sunday";
    let is_weekday = word.len() >= 3 && weekdays.split(' ').any(|day| day.starts_with(word));
    let ordinal = (["st", "nd", "rd", "th"].iter())
        .find_map(|ending| word.strip_suffix(ending))
        .filter(|day| day.parse::<u8>().is_ok());
    match word {
        "" => None,
        "sept" => Some("sep"),
        _ => (!is_weekday).then_some(ordinal.unwrap_or(word)),
    }
}

fn date(text: &str) -> Result<Date, String> {
    let text = text.to_lowercase();
    let words = text.split(|c: char| c.is_whitespace() || "-/.,".contains(c));
    let words: Vec<_> = words.filter_map(date_word).take(4).collect();
    let orders: &[&str] = match words[..] {
        [digits] if digits.len() == 8 => &["%Y%m%d"],
        [year, _, _] if year.len() == 4 && year.parse::<u16>().is_ok() => {
            &["%Y %m %d", "%Y %b %d", "%Y %B %d"]
        }
        [_, _, year] if year.len() == 4 => &[
            "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
        ],
        [_, _, _] => return Err(format!("the year needs four digits; {FORMS}")),
        _ => return Err(FORMS.to_owned()),
    };
    let text = words.join(" ");
    let mut readings: Vec<_> = (orders.iter())
        .filter_map(|order| Date::strptime(order, &text).ok())
        .filter(|date| date.year() >= FIRST_YEAR)
        .collect();
    readings.dedup();
    match readings[..] {
        [date] => Ok(date),
        [one, other, ..] => Err(format!(
            "it is ambiguous: it could be {} or {}; write {one} or {other}",
            one.strftime("%-d %B"),
            other.strftime("%-d %B"),
        )),
        [] => Err(format!("there is no such date; {FORMS}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        let berlin = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        parse(text, &berlin).map(|Expiry(at)| at.map_or("never".into(), |at| at.to_string()))
    }

    #[test]
    fn a_date_lasts_through_its_local_day_however_it_is_spelt() {
        for text in [
            "2031-04-30",
            "2031/4/30",
            "20310430",
            "30.04.2031",
            "4/30/2031",
            "30 April 2031",
            "30-apr-2031",
            "April 30, 2031",
            "2031-05-01 00:00",
            "2031-04-30T22:00:00Z",
            "2031-04-30T17:00-05:00",
        ] {
            assert_eq!(read(text).unwrap(), "2031-04-30T22:00:00Z", "{text}");
        }
        assert_eq!(read("1/1/2031").unwrap(), "2031-01-01T23:00:00Z");
        assert_eq!(read("July 4 2031").unwrap(), "2031-07-04T22:00:00Z");
        assert_eq!(read("Never").unwrap(), "never");
        assert_eq!(read("9999-12-31").unwrap(), "never");
    }

    #[test]
    fn what_could_mean_two_things_or_none_is_refused_with_the_reason() {
        for (text, words) in [
            ("03/04/2031", "3 April or 4 March"),
            ("30/04/31", "four digits"),
            ("2031-02-30", "no such date"),
            ("2031-10-26T02:30", "clocks change"),
            ("2031-03-30T02:30", "clocks change"),
            ("2031-04", "write a date"),
            ("18:00", "write a date"),
            ("", "write a date"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(words), "{text}: {error}");
        }
    }
}
