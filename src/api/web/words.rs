//! A site's own words for the kiosk, laid over the built-in ones.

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
        overlay(&mut words, serde_json::from_str(&read_text(path)?)?, "")?;
        Ok(words.to_string().into())
    };
    merged().map_err(|cause| ServeError::Words {
        path: path.to_owned(),
        cause: cause.to_string(),
    })
}

/// A mistyped key is refused, since it would leave people agreeing to the wrong notice.
fn overlay(words: &mut Value, own: Value, at: &str) -> Result<(), String> {
    let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
    match (words, own) {
        (Value::Object(words), Value::Object(own)) => {
            for (key, own) in own {
                let at = format!("{at}{}{key}", if at.is_empty() { "" } else { "." });
                let word = words.get_mut(&key);
                overlay(word.ok_or(format!("there is no key {at:?}"))?, own, &at)?;
            }
        }
        (Value::Object(_), _) if at.is_empty() => return Err("it must be a JSON object".into()),
        (Value::Object(_), _) => return Err(format!("{at:?} must be an object")),
        (Value::Array(words), Value::Array(own)) if !own.is_empty() && own.iter().all(is_text) => {
            *words = own;
        }
        (Value::Array(_), _) => return Err(format!("{at:?} must be a list of texts, none empty")),
        (word, own @ Value::String(_)) if is_text(&own) || !is_text(word) => *word = own,
        _ => return Err(format!("{at:?} must be text, and not empty")),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn own_words_replace_only_known_words_of_the_same_kind() {
        let laid = |own| {
            let mut words = json!({"notice": ["a"], "hints": {"near": "b", "far": "c"}});
            overlay(&mut words, own, "").map(|()| words)
        };
        assert_eq!(
            laid(json!({"notice": ["x", "y"], "hints": {"far": "z"}})),
            Ok(json!({"notice": ["x", "y"], "hints": {"near": "b", "far": "z"}}))
        );
        for (own, named) in [
            (json!({"hints": {"fra": "z"}}), "hints.fra"),
            (json!({"hints": {"far": " "}}), "hints.far"),
            (json!({"notice": []}), "notice"),
            (json!([]), "JSON object"),
        ] {
            assert!(laid(own).unwrap_err().contains(named), "{named}");
        }
    }
}
