//! Which column holds what, by the header's words.

use crate::text::table::{self, Row, Titles};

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

#[rustfmt::skip]
const TITLES: &Titles<Field> = &[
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

/// One known word could be a title above the table, so a header needs two.
pub(super) fn is_header(row: &Row) -> bool {
    let fields = || {
        row.cells
            .iter()
            .filter_map(|title| table::field(title, TITLES))
    };
    !row.unclosed && fields().any(|f| f == Field::Id) && fields().any(|f| f != Field::Id)
}

/// The place of each [`Field`].
pub(super) struct Columns([Option<usize>; 6]);

impl Columns {
    pub(super) fn of(header: &Row) -> Result<Self, String> {
        let mut places: [_; 6] = table::places(header, |title| {
            table::field(title, TITLES).map(|field| field as usize)
        })?;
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
            .map(|(_, title)| table::shorten(title))
            .take(MOST_IGNORED)
            .collect()
    }

    /// Empty if the list has no such column, or the row stops short of it.
    pub(super) fn cell<'a>(&self, row: &'a Row, field: Field) -> &'a str {
        row.cell(self.0[field as usize])
    }

    /// The name, whole or from its parts.
    pub(super) fn name(&self, row: &Row) -> String {
        let parts = [Field::Name, Field::FirstName, Field::LastName];
        let parts = parts.map(|part| table::text(self.cell(row, part)));
        // A wrapped cell, or text pasted from a page, has other spaces than the plain one.
        let words = parts.iter().flat_map(|part| part.split_whitespace());
        words.collect::<Vec<_>>().join(" ")
    }
}
