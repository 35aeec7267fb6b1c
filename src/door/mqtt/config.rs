//! The `[mqtt]` table, and what it comes to once it is checked.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use zeroize::Zeroizing;

use super::link::Link;
use crate::door::peer::{LinkError, Peer, Route, Schemes, SecretUrl};
use crate::text::read_text;

/// Bytes in a topic prefix, a user, a password or a client id.
const LONGEST: usize = 4096;

/// The `[mqtt]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MqttConfig {
    /// The broker.
    pub url: SecretUrl,
    /// The user to log in as.
    pub username: Option<String>,
    /// A file that holds the user's password.
    pub password_file: Option<PathBuf>,
    /// PEM certificates to trust in place of the system's.
    pub ca: Option<PathBuf>,
    /// A PEM client certificate.
    pub cert: Option<PathBuf>,
    /// Its private key.
    pub key: Option<PathBuf>,
    /// Allows `mqtt://` to another machine.
    #[serde(default)]
    pub allow_plaintext: bool,
    /// What the door's topics start with; without it, `depthgate/DOOR`.
    pub topic: Option<String>,
    /// Without it, `depthgate-DOOR`.
    pub client_id: Option<String>,
    /// Whether to announce the door to Home Assistant; without it, yes.
    pub discovery: Option<bool>,
    /// Without it, `homeassistant`.
    pub discovery_prefix: Option<String>,
}

pub(super) struct Settings {
    pub peer: Peer,
    pub login: Option<(String, Zeroizing<String>)>,
    pub client_id: String,
    pub door: String,
    pub availability: String,
    pub state: String,
    pub event: String,
    pub claim: String,
    /// Home Assistant's prefix, if discovery is on.
    pub discovery: Option<String>,
}

impl MqttConfig {
    /// Every path in it, for the config file to anchor.
    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [
            &mut self.password_file,
            &mut self.ca,
            &mut self.cert,
            &mut self.key,
        ]
        .into_iter()
        .flatten()
    }

    /// Checks the settings and their files, without connecting.
    pub fn check(&self) -> Result<(), LinkError> {
        self.load("door").map(drop)
    }

    /// Logs in and out under a client id of its own, with no will and no message.
    pub async fn reach(&self) -> Result<(), String> {
        let mut settings = self.load("door").map_err(|why| why.to_string())?;
        // Under the door's own id, the broker would hang up on a daemon.
        settings.client_id = format!("depthgate-doctor-{:04x}", rand::random::<u16>());
        Link::visit(&settings).await
    }

    pub(super) fn load(&self, door: &str) -> Result<Settings, LinkError> {
        let route = Route {
            url: &self.url,
            ca: self.ca.as_deref(),
            cert: self.cert.as_deref(),
            key: self.key.as_deref(),
            allow_plaintext: self.allow_plaintext,
        };
        let schemes = Schemes {
            plain: ("mqtt", 1883),
            secure: ("mqtts", 8883),
        };
        let peer = Peer::new(&route, schemes)?;
        if peer.uri.path().len() > 1 || peer.uri.query().is_some() {
            return Err(LinkError::setting("url takes no path; set topic instead"));
        }
        let login = match (&self.username, &self.password_file) {
            (None, None) => None,
            (None, Some(_)) => return Err(LinkError::setting("password_file needs a username")),
            (Some(user), file) => {
                let password = file.as_deref().map(password).transpose()?;
                Some((text("username", user)?, password.unwrap_or_default()))
            }
        };
        let (topic, client_id) = (format!("depthgate/{door}"), format!("depthgate-{door}"));
        let topic = prefix("topic", self.topic.as_ref().unwrap_or(&topic))?;
        let discovery = self.discovery_prefix.as_deref().unwrap_or("homeassistant");
        let discovery = prefix("discovery_prefix", discovery)?;
        Ok(Settings {
            peer,
            login,
            client_id: text("client_id", self.client_id.as_ref().unwrap_or(&client_id))?,
            door: door.to_owned(),
            availability: format!("{topic}/availability"),
            state: format!("{topic}/state"),
            event: format!("{topic}/event"),
            claim: format!("{topic}/claim"),
            discovery: self.discovery.unwrap_or(true).then_some(discovery),
        })
    }
}

fn is_one_line(text: &str) -> bool {
    (1..=LONGEST).contains(&text.len()) && !text.contains(char::is_control)
}

fn text(key: &str, value: &str) -> Result<String, LinkError> {
    (is_one_line(value).then(|| value.to_owned())).ok_or_else(|| {
        LinkError::setting(format!("{key} must be one line of 1 to {LONGEST} bytes"))
    })
}

fn prefix(key: &str, value: &str) -> Result<String, LinkError> {
    // Home Assistant expands `~` in a topic, and brokers keep `$` for themselves.
    if value.contains(['+', '#']) || value.starts_with(['$', '~']) {
        return Err(LinkError::setting(format!(
            "{key} may not hold + or #, nor start with $ or ~"
        )));
    }
    text(key, value.trim().trim_end_matches('/'))
}

fn password(path: &Path) -> Result<Zeroizing<String>, LinkError> {
    let text = Zeroizing::new(read_text(path).map_err(|why| LinkError::file(path, why))?);
    let line = text.trim_end_matches(['\r', '\n']);
    (is_one_line(line).then(|| line.to_owned().into()))
        .ok_or_else(|| LinkError::file(path, "it must hold the password alone, on one line"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(keys: &str) -> Result<Settings, String> {
        let config: MqttConfig = toml::from_str(&format!("url = 'mqtt://[::1]'\n{keys}")).unwrap();
        config.load("front").map_err(|error| error.to_string())
    }

    #[test]
    fn topics_follow_the_door_or_the_setting() {
        assert_eq!(load("").unwrap().event, "depthgate/front/event");
        assert_eq!(load("topic = 'site/a/'").unwrap().claim, "site/a/claim");
    }

    #[test]
    fn wrong_settings_are_refused_with_their_cause() {
        for (keys, words) in [
            ("topic = 'a/#'", "topic may not hold"),
            ("topic = '/'", "topic must be"),
            ("discovery_prefix = '$SYS'", "discovery_prefix may not"),
            ("password_file = 'p'", "needs a username"),
            ("username = 'u'\npassword_file = '/dev/null'", "on one line"),
            ("ca = 'ca.pem'", "mqtts://"),
        ] {
            let error = load(keys).err().unwrap();
            assert!(error.contains(words), "{error}");
        }
    }
}
