//! Cells that a spreadsheet shows, and does not run.

use crate::text::printable;

/// Without it, Excel reads the file in the machine's legacy encoding.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The most digits that a spreadsheet keeps of a number.
const EXACT_DIGITS: usize = 15;

/// Puts an apostrophe before what a spreadsheet would run as a formula, or change as a number or a
/// date. Where semicolons separate cells, what follows one starts a cell too.
pub fn as_text(text: &str) -> String {
    let text = printable(text);
    let is_formula = |part: &str| {
        part.trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let is_numeric = text.contains(|c: char| c.is_ascii_digit())
        && text
            .chars()
            .all(|c| c.is_ascii_digit() || " .,:/-%eE".contains(c));
    let is_exact = text.len() <= EXACT_DIGITS
        && text
            .parse()
            .is_ok_and(|number: u64| number.to_string() == text);
    let parts = text.split(';').map(|part| {
        let mark = if is_formula(part) || (is_numeric && !is_exact) {
            "'"
        } else {
            ""
        };
        format!("{mark}{part}")
    });
    parts.collect::<Vec<_>>().join(";")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_spreadsheet_would_run_or_change_is_marked() {
        for text in [
            "=1+1",
            "+cmd",
            "-2",
            "@SUM(A1)",
            "＝1",
            "007",
            "1E5",
            "3-4",
            "1234567890123456",
        ] {
            assert_eq!(as_text(text), format!("'{text}"));
        }
        assert_eq!(as_text("a;=1+1"), "a;'=1+1");
        for text in [
            "Zoë O'Neil",
            "a=b",
            "1042",
            "e",
            "2027-01-31T08:52:00.000Z",
            "",
        ] {
            assert_eq!(as_text(text), text);
        }
    }
}
