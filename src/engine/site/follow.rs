//! The thread that asks the site for changes.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use super::desk::Exchange;
use super::{Site, not_given};
use crate::engine::{Core, EngineError, work};
use crate::store::{Change, Link, SiteError};

const EVERY: Duration = Duration::from_millis(200);
/// For the site to say where it is.
const ASKING: Duration = Duration::from_secs(2);

/// Joins or catches up, and then follows the site for as long as the engine runs. A store that
/// has joined before may start in an outage.
pub(in crate::engine) fn start(core: &Arc<Core>) -> Result<(), EngineError> {
    let Some(site) = &core.site else {
        return Ok(());
    };
    match core.follow(site) {
        Err(EngineError::Site(error)) if error.is_outage() && site.membership.lock().is_some() => {
            core.lost(site, &error.into());
        }
        Err(EngineError::Site(SiteError::Clash(names))) => {
            return Err(EngineError::NotAllowed(format!(
                "this store cannot join, and nothing was changed: the site has someone else with \
                 the id or card of {names}; erase or change them here without --site, after \
                 `depthgate site leave` if it has joined before, or start from an empty data directory"
            )));
        }
        result => result?,
    }
    let (mut link, core) = (site.link(), Arc::downgrade(core));
    let keep_up = move || {
        loop {
            thread::sleep(EVERY);
            let Some(core) = core.upgrade().filter(|core| !core.stopping.is_cancelled()) else {
                return;
            };
            let Some(site) = &core.site else { return };
            let had_fault = site.contact.lock().fault.is_some();
            match work::guarded(|| core.poll(site, link.as_mut())) {
                Ok(()) if had_fault => tracing::info!("in step with the site again"),
                Ok(()) | Err(EngineError::Stopping) => {}
                Err(error) => core.lost(site, &error),
            }
        }
    };
    work::thread("site", keep_up)
}

impl Core {
    /// Takes the store only if there is something to write, so that a long job does not look like an outage.
    fn poll(&self, site: &Site, link: Option<&mut Link>) -> Result<(), EngineError> {
        let (member, asked) = (site.member(), self.calendar.now());
        let head = link.ok_or_else(not_given)?.head(member.seen, ASKING)?;
        let mut contact = site.contact.lock();
        if head.continues && head.mark.version == member.applied {
            contact.caught_up(asked);
            if member.unsent.is_empty() && contact.is_noted(member.contact) {
                return Ok(());
            }
        } else {
            contact.found_changes(asked);
        }
        drop(contact);
        self.follow(site)
    }

    fn follow(&self, site: &Site) -> Result<(), EngineError> {
        let mut store = self.store.lock();
        let mut exchange = Exchange::new(self, site)?;
        exchange.catch_up(&mut store)?;
        if !site.member().unsent.is_empty() {
            exchange.send_unsent(&mut store)?;
        }
        drop(exchange);
        let member = site.member();
        let is_noted = site.contact.lock().is_noted(member.contact);
        // The copy is in step, even if the disk has no room to say so.
        if !is_noted && let Err(error) = site.settle(&mut store, Change::default(), member) {
            tracing::debug!(%error, "the last contact with the site is not stored");
        }
        Ok(())
    }

    fn lost(&self, site: &Site, error: &EngineError) {
        let why = error.to_string();
        let mut contact = site.contact.lock();
        if contact
            .fault
            .as_ref()
            .is_none_or(|(_, before)| *before != why)
        {
            tracing::warn!(%why, "out of step with the site");
        }
        let outage = matches!(error, EngineError::Site(error) if error.is_outage());
        contact.failed(self.calendar.now(), why, outage);
    }
}
