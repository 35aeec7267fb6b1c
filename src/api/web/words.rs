//! A site's own words for the kiosk, laid over the built-in ones.

use std::collections::BTreeMap;
use std::path::Path;

use axum::body::Bytes;
use serde_json::Value;

use super::assets;
use crate::api::ServeError;
use crate::text::read_text;

pub(super) const BUILT_IN: &str = "kiosk/words.json";

pub(super) fn read(path: &Path) -> Result<Bytes, ServeError> {
    let merged = || -> Result<Bytes, Box<dyn std::error::Error>> {
        let mut words = serde_json::from_slice(assets::bytes(BUILT_IN).unwrap_or_default())?;
        overlay(&mut words, serde_json::from_str(&read_text(path)?)?)?;
        Ok(serde_json::to_vec(&words)?.into())
    };
    merged().map_err(|cause| ServeError::Words {
        path: path.to_owned(),
        cause: cause.to_string(),
    })
}

/// A mistyped key is refused, since it would leave people agreeing to the wrong notice.
fn overlay(words: &mut BTreeMap<String, String>, own: Value) -> Result<(), String> {
    let Value::Object(own) = own else {
        return Err("it must be a JSON object".into());
    };
    for (key, own) in own {
        let word = (words.get_mut(&key)).ok_or_else(|| format!("there is no key {key:?}"))?;
        match own {
            Value::String(text) if !text.trim().is_empty() => *word = text,
            _ => return Err(format!("{key:?} must be text, and not empty")),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn own_words_replace_only_known_words_with_text() {
        let laid = |own| {
            let mut words = [("far", "a"), ("near", "b")]
                .map(|(key, word)| (key.to_owned(), word.to_owned()))
                .into();
            overlay(&mut words, own).map(|()| json!(words))
        };
        assert_eq!(
            laid(json!({"far": "z"})),
            Ok(json!({"far": "z", "near": "b"}))
        );
        for (own, named) in [
            (json!({"fra": "z"}), "fra"),
            (json!({"far": " "}), "far"),
            (json!({"near": ["y"]}), "near"),
            (json!([]), "JSON object"),
        ] {
            assert!(laid(own).unwrap_err().contains(named), "{named}");
        }
    }
}
