//! A list of people from a spreadsheet: reading it, and storing all of it or none.

mod cells;
mod columns;
mod import;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use jiff::tz::TimeZone;

use super::{EngineError, Expiry};
use crate::store::{Alias, CardNumber, DisplayName};
use crate::text::table::{self, Row};
use columns::{Columns, Field};
pub use import::Imported;

/// The largest list, in bytes.
pub const MAX_LIST_BYTES: usize = 16 << 20;
const MAX_PEOPLE: usize = 50_000;
const MAX_FAULTS: usize = 200;

const NO_HEADER: &str = "the list has no header. It needs a row that names the column \"id\" and at least one of \
    \"name\", \"card number\" and \"expiry\", with commas, semicolons or tabs between them";

/// What is wrong with one row.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// Its number in a spreadsheet, from 1.
    pub row: u32,
    /// The cause and, where there is one, the remedy.
    pub message: String,
}

/// One row. What is `None` stays as it is stored.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Entry {
    row: u32,
    alias: Alias,
    name: Option<DisplayName>,
    card: Option<Option<CardNumber>>,
    expires: Option<Expiry>,
}

/// A list as it was read, before it is set against the store.
#[derive(Debug, Default)]
pub struct PeopleList {
    entries: Vec<Entry>,
    faults: Vec<Fault>,
    ignored_columns: Vec<String>,
}

impl PeopleList {
    /// Reads a CSV file whose dates are in `zone`. It fails only if the file is no list at all.
    pub fn parse(bytes: &[u8], zone: &TimeZone) -> Result<Self, EngineError> {
        Self::read(bytes, zone).map_err(EngineError::Invalid)
    }

    fn read(bytes: &[u8], zone: &TimeZone) -> Result<Self, String> {
        if bytes.len() > MAX_LIST_BYTES {
            return Err(format!("the list is over {} MiB", MAX_LIST_BYTES >> 20));
        }
        let text = table::decode(bytes).map_err(|why| format!("cannot read the list: {why}"))?;
        let (header, rows) = table::find_header(&text, columns::is_header).ok_or(NO_HEADER)?;
        let columns = Columns::of(&header)?;

        let mut list = Self {
            ignored_columns: columns.ignored(&header),
            ..Self::default()
        };
        for (count, row) in rows.filter(|row| !row.repeats(&header)).enumerate() {
            if count == MAX_PEOPLE {
                return Err(format!("the list has over {MAX_PEOPLE} people; split it"));
            }
            match check_shape(&row, &header, &columns) {
                Ok(()) => list.add(&row, &columns, zone),
                Err(message) => list.fault(row.number, message),
            }
        }
        if list.entries.is_empty() && list.faults.is_empty() {
            return Err("the list has a header, but nobody below it".into());
        }
        list.find_repeats();
        Ok(list)
    }

    /// A row with a sound id is kept even if other cells are faulty, so that its other faults show.
    fn add(&mut self, row: &Row, columns: &Columns, zone: &TimeZone) {
        let cell = |field| columns.cell(row, field);
        let alias = self.sound(row, cells::id(cell(Field::Id)));
        let name = self.sound(row, cells::name(&columns.name(row)));
        let card = self.sound(row, cells::card(cell(Field::Card)));
        let expires = self.sound(row, cells::expiry(cell(Field::Expiry), zone));
        self.entries.extend(alias.map(|alias| Entry {
            row: row.number,
            alias,
            name: name.flatten(),
            card: card.flatten(),
            expires: expires.flatten(),
        }));
    }

    fn sound<T>(&mut self, row: &Row, read: Result<T, String>) -> Option<T> {
        read.map_err(|message| self.fault(row.number, message)).ok()
    }

    fn fault(&mut self, row: u32, message: String) {
        self.faults.push(Fault { row, message });
    }

    fn find_repeats(&mut self) {
        let (mut ids, mut cards) = (HashMap::new(), HashMap::new());
        for entry in &self.entries {
            let row = entry.row;
            let first = *ids.entry(&entry.alias).or_insert(row);
            if first != row {
                let id = table::quote(entry.alias.as_str());
                let message = format!("the id {id} is also in row {first}");
                self.faults.push(Fault { row, message });
            } else if let Some(Some(card)) = &entry.card {
                let first = *cards.entry(card.key()).or_insert(row);
                if first != row {
                    let card = table::quote(card.as_str());
                    let message = format!(
                        "the card number {card} is also in row {first} (leading zeros do not count)"
                    );
                    self.faults.push(Fault { row, message });
                }
            }
        }
    }
}

/// Refuses a row whose cells are not those that the header promises.
fn check_shape(row: &Row, header: &Row, columns: &Columns) -> Result<(), String> {
    row.check_shape(header)?;
    let filled = |cell: &&str| !cell.trim().is_empty();
    let id = table::text(columns.cell(row, Field::Id));
    let is_prose = id.contains(' ') || !id.starts_with(char::is_alphanumeric);
    let is_note = is_prose && !id.is_empty() && row.cells.iter().filter(filled).count() == 1;
    if is_note || ["total", "totals", "grandtotal", "sum"].contains(&&*table::fold(id)) {
        let id = table::quote(id);
        return Err(format!("{id} looks like a note or a total; delete the row"));
    }
    Ok(())
}
