//! What a token that is bound to galleries may do at the door.

use tonic::Status;

use super::Caller;
use crate::api::door;
use crate::api::proto::DoorStatus;
use crate::engine::Watch;

impl Caller {
    fn shares_a_gallery_with(&self, watch: &Watch) -> bool {
        let mut galleries = watch.config().galleries.iter();
        galleries.any(|gallery| self.reaches(gallery.as_str()))
    }

    pub(in crate::api) fn may_watch(&self, watch: &Watch) -> Result<(), Status> {
        match self.shares_a_gallery_with(watch) {
            true => Ok(()),
            false => Err(self.forbid("this token has none of the door's galleries")),
        }
    }

    /// A claim is looked up in all of the door's galleries, so it takes them all.
    pub(in crate::api) fn may_claim_at(&self, watch: &Watch) -> Result<(), Status> {
        let mut galleries = watch.config().galleries.iter();
        match galleries.all(|gallery| self.reaches(gallery.as_str())) {
            true => Ok(()),
            false => Err(self.forbid("a claim needs a token with all of the door's galleries")),
        }
    }

    /// The door, if there is one within their reach. A fault can name a host on the site's network.
    pub(super) fn door(&self) -> Option<DoorStatus> {
        let watch = self.engine.watch()?;
        let mut door = (self.shares_a_gallery_with(&watch)).then(|| door::status(&watch))?;
        if self.is_unattended() {
            door.outputs.clear();
        }
        Some(door)
    }
}
