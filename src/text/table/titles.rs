//! Which column holds what, by the header's words.

use unicode_normalization::UnicodeNormalization;

use super::{Row, quote};

/// No title that we know is longer, in bytes.
const LONGEST_TITLE: usize = 200;

/// Each title is one of the first words and then one of the second, where `-` is no word.
pub type Titles<F> = [(F, &'static str, &'static str)];

/// Only the letters and digits, in lower case and without accents.
pub fn fold(text: &str) -> String {
    let letters = text.nfkd().filter(|c| c.is_alphanumeric());
    letters.flat_map(char::to_lowercase).collect()
}

/// What a column with this title holds.
pub fn field<F: Copy>(title: &str, titles: &Titles<F>) -> Option<F> {
    let title = title.trim();
    if title.is_empty() || title.len() > LONGEST_TITLE {
        return None;
    }
    // A remark such as "(optional)" is no part of it, and "#" is read as "number".
    let title = title.split(['(', '[']).next()?;
    let title = fold(&title.trim_start_matches('#').replace('#', "no"));
    let words = |list: &'static str| list.split(' ').map(|word| word.trim_matches('-'));
    let known = titles.iter().find(|(_, firsts, seconds)| {
        let mut rests = words(firsts).filter_map(|first| title.strip_prefix(first));
        rests.any(|rest| words(seconds).any(|second| second == rest))
    });
    known.map(|(field, ..)| *field)
}

/// The column of each of `N` fields, given the number of the field that a title names.
pub fn places<const N: usize>(
    header: &Row,
    field: impl Fn(&str) -> Option<usize>,
) -> Result<[Option<usize>; N], String> {
    let mut places = [None; N];
    for (place, title) in header.cells.iter().enumerate() {
        if let Some(field) = field(title)
            && let Some(earlier) = places[field].replace(place)
        {
            return Err(format!(
                "row {}: the columns {} and {} mean the same; rename or delete one",
                header.number,
                quote(&header.cells[earlier]),
                quote(title),
            ));
        }
    }
    Ok(places)
}
