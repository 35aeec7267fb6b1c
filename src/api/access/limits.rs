//! How much callers may use at once, and how often they may fail. `docs/access.md` states the figures.

use std::collections::HashMap;
use std::hash::Hash;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tonic::Status;

use crate::api::proto::MAX_REQUEST_BYTES;

/// Who a share of something belongs to, when bad tokens or connections are counted.
///
/// One IPv6 host can use any address of its /64.
pub(in crate::api) fn peer(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(v6) => Ipv6Addr::from_bits(v6.to_bits() & (u128::MAX << 64)).into(),
        v4 => v4,
    }
}

/// Something scarce, of which no one holder may take all. It lists only those who hold some.
pub(in crate::api) struct Quota<K> {
    what: &'static str,
    total: usize,
    each: usize,
    held: Mutex<(usize, HashMap<K, usize>)>,
}

/// A part of a quota, given back when dropped.
pub(in crate::api) struct Share<K: Hash + Eq> {
    quota: Arc<Quota<K>>,
    holder: K,
    amount: usize,
}

impl<K: Hash + Eq + Copy> Quota<K> {
    pub(in crate::api) fn new(what: &'static str, total: usize, each: usize) -> Arc<Self> {
        Arc::new(Self {
            what,
            total,
            each,
            held: Mutex::default(),
        })
    }

    /// Never waits: a queue would only move the overload into memory.
    pub(in crate::api) fn take(
        self: &Arc<Self>,
        holder: K,
        amount: usize,
    ) -> Result<Share<K>, Status> {
        let (all, holders) = &mut *self.held.lock();
        let theirs = holders.get(&holder).unwrap_or(&0) + amount;
        for (wanted, limit, whose) in [
            (theirs, self.each, "one caller"),
            (*all + amount, self.total, "the daemon"),
        ] {
            if wanted > limit {
                return Err(Status::resource_exhausted(format!(
                    "too many {} at once: the limit for {whose} is {limit}. Try again shortly",
                    self.what
                )));
            }
        }
        *all += amount;
        holders.insert(holder, theirs);
        Ok(Share {
            quota: self.clone(),
            holder,
            amount,
        })
    }
}

impl<K: Hash + Eq> Drop for Share<K> {
    fn drop(&mut self) {
        let (all, holders) = &mut *self.quota.held.lock();
        *all -= self.amount;
        if let Some(theirs) = holders.get_mut(&self.holder) {
            *theirs -= self.amount;
            if *theirs == 0 {
                holders.remove(&self.holder);
            }
        }
    }
}

/// What the calls of one listener share, so that TCP cannot starve the local socket.
pub(super) struct Capacity<K> {
    pub(super) calls: Arc<Quota<K>>,
    pub(super) streams: Arc<Quota<K>>,
    pub(super) bytes: Arc<Quota<K>>,
}

impl<K: Hash + Eq + Copy> Capacity<K> {
    /// `sharers` is how many callers it takes to use it all.
    pub(super) fn new(sharers: usize) -> Self {
        let quota = |what, total| Quota::new(what, total, total / sharers);
        Self {
            calls: quota("calls", 128),
            streams: quota("streams", 64),
            bytes: quota("bytes of requests", 2 * MAX_REQUEST_BYTES),
        }
    }
}

/// Failures, as a leaky bucket for each of a bounded number of offenders.
pub(super) struct Strikes<K> {
    burst: u32,
    /// How long one strike takes to be forgotten.
    fade: Duration,
    /// When each offender's last strike will have been forgotten.
    clear_at: Mutex<HashMap<K, Instant>>,
}

const MAX_OFFENDERS: usize = 4096;

impl<K: Hash + Eq> Strikes<K> {
    pub(super) fn new(burst: u32, fade: Duration) -> Self {
        Self {
            burst,
            fade,
            clear_at: Mutex::default(),
        }
    }

    /// Counts a failure, or says how long it is until another is allowed.
    pub(super) fn add(&self, offender: K, now: Instant) -> Result<(), Duration> {
        let mut table = self.clear_at.lock();
        if table.len() >= MAX_OFFENDERS && !table.contains_key(&offender) {
            table.retain(|_, clear_at| *clear_at > now);
            if table.len() >= MAX_OFFENDERS {
                return Err(self.fade);
            }
        }
        let clear_at = table.entry(offender).or_insert(now);
        let next = now.max(*clear_at) + self.fade;
        let wait = (next - now).saturating_sub(self.fade * self.burst);
        if !wait.is_zero() {
            return Err(wait);
        }
        *clear_at = next;
        Ok(())
    }

    /// Takes back a strike that was counted in advance.
    pub(super) fn forgive(&self, offender: &K) {
        if let Some(clear_at) = self.clear_at.lock().get_mut(offender) {
            *clear_at -= self.fade;
        }
    }
}

/// The refusal of someone who is out of strikes.
pub(super) fn too_many(what: &str, wait: Duration) -> Status {
    let seconds = wait.as_secs_f64().ceil();
    Status::resource_exhausted(format!("too many {what}. Try again in {seconds} s"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn strikes_run_out_for_one_offender_and_fade() {
        let (strikes, now) = (Strikes::new(3, SECOND), Instant::now());
        for _ in 0..3 {
            assert_eq!(strikes.add('a', now), Ok(()));
        }
        assert_eq!(strikes.add('a', now), Err(SECOND));
        assert_eq!(strikes.add('b', now), Ok(()));
        assert_eq!(strikes.add('a', now + SECOND), Ok(()));
        assert!(strikes.add('a', now + SECOND).is_err());
        strikes.forgive(&'a');
        assert_eq!(strikes.add('a', now + SECOND), Ok(()));
    }

    #[test]
    fn the_table_of_offenders_is_bounded_and_recovers() {
        let (strikes, now) = (Strikes::new(3, SECOND), Instant::now());
        let counted = (0..MAX_OFFENDERS + 50).filter(|&i| strikes.add(i, now).is_ok());
        assert_eq!(counted.count(), MAX_OFFENDERS);
        assert_eq!(strikes.add(usize::MAX, now + SECOND), Ok(()));
        assert_eq!(strikes.clear_at.lock().len(), 1);
    }

    #[test]
    fn a_peer_is_one_host() {
        let of = |text: &str| peer(text.parse().unwrap());
        assert_eq!(of("2001:db8::1"), of("2001:db8::ffff:2"));
        assert_ne!(of("2001:db8::1"), of("2001:db8:0:1::1"));
        assert_eq!(of("::ffff:192.0.2.1"), of("192.0.2.1"));
        assert_ne!(of("::ffff:192.0.2.1"), of("::ffff:192.0.2.2"));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_quota_gives_exactly_what_fits_and_gets_it_all_back(
            steps in prop::collection::vec((0..4u8, 0..7usize, any::<bool>()), 0..60),
        ) {
            let quota = Quota::new("things", 20, 10);
            let mut shares: Vec<Share<u8>> = Vec::new();
            for (holder, amount, release) in steps {
                let all: usize = shares.iter().map(|s| s.amount).sum();
                let own: usize = shares.iter().filter(|s| s.holder == holder).map(|s| s.amount).sum();
                let taken = quota.take(holder, amount);
                prop_assert_eq!(taken.is_ok(), all + amount <= 20 && own + amount <= 10);
                shares.extend(taken);
                if release && !shares.is_empty() {
                    shares.remove(0);
                }
            }
            drop(shares);
            prop_assert_eq!(&*quota.held.lock(), &(0, HashMap::new()));
        }
    }
}
