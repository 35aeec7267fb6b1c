//! A CSV manifest: a row for each capture, so that a set can stay laid out as it was published.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::{Origin, Subject};
use crate::frame::CameraFile;
use crate::text::read_at_most;
use crate::text::table::{self, Row, Titles, quote};

const MAX_BYTES: usize = 64 << 20;
const MAX_CAPTURES: usize = 200_000;
/// Reading stops at this many faulty rows.
const MAX_FAULTS: usize = 10;

const NO_HEADER: &str = "this is neither a folder of people nor a manifest, which needs a row that names the columns \
    \"person\", \"colour\" and \"depth\", with commas, semicolons or tabs between them";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Field {
    Person,
    Colour,
    Depth,
    Sitting,
    Variation,
}

const FILE: &str = "- file filename path filepath image img imagefile imagepath map";

#[rustfmt::skip]
const TITLES: &Titles<Field> = &[
    (Field::Person, "-", "id name"),
    (Field::Person, "person subject identity participant", "- id name number no nr num code"),
    (Field::Colour, "colour color rgb", FILE),
    (Field::Colour, "image photo", "- file filename path"),
    (Field::Depth, "depth", FILE),
    (Field::Sitting, "sitting session", "- id name number no nr num"),
    (Field::Variation, "variation variant condition", "- id name type"),
];

impl Field {
    fn of(title: &str) -> Option<Self> {
        table::field(title, TITLES)
    }

    fn name(self) -> &'static str {
        ["person", "colour", "depth", "sitting", "variation"][self as usize]
    }
}

/// A capture as a manifest lists it.
#[derive(Clone)]
pub struct Listed {
    /// Its colour file.
    pub colour: PathBuf,
    /// Its depth file.
    pub depth: PathBuf,
    /// The camera that took it.
    pub camera: CameraFile,
    /// When it was taken.
    pub sitting: Option<String>,
    /// Its pose, expression, light or occlusion.
    pub variation: Option<String>,
}

/// The people in name order, each with their captures in row order.
pub(super) fn read(path: &Path) -> Result<Vec<Subject>, String> {
    let bytes = read_at_most(path, MAX_BYTES).map_err(|error| error.to_string())?;
    let text =
        table::decode(&bytes).map_err(|why| format!("cannot read it as a manifest: {why}"))?;
    let (header, rows) = table::find_header(&text, is_header).ok_or(NO_HEADER)?;
    let mut reader = Reader::new(path.parent().unwrap_or(path), &header)?;

    let (mut people, mut faults) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (count, row) in rows.filter(|row| !row.repeats(&header)).enumerate() {
        if count == MAX_CAPTURES {
            return Err(format!("the manifest has over {MAX_CAPTURES} captures"));
        }
        match row.check_shape(&header).and_then(|()| reader.capture(&row)) {
            Ok((person, listed)) => people
                .entry(person)
                .or_default()
                .push(Origin::Listed(listed)),
            Err(_) if faults.len() == MAX_FAULTS => {
                faults.push("and more".to_owned());
                break;
            }
            Err(why) => faults.push(format!("row {}: {why}", row.number)),
        }
    }
    if !faults.is_empty() {
        return Err(faults.join(". "));
    }
    if people.is_empty() {
        return Err("the manifest has a header, but no capture below it".into());
    }
    let people = people.into_iter();
    Ok(people
        .map(|(name, captures)| Subject { name, captures })
        .collect())
}

/// One known word could be a title above the table, so a header needs two.
fn is_header(row: &Row) -> bool {
    !row.unclosed && row.cells.iter().filter_map(Field::of).count() >= 2
}

/// What the rows so far have said.
struct Reader<'a> {
    folder: &'a Path,
    places: [Option<usize>; 5],
    /// The first spelling of each label, and its row.
    labels: HashMap<(Field, String), (String, u32)>,
    /// The row of each file.
    files: HashMap<PathBuf, u32>,
    cameras: HashMap<PathBuf, Option<CameraFile>>,
}

