//! The door's outputs. Nothing here sends a ruling, a request or a message.

use std::os::unix::fs::FileTypeExt;
use std::time::Duration;

use futures_util::future::{OptionFuture, join_all};
use rustix::fs::{Access, access};

use super::Setup;
use crate::api::proto::OutputStatus;
use crate::cli::config::Config;
use crate::door::osdp::OsdpConfig;
use crate::engine::checkup::Finding;

const PEER_PATIENCE: Duration = Duration::from_secs(5);

/// What to look at when the output of this name is down.
fn remedy(name: &str) -> &'static str {
    match name {
        "osdp" => {
            "Check the RS-485 pair and its polarity, and that the panel has this reader's address, baud rate and key; see docs/osdp.md."
        }
        "mqtt" => {
            "Check that the broker runs and speaks MQTT 5, and the url, login and ca in [mqtt]; see docs/mqtt.md."
        }
        _ => {
            "Check that the receiver runs, and the url, ca and secret_file in this [[webhook]]; see docs/webhooks.md."
        }
    }
}

fn webhook_name(index: usize) -> String {
    format!("webhook-{}", index + 1)
}

/// Each output of the config by its name, with the fault in its settings or files, if those can be read.
fn configured(setup: &Setup) -> Vec<(String, Option<Finding>)> {
    let Config {
        osdp,
        mqtt,
        webhook,
        ..
    } = &setup.config;
    let mut all: Vec<(String, anyhow::Result<()>)> = Vec::new();
    all.extend(
        osdp.iter()
            .map(|osdp| ("osdp".into(), osdp.check().map_err(Into::into))),
    );
    all.extend(
        mqtt.iter()
            .map(|mqtt| ("mqtt".into(), mqtt.check().map_err(Into::into))),
    );
    all.extend(
        (webhook.iter().enumerate())
            .map(|(i, hook)| (webhook_name(i), hook.check().map_err(Into::into))),
    );
    let judge = |(name, result): (String, anyhow::Result<()>)| {
        let error = result.err().filter(|_| setup.unreadable.is_none());
        let usual = "Mend that in the config, or in the file that it names; the daemon does not start with it.";
        let fault = error.map(|error| Finding::from_error(&name, error, usual));
        (name, fault)
    };
    all.into_iter().map(judge).collect()
}

fn or_none(mut findings: Vec<Finding>) -> Vec<Finding> {
    if findings.is_empty() {
        findings.push(Finding::skipped("outputs", "none is set"));
    }
    findings
}

/// A running daemon's own word on each, unless its files would stop the next start.
pub fn of_daemon(setup: &Setup, running: &[OutputStatus]) -> Vec<Finding> {
    let absent = |name: &str| {
        Finding::warning(
            name,
            "it is in the config, but the daemon does not have it",
            "Restart the daemon with this config.",
        )
    };
    let mut findings: Vec<_> = (configured(setup).into_iter())
        .filter_map(|(name, fault)| {
            fault.or_else(|| {
                running
                    .iter()
                    .all(|output| output.name != name)
                    .then(|| absent(&name))
            })
        })
        .collect();
    for OutputStatus {
        name,
        up,
        fault,
        delivered,
        dropped,
    } in running
    {
        if findings.iter().any(|finding| finding.check == *name) {
            continue;
        }
        let counts = format!("{delivered} delivered, {dropped} dropped");
        findings.push(match (up, fault.as_str()) {
            (true, _) => Finding::ok(name, format!("up; {counts}")),
            (false, "") => Finding::fault(name, format!("down; {counts}"), remedy(name)),
            (false, fault) => {
                Finding::fault(name, format!("down ({fault}); {counts}"), remedy(name))
            }
        });
    }
    or_none(findings)
}

/// The settings alone, where a daemon may hold the links.
pub fn untried(setup: &Setup, why: &str) -> Vec<Finding> {
    let judge = |(name, fault): (String, Option<Finding>)| {
        fault.unwrap_or_else(|| Finding::skipped(&name, why))
    };
    or_none(configured(setup).into_iter().map(judge).collect())
}

/// Tries each one's peer, with no daemon running.
pub async fn tried(setup: &Setup) -> Vec<Finding> {
    if let Some(why) = setup.unreadable {
        return untried(setup, why);
    }
    let Config {
        osdp,
        mqtt,
        webhook,
        ..
    } = &setup.config;
    let broker = mqtt.as_ref().map(|mqtt| {
        reach(
            "mqtt".into(),
            mqtt.reach(),
            "the broker takes the login; nothing was published",
        )
    });
    let receivers = (webhook.iter().enumerate()).map(|(i, hook)| {
        reach(
            webhook_name(i),
            hook.reach(),
            "the receiver takes a connection; no request was sent",
        )
    });
    let (broker, receivers) = tokio::join!(OptionFuture::from(broker), join_all(receivers));
    let reached = osdp.iter().map(port).chain(broker).chain(receivers);
    let findings = configured(setup).into_iter().zip(reached);
    or_none(
        findings
            .map(|((_, fault), reached)| fault.unwrap_or(reached))
            .collect(),
    )
}

async fn reach(
    name: String,
    attempt: impl Future<Output = Result<(), String>>,
    success: &str,
) -> Finding {
    let silent = |_| Err("it did not answer in time".to_owned());
    match tokio::time::timeout(PEER_PATIENCE, attempt)
        .await
        .unwrap_or_else(silent)
    {
        Ok(()) => Finding::ok(&name, success),
        Err(why) => Finding::fault(&name, why, remedy(&name)),
    }
}

/// The port is not opened: that alone can switch an adapter to transmit, on a bus with other readers.
fn port(osdp: &OsdpConfig) -> Finding {
    let shown = osdp.port.display();
    let find =
        "Plug the RS-485 adapter in, and set `port` in [osdp] to its name in /dev/serial/by-id.";
    match osdp.port.metadata().map(|port| port.file_type()) {
        Err(error) => Finding::fault("osdp", format!("{shown}: {error}"), find),
        Ok(kind) if !kind.is_char_device() && !kind.is_socket() => {
            Finding::fault("osdp", format!("{shown} is not a serial port"), find)
        }
        Ok(_) if access(&osdp.port, Access::READ_OK | Access::WRITE_OK).is_err() => Finding::fault(
            "osdp",
            format!("this user may not open {shown}"),
            "Add the daemon's user to the port's group, which is usually dialout.",
        ),
        Ok(_) => Finding::skipped(
            "osdp",
            format!(
                "the key and {shown} are usable, but only a running daemon can tell whether the panel answers"
            ),
        ),
    }
}
