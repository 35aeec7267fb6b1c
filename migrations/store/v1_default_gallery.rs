//! Format 1: a new store, with the gallery that always exists.

use sled::{Batch, Tree};

use crate::store::StoreError;

pub(super) fn plan(_empty: &Tree, batch: &mut Batch) -> Result<(), StoreError> {
    batch.insert("gdefault", &[]);
    Ok(())
}
