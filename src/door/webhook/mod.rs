//! Signed HTTP requests, one for each ruling. `docs/webhooks.md` describes them.

mod post;
mod sign;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, JoinSet};
use tokio::time::timeout;

use self::post::Hook;
use self::sign::Keys;
use super::message::Kind;
use super::peer::{LinkError, Peer, Route, Schemes, SecretUrl};
use crate::engine::{Outlet, Watch};

/// Denials and alerts under way at once. Grants are not counted, since each soon expires.
const MOST_PENDING: usize = 64;
/// How long requests under way get to finish when the daemon stops.
const DRAIN: Duration = Duration::from_secs(1);

/// One `[[webhook]]` table.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WebhookConfig {
    /// Where to post.
    pub url: SecretUrl,
    /// The file of signing secrets.
    pub secret_file: PathBuf,
    /// What to send; without it, everything.
    pub kinds: Option<Vec<Kind>>,
    /// PEM certificates to trust in place of the system's.
    pub ca: Option<PathBuf>,
    /// A PEM client certificate.
    pub cert: Option<PathBuf>,
    /// Its private key.
    pub key: Option<PathBuf>,
    /// Allows `http://` to another machine.
    #[serde(default)]
    pub allow_plaintext: bool,
}

impl WebhookConfig {
    /// Every path in it, for the config file to anchor.
    pub fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let optional = [&mut self.ca, &mut self.cert, &mut self.key];
        (optional.into_iter().flatten()).chain([&mut self.secret_file])
    }

    /// Checks the settings and their files, without connecting.
    pub fn check(&self) -> Result<(), LinkError> {
        self.load().map(drop)
    }

    /// Connects, with TLS if it is set, and hangs up without a request. The error holds no URL.
    pub async fn reach(&self) -> Result<(), String> {
        let (peer, _) = self.load().map_err(|why| why.to_string())?;
        let _ = peer.connect().await?.shutdown().await;
        Ok(())
    }

    fn load(&self) -> Result<(Peer, Keys), LinkError> {
        if self.kinds.as_ref().is_some_and(Vec::is_empty) {
            return Err(LinkError::setting(
                "kinds is empty, so nothing would be sent",
            ));
        }
        let route = Route {
            url: &self.url,
            ca: self.ca.as_deref(),
            cert: self.cert.as_deref(),
            key: self.key.as_deref(),
            allow_plaintext: self.allow_plaintext,
        };
        let schemes = Schemes {
            plain: ("http", 80),
            secure: ("https", 443),
        };
        Ok((Peer::new(&route, schemes)?, Keys::read(&self.secret_file)?))
    }
}

/// Starts the output called `name`. Its task ends soon after the door stops.
pub fn start(
    config: &WebhookConfig,
    name: &str,
    watch: &Watch,
) -> Result<JoinHandle<()>, LinkError> {
    let (peer, keys) = config.load()?;
    let outlet = watch.outlet(name)?;
    let hook = Hook::new(peer, keys, watch.config().name.clone(), outlet.reporter());
    let kinds = config.kinds.clone().unwrap_or_else(|| Kind::ALL.into());
    Ok(tokio::spawn(run(Arc::new(hook), kinds, outlet)))
}

/// Each ruling gets a task and connections of its own, so that none waits for another.
async fn run(hook: Arc<Hook>, kinds: Vec<Kind>, mut outlet: Outlet) {
    let room = Arc::new(Semaphore::new(MOST_PENDING));
    let mut deliveries = JoinSet::new();
    let dispatch = async {
        while let Some(ruling) = outlet.next().await {
            while deliveries.try_join_next().is_some() {}
            let kind = Kind::of(&ruling);
            if !kinds.contains(&kind) {
                continue;
            }
            let place = (kind != Kind::Granted).then(|| room.clone().try_acquire_owned());
            let Ok(place) = place.transpose() else {
                outlet.dropped(&ruling, "link_down");
                continue;
            };
            let hook = hook.clone();
            deliveries.spawn(async move {
                hook.deliver(&ruling).await;
                drop(place);
            });
        }
    };
    tokio::select! {
        () = dispatch => {}
        () = hook.probe() => {}
    }
    let _ = timeout(DRAIN, deliveries.join_all()).await;
}
