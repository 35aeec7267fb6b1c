//! What the calls about a site say.

use super::proto;
use crate::engine::SiteStanding;
use crate::store::site::daemons::Member;

/// The fault can name the database's host and role, so only an admin is told it.
pub(super) fn standing(standing: SiteStanding, to_admin: bool) -> proto::SiteStatus {
    let behind = (standing.head - standing.applied).try_into().unwrap_or(0);
    proto::SiteStatus {
        in_contact: standing.fault.is_none(),
        fault: standing.fault.filter(|_| to_admin),
        behind,
        seconds_since_contact: standing.since_contact.as_secs(),
        refusal: standing.refusal.map(|reason| reason.code().to_owned()),
        unsent_suspensions: standing.unsent_suspensions as u32,
    }
}

pub(super) fn daemons(members: Vec<Member>) -> proto::SiteDaemons {
    let daemon = |member: Member| proto::SiteDaemon {
        id: hex::encode(member.id),
        name: member.report.name,
        version: member.report.version,
        profile: member.report.profile,
        door: member.report.door,
        refusal: member.report.refusal,
        behind: member.behind,
        seconds_since_seen: member.silent.as_secs(),
    };
    proto::SiteDaemons {
        daemons: members.into_iter().map(daemon).collect(),
    }
}