impl<'a> Reader<'a> {
    fn new(folder: &'a Path, header: &Row) -> Result<Self, String> {
        let places = table::places(header, |title| Field::of(title).map(|field| field as usize))?;
        for field in [Field::Person, Field::Colour, Field::Depth] {
            if places[field as usize].is_none() {
                let (row, name) = (header.number, field.name());
                return Err(format!("row {row}: the header has no column \"{name}\""));
            }
        }
        Ok(Self {
            folder,
            places,
            labels: HashMap::new(),
            files: HashMap::new(),
            cameras: HashMap::new(),
        })
    }

    fn capture(&mut self, row: &Row) -> Result<(String, Listed), String> {
        let person = self.label(row, Field::Person)?;
        let person = person.ok_or("the person is empty; every row needs one")?;
        let colour = self.file(row, Field::Colour)?;
        let depth = self.file(row, Field::Depth)?;
        let listed = Listed {
            camera: self.camera(&colour, &depth)?,
            colour,
            depth,
            sitting: self.label(row, Field::Sitting)?,
            variation: self.label(row, Field::Variation)?,
        };
        Ok((person, listed))
    }

    /// Two spellings that differ only in case, leading zeros or a full stop could be one label or two.
    fn label(&mut self, row: &Row, field: Field) -> Result<Option<String>, String> {
        let (cell, what) = (
            row.cell(self.places[field as usize]),
            format!("the {}", field.name()),
        );
        let words: Vec<_> = table::text(cell).split_whitespace().collect();
        let label: String = words.join(" ").nfkc().collect();
        // "Na" and "Nan" are people's names.
        let is_name = field == Field::Person && label.chars().all(char::is_alphabetic);
        if label.is_empty() || (table::is_placeholder(&label) && !is_name) {
            return Ok(None);
        }
        table::check_no_error(&what, &label)?;
        if field != Field::Variation {
            table::check_no_quantity(&what, cell)?;
        }
        let key = (
            field,
            label
                .trim_start_matches('0')
                .trim_end_matches('.')
                .to_lowercase(),
        );
        let (first, first_row) = self
            .labels
            .entry(key)
            .or_insert_with(|| (label.clone(), row.number));
        if *first != label {
            return Err(format!(
                "{what} {} may or may not be {} of row {first_row}; spell them alike, or further apart",
                quote(&label),
                quote(first),
            ));
        }
        Ok(Some(label))
    }

    fn file(&mut self, row: &Row, field: Field) -> Result<PathBuf, String> {
        let (text, what) = (
            table::text(row.cell(self.places[field as usize])),
            field.name(),
        );
        if table::is_placeholder(text) {
            return Err(format!(
                "the {what} file is missing; name it, or delete the row"
            ));
        }
        let path = self.folder.join(text.replace('\\', "/"));
        let fault = |why: &str| format!("the {what} file {} {why}", path.display());
        let real = (path.canonicalize()).map_err(|error| {
            fault(&format!(
                "cannot be found: {}; a path starts at the manifest's folder, and its case matters",
                error.kind()
            ))
        })?;
        if real.is_dir() {
            return Err(fault("is a folder"));
        }
        // A capture that is both enrolled and probed would flatter every recipe.
        if let Some(first) = self.files.insert(real, row.number) {
            return Err(fault(&format!("is also in row {first}")));
        }
        Ok(path)
    }

    /// The first `camera.json` beside the depth, the colour or the manifest.
    fn camera(&mut self, colour: &Path, depth: &Path) -> Result<CameraFile, String> {
        for folder in [depth.parent(), colour.parent(), Some(self.folder)]
            .into_iter()
            .flatten()
        {
            if !self.cameras.contains_key(folder) {
                let found = CameraFile::find(folder).map_err(|error| error.to_string())?;
                self.cameras.insert(folder.to_owned(), found);
            }
            if let Some(camera) = self.cameras[folder] {
                return Ok(camera);
            }
        }
        Ok(CameraFile::default())
    }
}
