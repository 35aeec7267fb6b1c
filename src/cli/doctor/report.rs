//! Printing the findings.

use std::path::Path;

use crate::cli::args::Global;
use crate::cli::config::ConfigFile;
use crate::cli::output::count;
use crate::engine::checkup::{Finding, Grade};
use crate::pipeline::Profile;

/// Causes come before what they break. The outputs follow.
const ORDER: &str = "config daemon user libfreenect usb usb_access usb_link camera frame_rate depth \
    alignment light cascade models thresholds data_dir disk master_key store site listen tls metrics_tls";

pub fn print(
    global: &Global,
    config: &ConfigFile,
    profile: Option<Profile>,
    findings: &mut [Finding],
) -> anyhow::Result<()> {
    findings.sort_by_key(|finding| {
        ORDER
            .split(' ')
            .position(|check| check == finding.check)
            .unwrap_or(usize::MAX)
    });
    let place = flag("config", config.named()) + &flag("data-dir", global.data_dir.as_deref());
    let profile = profile.map_or(String::new(), |profile| {
        format!(" --profile {}", profile.name())
    });
    // So that a command can be pasted, and acts on what was checked.
    let commands = [
        ("`depthgate calibrate", place.clone() + &profile),
        (
            "`depthgate models fetch",
            place + &flag("models", global.models.as_deref()),
        ),
    ];
    let out = global.output();
    for finding in &mut *findings {
        for (command, flags) in &commands {
            finding.remedy = (finding.remedy.take())
                .map(|remedy| remedy.replace(command, &format!("{command}{flags}")));
        }
        let Finding {
            check,
            status,
            message,
            remedy,
        } = &*finding;
        let line = format!("{:<8} {check:<12} {message}", status.code());
        let remedy = remedy
            .iter()
            .map(|remedy| format!("{:<21} -> {remedy}", ""));
        out.result(finding, [line].into_iter().chain(remedy))?;
    }
    let [faults, warnings, skipped] = [Grade::Fault, Grade::Warning, Grade::Skipped].map(|grade| {
        findings
            .iter()
            .filter(|finding| finding.status == grade)
            .count()
    });
    let total = format!(
        "{}, {}, {skipped} skipped",
        count(faults, "fault", "faults"),
        count(warnings, "warning", "warnings")
    );
    out.lines([String::new(), total])
}

/// A flag as a shell would take it; nothing if it was not given.
fn flag(name: &str, path: Option<&Path>) -> String {
    let Some(path) = path.map(Path::to_string_lossy) else {
        return String::new();
    };
    if path
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-".contains(c))
    {
        format!(" --{name} {path}")
    } else {
        format!(" --{name} '{}'", path.replace('\'', r"'\''"))
    }
}
