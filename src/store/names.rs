//! Text that callers give: trimmed, in NFC, of bounded length and free of control characters.

use std::borrow::Borrow;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

/// Why some text cannot be used. It does not repeat the text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    /// There is nothing but spaces.
    #[error("{0} is required, and may not be blank")]
    Blank(&'static str),
    /// It is over this many characters.
    #[error("{0} is longer than {1} characters")]
    TooLong(&'static str, usize),
    /// It holds a character that would act on a terminal or on the text around it.
    #[error("{} holds the control character U+{:04X}", .0, u32::from(*.1))]
    Control(&'static str, char),
}

fn clean(
    text: &str,
    what: &'static str,
    limit: usize,
    allowed: &[char],
) -> Result<String, NameError> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    // Normalising buffers a whole run of accents. No character is composed of more than 16 bytes.
    if text.len() > 16 * limit {
        return Err(NameError::TooLong(what, limit));
    }
    let text: String = text.nfc().collect();
    // Line and paragraph separators, and the overrides and isolates of text direction.
    let is_layout = |c| matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let forbidden = |c: &char| (c.is_control() || is_layout(*c)) && !allowed.contains(c);
    if text.is_empty() {
        Err(NameError::Blank(what))
    } else if text.chars().count() > limit {
        Err(NameError::TooLong(what, limit))
    } else if let Some(control) = text.chars().find(forbidden) {
        Err(NameError::Control(what, control))
    } else {
        Ok(text)
    }
}

macro_rules! texts {
    ($($(#[$doc:meta])* $name:ident, $what:literal, $limit:literal, $allowed:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(Box<str>);

        impl $name {
            /// The text.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl FromStr for $name {
            type Err = NameError;

            fn from_str(text: &str) -> Result<Self, NameError> {
                clean(text, $what, $limit, &$allowed).map(|text| Self(text.into()))
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        /// Leaves the text out, so that a stray log line cannot hold it.
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }
    )*};
}

texts! {
    /// What callers know a person as.
    Alias, "the person", 128, [];
    /// A person's name for display.
    DisplayName, "the name", 256, [];
    /// The name of a gallery.
    GalleryName, "the gallery", 128, [];
    /// The number on a person's access card. It is text, so leading zeros are kept.
    CardNumber, "the card number", 64, [];
    /// Which privacy notice a person was shown: its title, version or address.
    Notice, "the notice", 512, [];
    /// What a caller knows one enrolment and its retries by.
    RequestId, "the request id", 128, [];
    /// How a person agreed to be enrolled.
    ConsentText, "the consent", 4096, ['\n', '\r', '\t'];
}

impl CardNumber {
    /// What two spellings of one card share: a reader sends neither leading zeros, nor case, nor
    /// the mark after a facility code.
    pub fn key(&self) -> String {
        let bare = |text: &str| text.trim_start_matches('0').to_ascii_uppercase();
        match self.digits() {
            Some((Some(facility), number)) => format!("{}:{}", bare(facility), bare(number)),
            _ => bare(&self.0),
        }
    }

    /// The facility code, if any, and the number of a card written as `42`, `7:42` or `7-42`.
    pub fn digits(&self) -> Option<(Option<&str>, &str)> {
        let (facility, number) = match self.0.split_once([':', '-']) {
            Some((facility, number)) => (Some(facility), number),
            None => (None, self.as_str()),
        };
        let decimal = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        (facility.is_none_or(decimal) && decimal(number)).then_some((facility, number))
    }
}

/// The gallery that always exists.
impl Default for GalleryName {
    fn default() -> Self {
        Self("default".into())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn ordinary_names_are_kept_whole() {
        for name in [
            "O'Brien",
            "王小明",
            "a/b+c#d",
            "<b>",
            "=1+1",
            "..",
            "Zoë A.",
        ] {
            assert_eq!(name.parse::<Alias>().unwrap().as_str(), name);
        }
    }

    #[test]
    fn spellings_of_one_name_are_equal() {
        assert_eq!(" Zoe\u{308}\n".parse::<Alias>(), "Zo\u{eb}".parse());
    }

    #[test]
    fn spellings_of_one_card_share_a_key() {
        let key = |text: &str| text.parse::<CardNumber>().unwrap().key();
        assert_eq!(key("012-0042"), key("12:42"));
        assert_ne!(key("0:42"), key("42"));
    }

    #[test]
    fn bad_text_is_refused_with_its_cause() {
        let error = |text: &str| text.parse::<Alias>().unwrap_err().to_string();
        assert!(error(" ").contains("blank"));
        assert!(error(&"é".repeat(129)).contains("128"));
        assert!(error("a\u{1b}[2J").contains("U+001B"));
        assert!(error("a\nb").contains("U+000A"));
        assert!(error("a\u{202e}b").contains("U+202E"));
        assert!("é".repeat(128).parse::<Alias>().is_ok());
        assert!("form 12\r\nsigned".parse::<ConsentText>().is_ok());
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_stored_name_finds_itself(text in "[ \u{feff}e\u{301}\u{2000}]{0,3}\\PC{0,20}") {
            if let Ok(alias) = text.parse::<Alias>() {
                prop_assert_eq!(alias.as_str().parse(), Ok(alias));
            }
        }
    }
}
