//! Format 1: a new store, with the gallery that always exists.

use crate::store::StoreError;
use crate::store::tree::{Batch, Tree};

pub(super) fn plan(_empty: &Tree, batch: &mut Batch) -> Result<(), StoreError> {
    batch.insert("gdefault".into(), Some(Vec::new()));
    Ok(())
}
