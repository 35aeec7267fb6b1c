//! Who may see through the camera.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Caller;
use crate::api::preview::Views;
use crate::store::{Role, TokenId};

/// The tokens whose live enrolment has the camera.
#[derive(Default)]
pub(super) struct Turns(Mutex<HashMap<Option<TokenId>, Weak<()>>>);

impl Caller {
    /// Lets a kiosk see the camera for as long as the result is kept.
    pub(in crate::api) fn take_turn(&self) -> Arc<()> {
        let mut turns = self.gate.turns.0.lock();
        turns.retain(|_, turn| turn.strong_count() > 0);
        let turn = Arc::new(());
        turns.insert(self.token(), Arc::downgrade(&turn));
        turn
    }

    pub(super) fn always_sees_camera(&self) -> bool {
        self.is_admin() || self.is(Role::Enroller)
    }

    pub(in crate::api) fn sees_camera(&self) -> bool {
        let turns = self.gate.turns.0.lock();
        self.always_sees_camera()
            || (turns.get(&self.token())).is_some_and(|turn| turn.strong_count() > 0)
    }

    pub(in crate::api) fn views(&self) -> &Views {
        &self.gate.views
    }
}
