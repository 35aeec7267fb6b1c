//! Following a site: the local store is a copy of what PostgreSQL holds, and every change to people
//! goes there first.

mod apply;
mod contact;
mod desk;
mod follow;
pub(super) mod members;
mod merge;
pub(super) mod report;

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;

pub(super) use desk::Desk;
pub(super) use follow::start;

use super::{Core, Engine, EngineError, Reason};
use crate::store::site::Membership;
use crate::store::site::daemons::DaemonId;
use crate::store::{Link, SiteConfig, SiteError, Store};
use contact::Contact;

/// How a daemon stands with its site.
#[derive(Debug, Clone)]
pub struct SiteStanding {
    /// The version up to which its copy is whole.
    pub applied: i64,
    /// The site's newest, when it last answered.
    pub head: i64,
    /// Why the last try to follow it failed, if it did.
    pub fault: Option<String>,
    /// How long ago the copy was known to be in step.
    pub since_contact: Duration,
    /// Why no face is matched now, if none is.
    pub refusal: Option<Reason>,
    /// How many suspensions hold only at this daemon so far.
    pub unsent_suspensions: usize,
}

pub(super) struct Site {
    /// Locked after the store, by whoever holds that. None if the daemon was started without it.
    writer: Option<Mutex<Link>>,
    /// A link that is never used, but for making others.
    pattern: Option<Mutex<Link>>,
    /// None until the store has joined. It changes only under the store's lock; it and `contact`
    /// are locked last, and never for long.
    membership: Mutex<Option<Membership>>,
    contact: Mutex<Contact>,
    daemon: DaemonId,
    /// What the site calls this daemon.
    name: String,
}

impl Site {
    /// The site that the settings name or the store belongs to, if there is one.
    pub(super) fn open(
        config: &SiteConfig,
        store: &Store,
        data_dir: &Path,
    ) -> Result<Option<Self>, EngineError> {
        let membership = store.membership()?;
        let link = Link::new(config, membership.as_ref().map(|member| member.site))?;
        match (&membership, &link) {
            (None, None) => return Ok(None),
            (Some(member), Some(link)) => member.site.check(link.key())?,
            _ => {}
        }
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let host = host.trim().to_owned();
        // A copy of a store that runs elsewhere is another daemon.
        let path = data_dir
            .canonicalize()
            .unwrap_or_else(|_| data_dir.to_owned());
        let id = (store.derive_key("site daemon"))
            .sign(&[host.as_bytes(), path.as_os_str().as_encoded_bytes()]);
        let in_step = membership
            .as_ref()
            .map_or(Timestamp::UNIX_EPOCH, |member| member.contact);
        Ok(Some(Self {
            pattern: link.as_ref().map(|link| Mutex::new(link.another())),
            writer: link.map(Mutex::new),
            membership: Mutex::new(membership),
            contact: Mutex::new(Contact::new(
                Duration::from_secs_f64(config.offline_seconds),
                in_step,
            )),
            daemon: std::array::from_fn(|i| id[i]),
            name: config.name.clone().unwrap_or(host),
        }))
    }

    /// A new link, unless the daemon was started without its site.
    fn link(&self) -> Option<Link> {
        self.pattern.as_ref().map(|link| link.lock().another())
    }

    fn member(&self) -> Membership {
        let membership = self.membership.lock().clone();
        membership.expect("an engine opens only once its store has joined")
    }
}

fn not_given() -> SiteError {
    SiteError::Unreachable(
        "this store belongs to a site, but the daemon was started without --site; pass it, or run `depthgate site leave`".to_owned(),
    )
}

impl Core {
    /// Why the copy of the site's people may not be matched from now, if it may not.
    pub(super) fn site_refusal(&self) -> Option<Reason> {
        let site = self.site.as_ref()?;
        site.contact.lock().refusal(self.calendar.now())
    }
}

impl Engine {
    /// How the daemon stands with its site, if it has one. It never waits for the database.
    pub fn site_standing(&self) -> Option<SiteStanding> {
        let site = self.0.site.as_ref()?;
        let member = site.member();
        let (contact, now) = (site.contact.lock(), self.0.calendar.now());
        Some(SiteStanding {
            applied: member.applied,
            head: member.seen.version,
            fault: contact.fault.as_ref().map(|(_, why)| why.clone()),
            since_contact: contact.since_in_step(now),
            refusal: contact.refusal(now),
            unsent_suspensions: member.unsent.len(),
        })
    }
}
