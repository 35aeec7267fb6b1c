//! An event as the command prints it.

use std::collections::BTreeMap;
use std::fmt;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::api::proto::{Event, EventPerson};
use crate::cli::client::word;

/// The JSON keys and CSV columns, in order.
pub const COLUMNS: [&str; 24] = [
    "seq",
    "time",
    "kind",
    "actor",
    "person",
    "person_id",
    "gallery",
    "outcome",
    "reason",
    "source",
    "liveness",
    "claimed",
    "claimed_id",
    "closest",
    "closest_id",
    "score",
    "threshold",
    "rise",
    "adm",
    "embedding",
    "yaw",
    "pitch",
    "distance_mm",
    "details",
];

/// A value for each of [`COLUMNS`], null where the event has none.
pub struct Row {
    pub values: [Value; COLUMNS.len()],
    /// Whose event it is, where it was read from a site. It goes before the columns.
    pub daemon: Option<Value>,
    time: Timestamp,
}

impl From<Event> for Row {
    fn from(event: Event) -> Self {
        let time = event
            .time
            .and_then(|time| Timestamp::new(time.seconds, time.nanos).ok())
            .unwrap_or_default();
        let code = |name| json!(Some(word(name)).filter(|word| word != "unspecified"));
        let alias = |who: Option<&EventPerson>| json!(who.and_then(|who| who.person.as_ref()));
        let id = |who: Option<&EventPerson>| json!(who.map(|who| &who.id));
        let rounded = |value: Option<f32>, scale: f64| {
            json!(value.map(|value| (f64::from(value) * scale).round() / scale))
        };
        let (scores, stance) = (event.closest.as_ref(), event.stance);
        let (person, claimed) = (event.person.as_ref(), event.claimed.as_ref());
        let closest = scores.and_then(|scores| scores.person.as_ref());
        let details: BTreeMap<_, _> = event.details.iter().collect();
        let values = [
            json!(event.seq),
            json!(format!("{time:.3}")),
            json!(event.kind),
            json!(event.actor),
            alias(person),
            id(person),
            json!(event.gallery),
            code(event.outcome().as_str_name()),
            json!(event.reason),
            code(event.source().as_str_name()),
            code(event.liveness().as_str_name()),
            alias(claimed),
            id(claimed),
            alias(closest),
            id(closest),
            rounded(scores.map(|s| s.score), 1e3),
            rounded(scores.and_then(|s| s.threshold), 1e3),
            rounded(scores.map(|s| s.rise), 1e3),
            rounded(scores.map(|s| s.adm), 1e3),
            rounded(scores.and_then(|s| s.embedding), 1e3),
            rounded(stance.map(|s| s.yaw), 1.0),
            rounded(stance.map(|s| s.pitch), 1.0),
            rounded(stance.map(|s| s.distance_mm), 1.0),
            json!((!details.is_empty()).then_some(details)),
        ];
        let daemon = event.daemon.map(Value::String);
        Self {
            values,
            daemon,
            time,
        }
    }
}

impl Row {
    fn fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        COLUMNS
            .into_iter()
            .zip(&self.values)
            .filter(|(_, value)| !value.is_null())
    }
}

/// A value without JSON's quotes, and an object as `key=value` pairs.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Object(pairs) => pairs
            .iter()
            .map(|(key, value)| format!("{key}={}", plain(value)))
            .collect::<Vec<_>>()
            .join(" "),
        other => other.to_string(),
    }
}

impl Serialize for Row {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let daemon = self.daemon.iter().map(|name| ("daemon", name));
        serializer.collect_map(daemon.chain(self.fields()))
    }
}

/// One line, in local time. An opaque id is shown only where there is no alias.
impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [seq, _, kind, ..] = &self.values;
        let time = self.time.to_zoned_datetime(TimeZone::system());
        if let Some(daemon) = &self.daemon {
            write!(f, "{}  ", plain(daemon))?;
        }
        write!(f, "{seq}  {}  {} ", time.strftime("%F %T"), plain(kind))?;
        let has = |column| self.fields().any(|(other, _)| other == column);
        for (column, value) in self.fields().skip(3) {
            let text = plain(value);
            match column {
                "details" => write!(f, " {text}")?,
                _ if column.strip_suffix("_id").is_some_and(has) => {}
                _ if text.contains([' ', '=', '"']) => write!(f, " {column}={value}")?,
                _ => write!(f, " {column}={text}")?,
            }
        }
        Ok(())
    }
}
