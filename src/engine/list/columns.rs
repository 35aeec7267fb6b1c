//! Which column holds what, by the header's words.

use unicode_normalization::UnicodeNormalization;

use super::cells;
use super::rows::Row;

/// No title that we know is longer, in bytes.
const LONGEST_TITLE: usize = 200;
const MOST_IGNORED: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Id,
    Name,
    FirstName,
    LastName,
    Card,
    Expiry,
}

/// Each title is one of the first words and then one of the second, where `-` is no word.
#[rustfmt::skip]
const TITLES: &[(Field, &str, &str)] = &[
    (Field::Id, "-", "id identifier person"),
    (Field::Id, "id person personnel employee emp staff user member student visitor",
        "id number no nr num code"),
    (Field::Name, "- full display person employee staff member student visitor", "name"),
    (Field::FirstName, "first given fore", "name names"),
    (Field::LastName, "last family sur", "name"),
    (Field::Card, "card accesscard keycard idcard badge fob", "- id number no nr num code"),
    (Field::Expiry, "expiry expires expire expiration exp", "- date on at time"),
    (Field::Expiry, "valid", "until till to through thru"),
    (Field::Expiry, "end", "date"),
    (Field::Expiry, "dateof", "expiry expiration"),
];

/// Only the letters and digits, in lower case and without accents.
pub(super) fn fold(text: &str) -> String {
    let letters = text.nfkd().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

fn field(title: &str) -> Option<Field> {
    let title = title.trim();
    if title.is_empty() || title.len() > LONGEST_TITLE {
        return None;
    }
    // A remark such as "(optional)" is no part of it, and "#" is read as "number".
    let title = title.split(['(', '[']).next()?;
    let title = fold(&title.trim_start_matches('#').replace('#', "no"));
    let words = |list: &'static str| list.split(' ').map(|word| word.trim_matches('-'));
    let known = TITLES.iter().find(|(_, firsts, seconds)| {
        let mut rests = words(firsts).filter_map(|first| title.strip_prefix(first));
        rests.any(|rest| words(seconds).any(|second| second == rest))
    });
    known.map(|(field, ..)| *field)
}

/// One known word could be a title above the table, so a header needs two.
pub(super) fn is_header(row: &Row) -> bool {
    let fields = || row.cells.iter().filter_map(field);
    !row.unclosed && fields().any(|f| f == Field::Id) && fields().any(|f| f != Field::Id)
}

/// The place of each [`Field`].
pub(super) struct Columns([Option<usize>; 6]);

impl Columns {
    pub(super) fn of(header: &Row) -> Result<Self, String> {
        let mut places = [None; 6];
        for (place, title) in header.cells.iter().enumerate() {
            if let Some(field) = field(title)
                && let Some(earlier) = places[field as usize].replace(place)
            {
                return Err(format!(
                    "row {}: the columns {} and {} mean the same; rename or delete one",
                    header.number,
                    cells::quote(&header.cells[earlier]),
                    cells::quote(title),
                ));
            }
        }
        let [_, name, first, last, ..] = &mut places;
        match (*name, *first, *last) {
            // Beside "Surname" alone, "Name" is the given name.
            (Some(_), None, Some(_)) => *first = name.take(),
            // And beside "First name" alone, it is the family's.
            (Some(_), Some(_), None) => *last = name.take(),
            (Some(_), ..) => (*first, *last) = (None, None),
            (None, ..) => {}
        }
        Ok(Self(places))
    }

    /// The titles of the columns that are not read.
    pub(super) fn ignored(&self, header: &Row) -> Vec<String> {
        let titles = header.cells.iter().map(str::trim).enumerate();
        titles
            .filter(|(place, title)| !title.is_empty() && !self.0.contains(&Some(*place)))
            .map(|(_, title)| cells::shorten(title))
            .take(MOST_IGNORED)
            .collect()
    }

    /// Empty if the list has no such column, or the row stops short of it.
    pub(super) fn cell<'a>(&self, row: &'a Row, field: Field) -> &'a str {
        let cell = self.0[field as usize].and_then(|place| row.cells.get(place));
        cell.unwrap_or_default()
    }

    /// The name, whole or from its parts.
    pub(super) fn name(&self, row: &Row) -> String {
        let parts = [Field::Name, Field::FirstName, Field::LastName];
        let parts = parts.map(|part| cells::text(self.cell(row, part)));
        // A wrapped cell, or text pasted from a page, has other spaces than the plain one.
        let words = parts.iter().flat_map(|part| part.split_whitespace());
        words.collect::<Vec<_>>().join(" ")
    }
}
