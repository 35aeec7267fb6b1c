//! A card number as the bits that a Wiegand reader would send.

use serde::Deserialize;

use crate::store::CardNumber;

/// A layout: even parity, the facility code, the number, odd parity.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub enum Format {
    /// 26 bits: 8 for the facility code and 16 for the number.
    #[default]
    #[serde(rename = "wiegand26", alias = "H10301")]
    Wiegand26,
    /// 34 bits: 16 and 16.
    #[serde(rename = "wiegand34", alias = "H10306")]
    Wiegand34,
    /// 37 bits: 16 and 19.
    #[serde(rename = "wiegand37", alias = "H10304")]
    Wiegand37,
    /// 37 bits: 35 for the number alone.
    #[serde(rename = "wiegand37-no-facility", alias = "H10302")]
    Wiegand37NoFacility,
}

/// Why a card cannot be presented.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unfit {
    NotNumeric,
    OutOfRange,
    NeedsFacility,
    /// The bare number stands for this card already, and may be someone else's.
    RepeatsFacility,
}

impl Unfit {
    /// The stable word in the event.
    pub fn code(self) -> &'static str {
        match self {
            Self::NotNumeric => "card_not_numeric",
            Self::OutOfRange => "card_out_of_range",
            Self::NeedsFacility => "card_needs_facility",
            Self::RepeatsFacility => "card_repeats_facility",
        }
    }
}

/// A read. The first bit to be sent is the highest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Bits {
    value: u64,
    pub count: usize,
}

impl Bits {
    /// Left-justified, as `osdp_RAW` carries them.
    pub fn bytes(self) -> Vec<u8> {
        (self.value << (64 - self.count)).to_be_bytes()[..self.count.div_ceil(8)].to_vec()
    }
}

impl Format {
    /// The bits in the facility code, and in the number.
    fn widths(self) -> (usize, usize) {
        match self {
            Self::Wiegand26 => (8, 16),
            Self::Wiegand34 => (16, 16),
            Self::Wiegand37 => (16, 19),
            Self::Wiegand37NoFacility => (0, 35),
        }
    }

    /// The greatest facility code, if it has one.
    pub(super) fn last_facility(self) -> Option<u64> {
        let (width, _) = self.widths();
        (width > 0).then(|| (1 << width) - 1)
    }

