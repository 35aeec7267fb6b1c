//! A set of edits that is stored whole or not at all.

use super::records::CachedTemplates;
use super::{GalleryName, Note, Person, PersonId, SampleId, TokenId};

/// Edits for [`Store::commit`](super::Store::commit), applied in order.
#[derive(Default)]
pub struct Change(pub(super) Vec<Edit>);

pub(super) enum Edit {
    PutPerson(Person),
    PutCrop(PersonId, SampleId, Vec<u8>),
    PutTemplates(PersonId, SampleId, CachedTemplates),
    PutGallery(GalleryName),
    DeleteGallery(GalleryName),
    PutToken(TokenId, Vec<u8>),
    RevokeToken(TokenId),
    PutNote(Note, Vec<u8>),
}

impl Change {
    /// Whether there is nothing to store.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds or replaces a person's record, and makes any of their galleries that is missing.
    /// A change of [`Person::suspended`] goes into the ledger.
    pub fn put_person(&mut self, person: &Person) {
        for gallery in &person.galleries {
            self.put_gallery(gallery);
        }
        self.0.push(Edit::PutPerson(person.clone()));
    }

    /// Adds or replaces a token's record, which is sealed.
    pub fn put_token(&mut self, token: TokenId, record: Vec<u8>) {
        self.0.push(Edit::PutToken(token, record));
    }

    /// Deletes a token's record, and bars its id in the ledger.
    pub fn revoke_token(&mut self, token: TokenId) {
        self.0.push(Edit::RevokeToken(token));
    }

    /// Stores a sample's crop.
    pub fn put_crop(&mut self, person: PersonId, sample: SampleId, crop: Vec<u8>) {
        self.0.push(Edit::PutCrop(person, sample, crop));
    }

    /// Caches what the pipeline with this `fingerprint` derived from a sample's crop.
    pub fn put_templates(
        &mut self,
        person: PersonId,
        sample: SampleId,
        fingerprint: &str,
        templates: Vec<u8>,
    ) {
        let cached = CachedTemplates {
            fingerprint: fingerprint.to_owned(),
            templates,
        };
        self.0.push(Edit::PutTemplates(person, sample, cached));
    }

    /// Makes a gallery, if it is missing.
    pub fn put_gallery(&mut self, gallery: &GalleryName) {
        self.0.push(Edit::PutGallery(gallery.clone()));
    }

    /// Deletes a gallery. The same change must take it out of its members' records.
    pub fn delete_gallery(&mut self, gallery: &GalleryName) {
        self.0.push(Edit::DeleteGallery(gallery.clone()));
    }
}
