//! Tokens on the wire.

use super::proto::{self, CreateTokenRequest};
use super::{reply, request};
use crate::engine::{EngineError, token_id};
use crate::store::{DisplayName, Rights, Role, Token, TokenId};

pub(super) fn asked(call: &CreateTokenRequest) -> Result<(DisplayName, Rights), EngineError> {
    let invalid = |why: &str| EngineError::Invalid(why.to_owned());
    let role = match call.role() {
        proto::Role::Unspecified => return Err(invalid("a token needs a role")),
        proto::Role::Admin => Role::Admin,
        proto::Role::Enroller => Role::Enroller,
        proto::Role::Client => Role::Client,
        proto::Role::Auditor => Role::Auditor,
        proto::Role::Kiosk => Role::Kiosk,
        proto::Role::Screen => Role::Screen,
    };
    if call.scores && matches!(role, Role::Enroller | Role::Kiosk | Role::Screen) {
        return Err(invalid("only a client or an auditor can be given scores"));
    }
    let galleries = request::galleries(&call.galleries)?;
    let rights = Rights {
        role,
        galleries: (!galleries.is_empty()).then_some(galleries),
        scores: call.scores || role == Role::Admin,
    };
    Ok((request::required(&call.name)?, rights))
}

/// The text is never quoted back: it might be the token itself.
pub(super) fn id(text: &str) -> Result<TokenId, EngineError> {
    token_id(text.trim()).ok_or_else(|| {
        EngineError::Invalid("a token's id is 16 hex digits, as the list of tokens shows".into())
    })
}

impl From<Role> for proto::Role {
    fn from(role: Role) -> Self {
        match role {
            Role::Admin => Self::Admin,
            Role::Enroller => Self::Enroller,
            Role::Client => Self::Client,
            Role::Auditor => Self::Auditor,
            Role::Kiosk => Self::Kiosk,
            Role::Screen => Self::Screen,
        }
    }
}

pub(super) fn token(token: &Token) -> proto::Token {
    let galleries = token.rights.galleries.iter().flatten();
    proto::Token {
        id: hex::encode(token.id),
        name: token.name.as_str().to_owned(),
        role: proto::Role::from(token.rights.role).into(),
        galleries: galleries.map(|name| name.as_str().to_owned()).collect(),
        scores: token.rights.scores,
        created: reply::time(token.created),
    }
}
