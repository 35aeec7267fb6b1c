//! The right to change people: the store's lock and, in a site, the site's turn to write.

use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::MutexGuard;

use super::{Site, not_given};
use crate::engine::{Core, EngineError};
use crate::store::site::{Entry, Head, Membership, SharedSample};
use crate::store::{Change, Link, PersonId, SiteError, Store, StoreError};

/// For the site to say where it is.
const ASKING: Duration = Duration::from_secs(5);

/// While it is held, the roster is the truth, and nobody else changes it.
pub(in crate::engine) struct Desk<'a> {
    /// None when standing alone, or for a suspension in an outage.
    exchange: Option<Exchange<'a>>,
    core: &'a Core,
    store: MutexGuard<'a, Store>,
}

/// The site's side of whoever holds the store.
pub(super) struct Exchange<'a> {
    pub(super) core: &'a Core,
    pub(super) site: &'a Site,
    pub(super) link: MutexGuard<'a, Link>,
    has_turn: bool,
    /// The database's clock at its last answer.
    time: Timestamp,
}

impl Core {
    /// Takes the store, in step with any site.
    pub(in crate::engine) fn desk(&self) -> Result<Desk<'_>, EngineError> {
        let mut desk = self.local_desk();
        desk.reach_site()?;
        Ok(desk)
    }

    /// As [`Self::desk`] where the site can be reached. Only [`Desk::suspend`] may follow.
    pub(in crate::engine) fn desk_to_suspend(&self) -> Desk<'_> {
        let mut desk = self.local_desk();
        if (self.site.as_ref()).is_some_and(|site| !site.contact.lock().is_out_of_reach()) {
            desk.reach_site().ok();
        }
        desk
    }

    fn local_desk(&self) -> Desk<'_> {
        Desk {
            exchange: None,
            core: self,
            store: self.store.lock(),
        }
    }
}

impl Desk<'_> {
    fn reach_site(&mut self) -> Result<(), EngineError> {
        if let Some(site) = &self.core.site {
            let mut exchange = Exchange::new(self.core, site)?;
            // Most of any backlog is applied before other daemons are made to wait.
            exchange.catch_up(&mut self.store)?;
            exchange.send_unsent(&mut self.store)?;
            self.exchange = Some(exchange);
        }
        Ok(())
    }

    /// Commits a change to the site, and then here.
    pub(in crate::engine) fn commit(&mut self, change: Change) -> Result<(), EngineError> {
        let Some(exchange) = &mut self.exchange else {
            return Ok(self.store.commit(change)?);
        };
        let (entries, samples) = self.store.shared_part(&change)?;
        let member = exchange.publish(entries, samples.into_iter().map(Ok))?;
        exchange.site.settle(&mut self.store, change, member)
    }

    /// Erases a person from the site, and then here.
    pub(in crate::engine) fn erase(&mut self, person: PersonId) -> Result<Timestamp, EngineError> {
        let Some(exchange) = &mut self.exchange else {
            return self.core.forget(&mut self.store, person);
        };
        let member = exchange.publish(vec![Entry::Erased(person)], std::iter::empty())?;
        let time = self.core.forget(&mut self.store, person)?;
        *exchange.site.membership.lock() = Some(member);
        Ok(time)
    }

    /// Commits a person's suspension here, where no outage can stop it, and notes it as unsent.
    pub(in crate::engine) fn suspend(
        &mut self,
        person: PersonId,
        change: Change,
    ) -> Result<(), EngineError> {
        let Some(site) = &self.core.site else {
            return Ok(self.store.commit(change)?);
        };
        let mut member = site.member();
        member.unsent.insert(person);
        // Even if the disk fails, no change from the site may lift it.
        *site.membership.lock() = Some(member.clone());
        site.settle(&mut self.store, change, member)
    }

    /// As [`Store::empty_cache`].
    pub(in crate::engine) fn empty_cache(&mut self) {
        self.store.empty_cache();
    }

    /// Tells the site of suspensions that the roster has, if it can be reached.
    pub(in crate::engine) fn send_suspensions(&mut self) {
        if let Some(Err(error)) =
            (self.exchange.as_mut()).map(|exchange| exchange.send_unsent(&mut self.store))
        {
            tracing::warn!(%error, "a suspension holds only here until the site is back");
        }
    }
}

/// For reading only: a write that went round the desk would not reach the site.
impl Deref for Desk<'_> {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Site {
    /// Commits a change here together with how far it brings the copy.
    pub(super) fn settle(
        &self,
        store: &mut Store,
        mut change: Change,
        mut member: Membership,
    ) -> Result<(), EngineError> {
        member.contact = self.contact.lock().in_step;
        change.put_membership(&member)?;
        store.commit(change)?;
        *self.membership.lock() = Some(member);
        Ok(())
    }
}

impl<'a> Exchange<'a> {
    /// The caller holds the store.
    pub(super) fn new(core: &'a Core, site: &'a Site) -> Result<Self, SiteError> {
        Ok(Self {
            core,
            site,
            link: site.writer.as_ref().ok_or_else(not_given)?.lock(),
            has_turn: false,
            time: Timestamp::MIN,
        })
    }

    pub(super) fn head(&mut self) -> Result<Head, SiteError> {
        let seen = self
            .site
            .membership
            .lock()
            .as_ref()
            .map(|member| member.seen)
            .unwrap_or_default();
        // A connection that lay idle may not have outlived the database's last restart.
        let was_idle = self.link.is_connected() && self.time == Timestamp::MIN;
        let head = match self.link.head(seen, ASKING) {
            Err(SiteError::Unreachable(_)) if was_idle => self.link.head(seen, ASKING),
            head => head,
        }?;
        self.time = head.time;
        Ok(head)
    }

    pub(super) fn take_turn(&mut self) -> Result<(), SiteError> {
        if !self.has_turn {
            self.link.take_turn()?;
            self.has_turn = true;
        }
        Ok(())
    }

    /// Takes the turn, catches up, and sends the bars that the site has yet to be told of.
    pub(super) fn send_unsent(&mut self, store: &mut Store) -> Result<(), EngineError> {
        self.take_turn()?;
        self.catch_up(store)?;
        let (unsent, roster) = (self.site.member().unsent, self.core.roster.read());
        if unsent.is_empty() {
            return Ok(());
        }
        let entry = |&id| match roster.find(id) {
            Some(person) => Some(Entry::of(person)),
            None => store.has_erased(id).then_some(Entry::Erased(id)),
        };
        let entries = unsent.iter().filter_map(entry).collect();
        drop(roster);
        let mut member = self.publish(entries, std::iter::empty())?;
        member.unsent.clear();
        self.site.settle(store, Change::default(), member)
    }

    /// Commits to the site, and gives the membership that holds once the same is stored here.
    fn publish(
        &mut self,
        mut entries: Vec<Entry>,
        samples: impl Iterator<Item = Result<SharedSample, StoreError>>,
    ) -> Result<Membership, SiteError> {
        let mut member = self.site.member();
        for entry in &mut entries {
            // One daemon's clock, set far ahead, must not expire people at every door.
            if let Entry::Person(person, _) = entry {
                person.expired &= person.expires.is_some_and(|expires| expires <= self.time);
            }
        }
        if !entries.is_empty() {
            member.seen = self.link.publish(member.seen, &entries, samples)?;
            member.applied = member.seen.version;
        }
        Ok(member)
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        if self.has_turn {
            self.link.end_turn();
        }
    }
}
