//! Whole packets out of a stream of bytes. Their headers and codes are never encrypted.

use crc::{CRC_16_SPI_FUJITSU, Crc};

pub(super) const POLL: u8 = 0x60;
pub(super) const CHALLENGE: u8 = 0x76;
pub(super) const PANEL_PROOF: u8 = 0x77;

// Replies.
pub(super) const NAK: u8 = 0x41;
pub(super) const RAW: u8 = 0x50;
pub(super) const READER_PROOF: u8 = 0x76;

const START: u8 = 0x53;
const EVERYONE: u8 = 0x7f;
const HEADER_BYTES: usize = 5;
const MAC_BYTES: usize = 4;
/// libosdp's buffer, less the byte that leads a packet in.
const MAX_BYTES: usize = 255;

// The bits of the control byte.
const SEQUENCE: u8 = 0x03;
const HAS_CRC: u8 = 0x04;
const HAS_SECURITY_BLOCK: u8 = 0x08;

/// Also known as CRC-16/AUG-CCITT.
static CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_SPI_FUJITSU);

/// A packet whose length and check are right.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Frame {
    pub bytes: Vec<u8>,
    /// The type of its security block: 0x11 to 0x14 in a handshake, and to 0x18 in a session.
    pub security: Option<u8>,
    /// Which command or reply it is.
    pub code: u8,
}

impl Frame {
    /// The packet at the start of `bytes`, if all of one is there.
    fn parse(bytes: &[u8]) -> Option<Self> {
        let &[START, _, low, high, control] = bytes.first_chunk::<HEADER_BYTES>()? else {
            return None;
        };
        let length = usize::from(u16::from_le_bytes([low, high]));
        let bytes = bytes.get(..length).filter(|_| length <= MAX_BYTES)?;
        let (checked, sound) = if control & HAS_CRC != 0 {
            let (checked, check) = bytes.split_last_chunk()?;
            (checked, CRC.checksum(checked) == u16::from_le_bytes(*check))
        } else {
            let sum = bytes.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
            (bytes.split_last()?.1, sum == 0)
        };
        let body = checked.get(HEADER_BYTES..).filter(|_| sound)?;
        let (security, message) = if control & HAS_SECURITY_BLOCK != 0 {
            let (block, message) = body.split_at_checked(usize::from(*body.first()?))?;
            (Some(*block.get(1)?), message)
        } else {
            (None, body)
        };
        let frame = Self {
            bytes: bytes.to_vec(),
            security,
            code: *message.first()?,
        };
        (!frame.is_sealed() || message.len() > MAC_BYTES).then_some(frame)
    }

    /// Takes the last whole packet and all before it out of `heard`. One party speaks at a time
    /// on the bus, so it is too late to answer any earlier one.
    pub fn take_last(heard: &mut Vec<u8>) -> Option<Self> {
        let (mut at, mut used, mut last) = (0, 0, None);
        while at < heard.len() {
            if let Some(frame) = Self::parse(&heard[at..]) {
                at += frame.bytes.len();
                (used, last) = (at, Some(frame));
            } else {
                at += 1;
            }
        }
        heard.drain(..used.max(heard.len().saturating_sub(MAX_BYTES)));
        last
    }

    /// Whether it is a command to this reader. A reply has the top bit of its address set.
    pub fn is_for(&self, address: u8) -> bool {
        [address, EVERYONE].contains(&self.bytes[1])
    }

    /// Whether the panel is starting afresh.
    pub fn restarts(&self) -> bool {
        self.bytes[4] & SEQUENCE == 0
    }

    /// Whether it carries a session's MAC.
    pub fn is_sealed(&self) -> bool {
        matches!(self.security, Some(0x15..=0x18))
    }
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;

    use super::*;

    pub fn frame(address: u8, sequence: u8, block: &[u8], message: &[u8]) -> Frame {
        let length = (HEADER_BYTES + block.len() + message.len() + 2) as u8;
        let secure = u8::from(!block.is_empty()) * HAS_SECURITY_BLOCK;
        let header = [START, address, length, 0, sequence | HAS_CRC | secure];
        let mut bytes = [&header, block, message].concat();
        bytes.extend(CRC.checksum(&bytes).to_le_bytes());
        Frame::parse(&bytes).unwrap()
    }

    #[test]
    fn both_kinds_of_check_are_understood() {
        assert_eq!(CRC.checksum(b"123456789"), 0xe5cc);
        assert!(Frame::parse(&[START, 0, 7, 0, 1, POLL, 0x45]).is_some());
        assert!(Frame::parse(&[START, 0, 7, 0, 1, POLL, 0x46]).is_none());
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_command_is_found_after_noise_and_another_readers_reply(
            noise in prop::collection::vec(prop_oneof![Just(START), 0u8..16, any::<u8>()], 0..600),
            piece in 1usize..40,
        ) {
            let (theirs, ours) = (frame(0x82, 1, &[], &[NAK, START]), frame(1, 1, &[], &[POLL]));
            let (mut heard, mut last) = (Vec::new(), None);
            for bytes in [noise, theirs.bytes, ours.bytes.clone()].concat().chunks(piece) {
                heard.extend(bytes);
                last = Frame::take_last(&mut heard);
                prop_assert!(heard.len() <= MAX_BYTES);
            }
            prop_assert!(last == Some(ours));
        }
    }
}
