//! An import's report on the wire.

use super::proto::ImportPeopleResponse;
use super::proto::import_people_response::Fault;
use crate::engine::Imported;

pub(super) fn report(imported: Imported) -> ImportPeopleResponse {
    let faults = imported.faults.into_iter().map(|fault| Fault {
        row: fault.row,
        message: fault.message,
    });
    ImportPeopleResponse {
        created: imported.created as u32,
        updated: imported.updated as u32,
        unchanged: imported.unchanged as u32,
        faults: faults.collect(),
        faulty_rows: imported.faulty_rows as u32,
        ignored_columns: imported.ignored_columns,
    }
}
