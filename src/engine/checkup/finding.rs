//! The result of one check.

use std::fmt::Display;

use serde::Serialize;

/// How a check ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    /// It ran, and found nothing wrong.
    Ok,
    /// It did not run, or could not tell.
    Skipped,
    /// The daemon works, but less well or less safely than it should.
    Warning,
    /// The daemon, or a part of it, does not work.
    Fault,
}

impl Grade {
    /// Every grade.
    pub const ALL: [Self; 4] = [Self::Ok, Self::Skipped, Self::Warning, Self::Fault];

    /// The stable word that programs rely on.
    pub fn code(self) -> &'static str {
        ["ok", "skipped", "warning", "fault"][self as usize]
    }
}

/// What one check found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The check's stable name.
    pub check: String,
    /// How it ended.
    pub status: Grade,
    /// What it found, with any figure.
    pub message: String,
    /// What to do. Every warning and fault has one.
    pub remedy: Option<String>,
}

impl Finding {
    fn new(check: &str, status: Grade, message: impl Display, remedy: Option<String>) -> Self {
        Self {
            check: check.to_owned(),
            status,
            message: message.to_string(),
            remedy,
        }
    }

    /// A check that passed.
    pub fn ok(check: &str, message: impl Display) -> Self {
        Self::new(check, Grade::Ok, message, None)
    }

    /// A check that did not run, and why.
    pub fn skipped(check: &str, why: impl Display) -> Self {
        Self::new(check, Grade::Skipped, why, None)
    }

    /// A warning.
    pub fn warning(check: &str, message: impl Display, remedy: impl Display) -> Self {
        Self::new(check, Grade::Warning, message, Some(remedy.to_string()))
    }

    /// A fault.
    pub fn fault(check: &str, message: impl Display, remedy: impl Display) -> Self {
        Self::new(check, Grade::Fault, message, Some(remedy.to_string()))
    }

    /// A fault from an error that says what to do after a semicolon, as those of the store and the
    /// models do. One that has none gets the `usual` remedy.
    pub fn from_error(check: &str, error: impl Display, usual: &str) -> Self {
        let text = error.to_string();
        let Some((cause, advice)) = text.rsplit_once("; ") else {
            return Self::fault(check, text, usual);
        };
        let (first, rest) = advice.split_at(advice.ceil_char_boundary(1));
        Self::fault(check, cause, format!("{}{rest}.", first.to_uppercase()))
    }
}

#[cfg(test)]
impl Finding {
    /// Asserts the grade, and that the message or the remedy holds `words`.
    #[track_caller]
    pub(super) fn is(&self, status: Grade, words: &str) {
        let text = format!("{} {:?}", self.message, self.remedy);
        assert!(self.status == status && text.contains(words), "{self:?}");
    }
}
