//! Finding people by what an operator types, whatever its case and accents.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::EngineError;
use crate::store::Person;

/// Longer than an id, a name and a card number together.
const MAX_CHARS: usize = 512;

/// Words that must all be in a person's id, name or card number. With none, everyone is found.
#[derive(Clone, Default)]
pub struct PeopleSearch(Vec<String>);

impl PeopleSearch {
    /// The search for `text`.
    pub fn new(text: &str) -> Result<Self, EngineError> {
        if text.chars().nth(MAX_CHARS).is_some() {
            return Err(EngineError::Invalid(format!(
                "the search is longer than {MAX_CHARS} characters"
            )));
        }
        let words = fold(text);
        Ok(Self(words.split_whitespace().map(str::to_owned).collect()))
    }

    pub(super) fn finds_everyone(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn finds(&self, person: &Searchable) -> bool {
        self.0.iter().all(|word| {
            let is_card = |card: &str| card == word.trim_start_matches('0');
            person.text.contains(word) || person.card.as_deref().is_some_and(is_card)
        })
    }
}

/// A person's text, folded once so that a search only compares bytes.
pub(super) struct Searchable {
    text: Box<str>,
    /// Without leading zeros.
    card: Option<Box<str>>,
}

impl From<&Person> for Searchable {
    fn from(person: &Person) -> Self {
        let name = person.name.as_ref().map_or("", |name| name.as_str());
        let card = person.card.as_ref().map(|card| fold(card.as_str()));
        let number = card.as_deref().unwrap_or_default();
        Self {
            text: format!("{} {} {number}", fold(person.alias.as_str()), fold(name)).into(),
            card: card.map(|card| card.trim_start_matches('0').into()),
        }
    }
}

fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    let letters = text.nfkd().flat_map(char::to_lowercase);
    for letter in letters.filter(|c| !is_combining_mark(*c)) {
        // Unicode does not decompose these, but keyboards without them have their stand-ins.
        match letter {
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'þ' => folded.push_str("th"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' | 'ð' => folded.push('d'),
            'ħ' => folded.push('h'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            '‘' | '’' | 'ʼ' => folded.push('\''),
            other => folded.push(other),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_is_looked_for_without_case_or_accents() {
        let mut person = Person::new("HR/王-17".parse().unwrap(), jiff::Timestamp::UNIX_EPOCH);
        person.name = "Zoë O’Neil-Weiß Łukasz İpek".parse().ok();
        person.card = "0420".parse().ok();
        let finds = |text| PeopleSearch::new(text).unwrap().finds(&(&person).into());
        for text in [
            "",
            "ZOE\u{308}",
            "o'neil zoe",
            "WEISS",
            "lukasz ipek",
            "hr/王",
            "42",
            "000420",
        ] {
            assert!(finds(text), "{text}");
        }
        for text in ["zoe smith", ".*", "%", "4200", "17zoe"] {
            assert!(!finds(text), "{text}");
        }
        assert!(PeopleSearch::new(&"a".repeat(513)).is_err());
    }
}
