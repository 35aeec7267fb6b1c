//! One cell's text, and the marks that a spreadsheet leaves on it.

/// A message repeats at most this many characters of a cell.
const QUOTED_CHARS: usize = 60;

/// What people and programs write for "nothing here".
const PLACEHOLDERS: [&str; 8] = ["", "-", "–", "—", "n/a", "na", "null", "nan"];

const ERRORS: [&str; 7] = [
    "#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!",
];

pub fn shorten(cell: &str) -> String {
    match cell.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &cell[..end]),
        None => cell.to_owned(),
    }
}

pub fn quote(cell: &str) -> String {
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
pub fn text(cell: &str) -> &str {
    let cell = trim(cell);
    // After padding, the csv crate takes quotation marks for part of the text.
    let quoted = cell.strip_prefix('"').and_then(|c| c.strip_suffix('"'));
    let quoted = quoted.filter(|inner| !inner.contains('"'));
    trim(marked_as_text(cell).or(quoted).unwrap_or(cell))
}

pub fn is_digits(text: &str) -> bool {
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

pub fn check_no_error(what: &str, text: &str) -> Result<(), String> {
    if ERRORS.contains(&text) || text.starts_with("###") {
        return Err(format!("{what} {} is a spreadsheet's error", quote(text)));
    }
    Ok(())
}

pub fn is_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|p| p.eq_ignore_ascii_case(text))
}

/// Refuses a code that a spreadsheet has rewritten as a quantity.
pub fn check_no_quantity(what: &str, cell: &str) -> Result<(), String> {
    let text = text(cell);
    if is_scientific(text) || (is_formatted(text) && marked_as_text(trim(cell)).is_none()) {
        return Err(format!(
            "{what} {} was rewritten as a quantity, and may have lost digits; format the column as text and enter it again",
            quote(text)
        ));
    }
    Ok(())
}
