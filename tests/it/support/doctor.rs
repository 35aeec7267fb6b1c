//! What `depthgate doctor` says.

use std::path::Path;

use serde_json::Value;

use super::daemon::{Run, depthgate};

/// Its findings.
pub struct Report(Vec<Value>);

impl Report {
    /// Runs it with a config that names a data directory, and checks what holds for every report.
    pub fn of(config: &Path) -> Self {
        let run = Run::of(
            depthgate()
                .args(["doctor", "--json", "--config"])
                .arg(config),
        );
        let findings = run.objects();
        let is_bad = |f: &Value| f["status"] == "fault" || f["status"] == "warning";
        assert!(
            findings
                .iter()
                .all(|f| is_bad(f) == f["remedy"].is_string()),
            "{run:#?}"
        );
        run.exits(findings.iter().any(|f| f["status"] == "fault").into());
        Self(findings)
    }

    /// The one finding of a check.
    #[track_caller]
    pub fn finding(&self, check: &str) -> &Value {
        let found: Vec<_> = self.0.iter().filter(|f| f["check"] == check).collect();
        assert_eq!(found.len(), 1, "{check} in {:#?}", self.0);
        found[0]
    }

    /// Asserts a check's status, and that its message or remedy holds `words`.
    #[track_caller]
    pub fn says(&self, check: &str, status: &str, words: &str) -> &Self {
        let found = self.finding(check);
        assert!(
            found["status"] == status && found.to_string().contains(words),
            "{found}"
        );
        self
    }
}
