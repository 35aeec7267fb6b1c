use proptest::prelude::*;

use super::*;

fn parse(text: impl AsRef<[u8]>) -> Result<PeopleList, String> {
    PeopleList::read(text.as_ref(), &TimeZone::UTC)
}

/// Each person as `id|name|card|expiry`.
fn people(text: impl AsRef<[u8]>) -> Vec<String> {
    let list = parse(text).unwrap();
    assert_eq!(list.faults, []);
    let line = |entry: Entry| {
        let name = entry.name.as_ref().map_or("", DisplayName::as_str);
        let card = entry.card.flatten();
        let card = card.as_ref().map_or("", CardNumber::as_str);
        let expires = entry.expires.and_then(|expiry| expiry.0);
        let expires = expires.map(|time| time.to_string()).unwrap_or_default();
        format!("{}|{name}|{card}|{expires}", entry.alias.as_str())
    };
    list.entries.into_iter().map(line).collect()
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let clean = "id,name,card number,expiry\n01,Zoë Ng,007,2031-04-30\n";
    let expected = ["01|Zoë Ng|007|2031-05-01T00:00:00Z"];
    for text in [
        clean,
        "id,name,card,expiry\n01,\"Zoë\u{a0}\nNg\",007,20310430",
        "\u{feff}ID;Full Name;Card No.;Valid until\r\n01;Zoë Ng;'007;30.04.2031 00:00",
        "sep=|\rid|name|card|expires\r01|Zoë Ng|=\"007\"|4/30/2031 12:00:00 AM\r",
        "Staff, by name\n\n\tExpiry (optional)\tBadge #\tDesk\tname\tEmployee_ID\n\t\t\n\t30 Apr 2031\t007\t4\tZoë Ng\t01\t\n",
        "id , Surname, First name, card, expiry\n 01 , Ng , Zoë, \"007\", 2031-04-30T00:00:00\n",
        "id,name,card,expiry\nid,name,card,expiry\n01,Zoë Ng,\"=\"\"007\"\"\",\"Wednesday, April 30th, 2031\"\n,,,\n",
    ] {
        assert_eq!(people(text), expected, "{text}");
    }
    let units = "\u{feff}".encode_utf16().chain(clean.encode_utf16());
    let utf16: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
    assert_eq!(people(utf16), expected);
    assert_eq!(
        people("id,name,card\n1,'t Hart,12E45678\n2,,N/A"),
        ["1|'t Hart|12E45678|", "2|||"]
    );
}

#[test]
fn a_fault_names_its_cause_and_the_row_that_a_spreadsheet_shows() {
    let above =
        "sep=,\r\nStaff\r\n\r\nid,name,card,expiry,note\r\n1,A,007,,\"two\r\nlines\"\r\n\r\n";
    for (row, words) in [
        ("2,B,1.23E+11", "lost digits"),
        ("2,B,\"1,23457E+11\"", "lost digits"),
        ("2,B,7731.0", "lost digits"),
        ("2,B,\"7,731\"", "lost digits"),
        ("2,#REF!", "spreadsheet's error"),
        ("2,B,8,03/04/2031", "3 April or 4 March"),
        ("2,B,8,47968", "count of days"),
        ("2,B,7", "also in row 4"),
        ("1,B,8", "also in row 4"),
        (",B,8", "id is empty"),
        ("2,B,8,,,x", "beyond the last column"),
        ("2,B,8,,\"open\n3,C,9", "never closed"),
        ("Printed on Monday", "a note or a total"),
        ("-----", "a note or a total"),
        ("Total,2", "a note or a total"),
    ] {
        let faults = parse(format!("{above}{row}")).unwrap().faults;
        let [Fault { row: 6, message }] = &faults[..] else {
            panic!("{row}: {faults:?}");
        };
        assert!(message.contains(words), "{row}: {message}");
    }
}

#[test]
fn a_file_that_is_no_list_is_refused_with_the_cause() {
    let long = "id,name\n".to_owned() + &"1,A\n".repeat(MAX_PEOPLE + 1);
    for (bytes, words) in [
        (&b""[..], "no header"),
        (b"1,Ada,007\n", "no header"),
        (b"id,name\n", "nobody below"),
        (b"id,card,badge\n1,2,3", "mean the same"),
        (b"id,name\n1,Zo\xeb", "UTF-8"),
        (b"PK\x03\x04", "workbook"),
        (long.as_bytes(), "split it"),
    ] {
        let error = parse(bytes).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn what_a_csv_writer_saves_comes_back(
        names in prop::collection::vec("[A-Zé王]( ?[a-z,;\"'<=]){0,12}[a-z]", 1..8),
        zeros in "0{0,5}",
        separator in prop::sample::select(&b",;\t"[..]),
        order in Just(vec![0, 1, 2]).prop_shuffle(),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        let mut write = |row: [&str; 3]| writer.write_record(order.iter().map(|&i| row[i])).unwrap();
        write(["id", "name", "card"]);
        let mut expected = Vec::new();
        for (number, name) in (1..).zip(&names) {
            let (id, card) = (format!("p{number}"), format!("{zeros}{number}"));
            write([&id, name, &card]);
            expected.push(format!("{id}|{name}|{card}|"));
        }
        prop_assert_eq!(people(writer.into_inner().unwrap()), expected);
    }

    #[test]
    fn no_row_is_numbered_beyond_the_file(body in "[a0-9é,;\"'= .:E+\n\r-]{0,60}") {
        if let Ok(list) = parse(format!("id,card,expiry\n{body}")) {
            let last = 2 + body.matches(['\n', '\r']).count() as u32;
            let faults = list.faults.iter().map(|fault| fault.row);
            for row in faults.chain(list.entries.iter().map(|entry| entry.row)) {
                prop_assert!((2..=last).contains(&row));
            }
        }
    }
}
