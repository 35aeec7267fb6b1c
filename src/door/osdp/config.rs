//! The `[osdp]` table.

use std::path::PathBuf;

use serde::Deserialize;

use super::{Format, Key, OsdpError};

const BAUD_RATES: [u32; 6] = [9600, 19_200, 38_400, 57_600, 115_200, 230_400];

/// The next one is everyone's.
const LAST_ADDRESS: u8 = 126;

/// How the reader meets its panel.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OsdpConfig {
    /// The serial port, or for tests a Unix socket on which a panel listens.
    pub port: PathBuf,
    /// Bits a second.
    #[serde(default = "slowest")]
    pub baud: u32,
    /// The reader's address on the bus.
    #[serde(default)]
    pub address: u8,
    /// Where the secure channel's key is kept.
    pub key_file: PathBuf,
    /// How a card is laid out in bits.
    #[serde(default)]
    pub format: Format,
    /// The facility code of cards that are written without one.
    pub facility: Option<u32>,
}

fn slowest() -> u32 {
    BAUD_RATES[0]
}

impl OsdpConfig {
    /// Checks the settings and the key, without opening the port.
    pub fn check(&self) -> Result<(), OsdpError> {
        self.check_settings()?;
        Key::read(&self.key_file).map(drop)
    }

    pub(super) fn check_settings(&self) -> Result<(), OsdpError> {
        let Self { baud, address, .. } = self;
        let fault = match (self.facility, self.format.last_facility()) {
            _ if !BAUD_RATES.contains(baud) => {
                format!("baud must be one of {BAUD_RATES:?}, not {baud}")
            }
            _ if *address > LAST_ADDRESS => {
                format!("address must be from 0 to {LAST_ADDRESS}, not {address}")
            }
            (Some(_), None) => "this format has no facility code; remove `facility`".to_owned(),
            (Some(code), Some(last)) if u64::from(code) > last => {
                format!("facility must be from 0 to {last} in this format, not {code}")
            }
            _ => return Ok(()),
        };
        Err(OsdpError::Setting(fault))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrong_settings_are_named() {
        for (line, words) in [
            ("baud = 4800", "baud must be one of"),
            ("address = 127", "from 0 to 126"),
            ("facility = 256", "from 0 to 255"),
            ("format = 'H10302'\nfacility = 1", "no facility code"),
            ("format = 'wiegand34'\nfacility = 256", "osdp keygen"),
        ] {
            let text = format!("port = 'p'\nkey_file = 'absent.key'\n{line}");
            let config: OsdpConfig = toml::from_str(&text).unwrap();
            let error = config.check().unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
    }
}
