//! One connection to the site's database, made when it is needed, with a limit on every wait.

use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};
use tokio_postgres::{Client, NoTls};

use super::config::Address;
use super::{SiteConfig, SiteError, SiteId, schema};
use crate::store::Secret;

const CONNECTING: Duration = Duration::from_secs(3);
/// For the schema to be made, perhaps by another daemon.
const PREPARING: Duration = Duration::from_secs(30);

struct Session {
    client: Client,
    /// It is run only beside a job, so that dropping it closes the socket at once.
    wire: Pin<Box<dyn Future<Output = Result<(), tokio_postgres::Error>> + Send>>,
}

/// A way to the site. It blocks, so it is never used on tokio's workers.
pub struct Link {
    address: Arc<Address>,
    /// The site that the store belongs to, or else the first that is met.
    site: Arc<OnceLock<SiteId>>,
    session: Option<Session>,
    runtime: Option<Runtime>,
}

impl Link {
    /// A link to `config`'s site, if it names one, which must be `site` if that is given.
    pub fn new(config: &SiteConfig, site: Option<SiteId>) -> Result<Option<Self>, SiteError> {
        Ok(config.address()?.map(|address| Self {
            address: Arc::new(address),
            site: Arc::new(site.map_or_else(OnceLock::new, OnceLock::from)),
            session: None,
            runtime: None,
        }))
    }

    /// A link to the same site, with a connection of its own.
    pub fn another(&self) -> Self {
        Self {
            address: self.address.clone(),
            site: self.site.clone(),
            session: None,
            runtime: None,
        }
    }

    /// The site key.
    pub fn key(&self) -> &Secret {
        &self.address.key
    }

    /// Which site it leads to, once that is known.
    pub fn site(&self) -> Option<SiteId> {
        self.site.get().copied()
    }

    /// Whether it had a connection when it was last used.
    pub fn is_connected(&self) -> bool {
        self.session.is_some()
    }

    /// Closes the connection, which ends any transaction and frees any lock.
    pub fn hang_up(&mut self) {
        self.session = None;
    }

    /// Connects once, and says whether the database holds a site yet. It makes and changes nothing.
    pub async fn look(&self) -> Result<bool, SiteError> {
        let mut session = within(CONNECTING, Session::open(&self.address)).await?;
        let identify =
            async |client: &Client| schema::identify(client, self.key(), self.site()).await;
        Ok(session.run(CONNECTING, identify).await?.is_some())
    }

    /// Runs a job for at most `patience`, connecting first if need be. Any error hangs up.
    pub fn run<T>(
        &mut self,
        patience: Duration,
        job: impl AsyncFnOnce(&Client) -> Result<T, SiteError>,
    ) -> Result<T, SiteError> {
        let runtime = match &mut self.runtime {
            Some(runtime) => runtime,
            none => none.insert(
                (Builder::new_current_thread().enable_all().build())
                    .map_err(|error| SiteError::Unreachable(error.to_string()))?,
            ),
        };
        runtime.block_on(async {
            let mut session = match self.session.take() {
                Some(session) => session,
                None => {
                    let mut session = within(CONNECTING, Session::open(&self.address)).await?;
                    let (key, expected) = (&self.address.key, self.site.get().copied());
                    let prepare =
                        async |client: &Client| schema::prepare(client, key, expected).await;
                    // Only a daemon that has yet to join can afford to wait.
                    let found = session
                        .run(expected.map_or(PREPARING, |_| patience), prepare)
                        .await?;
                    self.site.get_or_init(|| found);
                    session
                }
            };
            let result = session.run(patience, job).await?;
            self.session = Some(session);
            Ok(result)
        })
    }
}

/// A runtime that waited for its threads could not be dropped on one of tokio's workers.
impl Drop for Link {
    fn drop(&mut self) {
        self.hang_up();
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

impl Session {
    async fn open(address: &Address) -> Result<Self, SiteError> {
        Ok(match &address.tls {
            Some(tls) => {
                let (client, wire) = address.postgres.connect(tls.clone()).await?;
                Self {
                    client,
                    wire: Box::pin(wire),
                }
            }
            None => {
                let (client, wire) = address.postgres.connect(NoTls).await?;
                Self {
                    client,
                    wire: Box::pin(wire),
                }
            }
        })
    }

    async fn run<T>(
        &mut self,
        patience: Duration,
        job: impl AsyncFnOnce(&Client) -> Result<T, SiteError>,
    ) -> Result<T, SiteError> {
        let both = async {
            tokio::select! {
                biased;
                result = job(&self.client) => result,
                ended = &mut self.wire => {
                    ended?;
                    Err(SiteError::Unreachable("it closed the connection".to_owned()))
                }
            }
        };
        within(patience, both).await
    }
}

async fn within<T>(
    patience: Duration,
    job: impl Future<Output = Result<T, SiteError>>,
) -> Result<T, SiteError> {
    let silent = |_| SiteError::Unreachable("it did not answer in time".to_owned());
    tokio::time::timeout(patience, job).await.map_err(silent)?
}
