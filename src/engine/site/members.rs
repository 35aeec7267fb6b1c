//! The operator's questions about the site's daemons.

use std::time::Duration;

use parking_lot::Mutex;

use crate::engine::{Core, Engine, EngineError};
use crate::store::site::daemons::{self, Member};
use crate::store::{Link, SiteError};

/// A daemon that reported more lately than this counts as running.
const RUNNING: Duration = Duration::from_secs(15);

/// The one connection that all questions share, so that readers cannot use up the database's.
pub(in crate::engine) type Enquiries = Mutex<Option<Link>>;

impl Core {
    pub(in crate::engine) fn enquire<T>(
        &self,
        mut question: impl FnMut(&mut Link) -> Result<T, SiteError>,
    ) -> Result<T, EngineError> {
        let refuse = |why: &str| EngineError::NotAllowed(why.to_owned());
        let site = self.site.as_ref().ok_or_else(|| {
            refuse("this daemon belongs to no site; `serve --site URL --site-key FILE` joins one")
        })?;
        let mut link = self.enquiries.lock();
        *link = link.take().or_else(|| site.link());
        let link = link.as_mut().ok_or_else(|| {
            refuse("this daemon was started without --site, so it cannot ask its site's database")
        })?;
        // A connection that lay idle may not have outlived the database's last restart.
        let was_idle = link.is_connected();
        Ok(match question(link) {
            Err(SiteError::Unreachable(_)) if was_idle => question(link),
            answer => answer,
        }?)
    }
}

/// Those with this name or id, of whom there is at least one.
pub(in crate::engine) fn called(all: Vec<Member>, name: &str) -> Result<Vec<Member>, EngineError> {
    let name = name.trim();
    let found: Vec<_> = all.into_iter().filter(|m| m.is_called(name)).collect();
    if found.is_empty() {
        return Err(EngineError::Invalid(format!(
            "the site has no daemon \"{name:.128}\"; `depthgate site status` lists them"
        )));
    }
    Ok(found)
}

impl Engine {
    /// The site's daemons, by name.
    pub async fn site_daemons(&self) -> Result<Vec<Member>, EngineError> {
        let mut members = self.blocking(|core| core.enquire(daemons::list)).await?;
        members.retain(|member| !member.report.forgotten);
        Ok(members)
    }

    /// Takes the silent daemons with this name or id off the list. Their events stay.
    pub async fn forget_daemon(&self, name: String) -> Result<Vec<Member>, EngineError> {
        let mut members = called(self.site_daemons().await?, &name)?;
        members.retain(|member| member.silent > RUNNING);
        if members.is_empty() {
            return Err(EngineError::NotAllowed(format!(
                "that daemon reported in the last {} s; stop it first, then wait that long",
                RUNNING.as_secs()
            )));
        }
        self.blocking(move |core| {
            core.enquire(|link| members.iter().try_for_each(|m| daemons::forget(link, m)))?;
            Ok(members)
        })
        .await
    }
}
