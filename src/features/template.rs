//! What is compared when two faces are matched.

use serde::{Deserialize, Serialize};

/// The descriptors of one capture. Only templates of one recipe can be compared.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Template {}