    /// The read for a card at a site with this facility code.
    ///
    /// Cards with different [keys](CardNumber::key) never give the same read. As no two people's
    /// cards have one key, nobody is presented as someone else.
    pub(super) fn encode(self, card: &CardNumber, site: Option<u32>) -> Result<Bits, Unfit> {
        let (facility, number) = card.digits().ok_or(Unfit::NotNumeric)?;
        let parse = |digits: &str| digits.parse::<u64>().map_err(|_| Unfit::OutOfRange);
        let (own, site) = (facility.map(parse).transpose()?, site.map(u64::from));
        let facility = match (self.last_facility(), own.or(site)) {
            (None, None) => 0,
            (Some(_), None) => return Err(Unfit::NeedsFacility),
            (Some(_), Some(_)) if own == site => return Err(Unfit::RepeatsFacility),
            (Some(last), Some(code)) if code <= last => code,
            _ => return Err(Unfit::OutOfRange),
        };
        let (number, (facility_width, number_width)) = (parse(number)?, self.widths());
        if number >> number_width != 0 {
            return Err(Unfit::OutOfRange);
        }

        let data = facility << number_width | number;
        let width = facility_width + number_width;
        // Of 35 bits, the middle one counts in both halves.
        let half = width.div_ceil(2);
        let parity = |bits: u64| u64::from(bits.count_ones() % 2);
        let even = parity(data >> (width - half));
        let odd = 1 - parity(data & ((1 << half) - 1));
        Ok(Bits {
            value: even << (width + 1) | data << 1 | odd,
            count: width + 2,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use proptest::prelude::*;

    use super::Format::*;
    use super::*;

    /// The read as noughts and ones, from the bytes that are sent.
    fn read(format: Format, card: &str, site: Option<u32>) -> Result<String, Unfit> {
        let bits = format.encode(&card.parse().unwrap(), site)?;
        let all: String = bits.bytes().iter().map(|b| format!("{b:08b}")).collect();
        assert!(!all[bits.count..].contains('1'));
        Ok(all[..bits.count].to_owned())
    }

    #[test]
    #[rustfmt::skip]
    fn known_cards_give_known_bits() {
        for (format, card, bits) in [
            (Wiegand26, "1:1", "1 00000001 0000000000000001 0"),
            (Wiegand26, "118:1603", "1 01110110 0000011001000011 0"),
            (Wiegand26, "255:65535", "0 11111111 1111111111111111 1"),
            (Wiegand34, "1:3", "1 0000000000000001 0000000000000011 1"),
            (Wiegand34, "3:32768", "0 0000000000000011 1000000000000000 0"),
            (Wiegand37, "1:1", "1 0000000000000001 0000000000000000001 0"),
            (Wiegand37, "0:131072", "1 0000000000000000 0100000000000000000 0"),
            (Wiegand37, "0:262144", "1 0000000000000000 1000000000000000000 1"),
            (Wiegand37NoFacility, "65536", "0 00000000000000000010000000000000000 0"),
            (Wiegand37NoFacility, "34359738367", "0 11111111111111111111111111111111111 1"),
        ] {
            assert_eq!(read(format, card, None), Ok(bits.replace(' ', "")), "{card}");
        }
    }

    #[test]
    fn what_does_not_fit_is_refused_and_never_cut() {
        for (format, card, site, why) in [
            (Wiegand26, "65536", Some(1), Unfit::OutOfRange),
            (Wiegand26, "256:1", None, Unfit::OutOfRange),
            (Wiegand34, "65536:1", None, Unfit::OutOfRange),
            (Wiegand37, "1:524288", None, Unfit::OutOfRange),
            (Wiegand37NoFacility, "34359738368", None, Unfit::OutOfRange),
            (Wiegand37NoFacility, "0:1", None, Unfit::OutOfRange),
            (Wiegand26, "1:18446744073709551617", None, Unfit::OutOfRange),
            (Wiegand26, "4242", None, Unfit::NeedsFacility),
            (Wiegand26, "012-4242", Some(12), Unfit::RepeatsFacility),
            (Wiegand26, "+4242", Some(12), Unfit::NotNumeric),
            (Wiegand26, "-4242", Some(12), Unfit::NotNumeric),
            (Wiegand26, "1:2:3", Some(12), Unfit::NotNumeric),
            (Wiegand26, "10A2", Some(12), Unfit::NotNumeric),
        ] {
            assert_eq!(read(format, card, site), Err(why), "{card}");
        }
    }

    #[test]
    fn spellings_share_a_read_only_if_they_share_a_key() {
        let extend = |texts: &Vec<String>| {
            let longer =
                |text: &String| ['0', '1', '2', ':', '-', ' '].map(|c| format!("{text}{c}"));
            Some(texts.iter().flat_map(longer).collect())
        };
        let texts = std::iter::successors(Some(vec![String::new()]), extend).take(6);
        let cards: Vec<CardNumber> = texts.flatten().filter_map(|t| t.parse().ok()).collect();
        for (format, site) in [
            (Wiegand26, None),
            (Wiegand26, Some(0)),
            (Wiegand34, Some(12)),
            (Wiegand37NoFacility, None),
        ] {
            let mut keys = HashMap::new();
            for card in &cards {
                if let Ok(bits) = format.encode(card, site) {
                    assert_eq!(*keys.entry(bits.value).or_insert(card.key()), card.key());
                }
            }
            assert!(keys.len() > 100);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_panel_decodes_the_card_and_finds_both_parities_right(facility: u64, number: u64) {
            for (format, split, length, covered) in [
                (Wiegand26, 9, 26, 13),
                (Wiegand34, 17, 34, 17),
                (Wiegand37, 17, 37, 19),
                (Wiegand37NoFacility, 1, 37, 19),
            ] {
                let facility = facility % (1 << (split - 1));
                let number = number % (1 << (length - 1 - split));
                let prefix = if split > 1 { format!("{facility}-") } else { String::new() };
                let bits = read(format, &format!("{prefix}0{number}"), None).unwrap();
                let value = |bits: &str| u64::from_str_radix(&format!("0{bits}"), 2).unwrap();
                prop_assert_eq!(bits.len(), length);
                prop_assert_eq!(value(&bits[1..split]), facility);
                prop_assert_eq!(value(&bits[split..length - 1]), number);
                prop_assert_eq!(bits[..covered].matches('1').count() % 2, 0);
                prop_assert_eq!(bits[length - covered..].matches('1').count() % 2, 1);
            }
        }
    }
}
