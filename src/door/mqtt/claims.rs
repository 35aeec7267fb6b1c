//! Claimed identities, for card plus face.

use std::time::{Duration, Instant};

use rumqttc::v5::mqttbytes::v5::Publish;
use serde::Deserialize;
use tokio::sync::mpsc;
use tracing::warn;

use crate::engine::{Claim, Watch};

/// Above the longest alias with every character escaped.
const MOST_BYTES: usize = 2048;
/// How many messages are looked at in each [`WINDOW`], which also bounds the log.
const MOST_CLAIMS: usize = 5;
const WINDOW: Duration = Duration::from_secs(1);

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Payload {
    Card(Card),
    Person(String),
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Card {
    Text(String),
    Number(u64),
}

/// The error repeats nothing of the message.
fn parse(message: &Publish) -> Result<Claim, String> {
    if message.retain {
        return Err("it is retained".into());
    }
    if message.payload.len() > MOST_BYTES {
        return Err(format!("it is over {MOST_BYTES} bytes"));
    }
    let payload = serde_json::from_slice(&message.payload)
        .map_err(|_| r#"it is neither {"card": "..."} nor {"person": "..."}"#)?;
    match payload {
        Payload::Card(Card::Text(card)) => card.parse().map(Claim::Card),
        Payload::Card(Card::Number(card)) => card.to_string().parse().map(Claim::Card),
        Payload::Person(alias) => alias.parse().map(Claim::Person),
    }
    .map_err(|why| why.to_string())
}

/// Passes claims to the door, in order, without ever making the link wait.
pub struct Claims {
    queue: mpsc::Sender<Claim>,
    since: Instant,
    seen: usize,
}

impl Claims {
    pub fn start(watch: Watch) -> Self {
        let (queue, mut claims) = mpsc::channel(MOST_CLAIMS);
        tokio::spawn(async move {
            while let Some(claim) = claims.recv().await {
                if let Err(why) = watch.claim(claim).await {
                    warn!("the door refused a claim from MQTT: {why}");
                }
            }
        });
        Self {
            queue,
            since: Instant::now(),
            seen: 0,
        }
    }

    pub fn take(&mut self, message: &Publish, now: Instant) {
        if now >= self.since + WINDOW {
            (self.since, self.seen) = (now, 0);
        }
        self.seen += 1;
        let outcome = if self.seen <= MOST_CLAIMS {
            parse(message).and_then(|claim| {
                (self.queue.try_send(claim)).map_err(|_| "the door is busy".into())
            })
        } else if self.seen == MOST_CLAIMS + 1 {
            Err(format!("over {MOST_CLAIMS} came in a second"))
        } else {
            return;
        };
        if let Err(why) = outcome {
            warn!("ignored a claim from MQTT: {why}");
        }
    }
}

#[cfg(test)]
mod tests {
    use rumqttc::v5::mqttbytes::QoS;

    use super::*;

    fn message(payload: &str) -> Publish {
        Publish::new("claim", QoS::AtMostOnce, payload.to_owned(), None)
    }

    #[test]
    fn a_claim_is_one_card_or_one_person() {
        for payload in [r#"{"card": "42"}"#, r#"{"card": 42}"#] {
            let claim = parse(&message(payload));
            assert!(matches!(claim, Ok(Claim::Card(card)) if card.as_str() == "42"));
        }
        let claim = parse(&message(r#"{"person": " Zoe\u0308/#"}"#));
        assert!(matches!(claim, Ok(Claim::Person(alias)) if alias.as_str() == "Zo\u{eb}/#"));
        for payload in [
            "",
            "ada",
            r#"{"card": 4.2}"#,
            r#"{"card": "1", "person": "ada"}"#,
            r#"{"person": "ada\u0000"}"#,
            &format!(r#"{{"person": "ada"}}{}"#, " ".repeat(MOST_BYTES)),
        ] {
            assert!(!parse(&message(payload)).unwrap_err().contains("ada"));
        }
    }

    #[test]
    fn a_flood_is_cut_off_until_the_next_second() {
        let (queue, taken) = mpsc::channel(100);
        let since = Instant::now();
        let mut claims = Claims {
            queue,
            since,
            seen: 0,
        };
        for _ in 0..50 {
            claims.take(&message(r#"{"card": 1}"#), since);
        }
        assert_eq!(taken.len(), MOST_CLAIMS);
        claims.take(&message(r#"{"card": 1}"#), since + WINDOW);
        assert_eq!(taken.len(), MOST_CLAIMS + 1);
    }
}
