//! Making, checking and revoking access tokens.

use std::collections::HashMap;

use jiff::Timestamp;
use parking_lot::RwLock;
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;
use zeroize::Zeroizing;

use super::{Engine, EngineError};
use crate::store::{Change, DisplayName, Event, Rights, Store, Token, TokenId};

const MAX_TOKENS: usize = 1000;
const MAX_TOKEN_GALLERIES: usize = 32;

/// A token's text is this, its id, `_` and 256 random bits, in hex. With that many, a slow hash
/// would add nothing.
const PREFIX: &str = "dg_";

/// A token, and the signal of its end.
#[derive(Clone)]
pub struct Grant {
    /// Its record.
    pub token: Token,
    /// Cancelled when it is revoked.
    pub revoked: CancellationToken,
}

/// Every valid token. Its lock is never held while the disk is waited for.
pub(super) struct Tokens(RwLock<HashMap<TokenId, Grant>>);

impl Tokens {
    pub(super) fn load(store: &Store) -> Result<Self, EngineError> {
        let tokens = Self(RwLock::default());
        for (_, record) in store.tokens()? {
            tokens.add(Token::decode(&record)?);
        }
        Ok(tokens)
    }

    fn add(&self, token: Token) {
        let revoked = CancellationToken::new();
        self.0.write().insert(token.id, Grant { token, revoked });
    }
}

/// Reads an id as it is printed.
pub fn token_id(text: &str) -> Option<TokenId> {
    hex::FromHex::from_hex(text).ok()
}

impl Engine {
    /// The valid token whose text this is.
    pub fn authenticate(&self, text: &str) -> Option<Grant> {
        let (id, _secret) = text.strip_prefix(PREFIX)?.split_once('_')?;
        let digest = Sha256::digest(text);
        let tokens = self.0.tokens.0.read();
        let grant = tokens.get(&token_id(id)?)?;
        bool::from(grant.token.digest[..].ct_eq(&digest[..])).then(|| grant.clone())
    }

    /// Every valid token, oldest first.
    pub fn tokens(&self) -> Vec<Token> {
        let grants = self.0.tokens.0.read();
        let mut tokens: Vec<_> = grants.values().map(|grant| grant.token.clone()).collect();
        tokens.sort_by_key(|token| (token.created, token.id));
        tokens
    }

    /// Makes a token, and returns it with its text, which nothing can tell again.
    pub async fn create_token(
        &self,
        name: DisplayName,
        rights: Rights,
    ) -> Result<(Token, Zeroizing<String>), EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = core.store.lock();
            let galleries = rights.galleries.as_ref().map_or(0, |names| names.len());
            if core.tokens.0.read().len() >= MAX_TOKENS || galleries > MAX_TOKEN_GALLERIES {
                return Err(EngineError::NotAllowed(format!(
                    "there can be {MAX_TOKENS} tokens, \
                     each with up to {MAX_TOKEN_GALLERIES} galleries"
                )));
            }
            // A misspelt gallery would make a token that works nowhere.
            for gallery in rights.galleries.iter().flatten() {
                core.roster.read().members(gallery)?;
            }
            let (id, secret): (TokenId, [u8; 32]) = rand::random();
            let text = Zeroizing::new(format!(
                "{PREFIX}{}_{}",
                hex::encode(id),
                hex::encode(secret)
            ));
            let token = Token {
                id,
                name,
                rights,
                created: Timestamp::now(),
                digest: Sha256::digest(text.as_bytes()).into(),
            };
            let mut change = Change::default();
            change.put_token(id, token.encode()?);
            store.commit(change)?;
            core.tokens.add(token.clone());
            let role = token.rights.role.name().to_owned();
            core.record(actor, Event::TokenCreated { token: id, role })?;
            Ok((token, text))
        })
        .await
    }

    /// Revokes a token for good, and ends its calls.
    pub async fn revoke_token(&self, id: TokenId) -> Result<Token, EngineError> {
        let actor = self.actor();
        self.blocking(move |core| {
            let mut store = core.store.lock();
            let grant = core.tokens.0.read().get(&id).cloned();
            let grant = grant.ok_or(EngineError::NoSuchToken(id))?;
            let mut change = Change::default();
            change.revoke_token(id);
            store.commit(change)?;
            core.tokens.0.write().remove(&id);
            grant.revoked.cancel();
            core.record(actor, Event::TokenRevoked { token: id })?;
            Ok(grant.token)
        })
        .await
    }
}
