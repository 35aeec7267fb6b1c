//! The Kinect's model and power, who may open it, and its link.

use super::{Account, Finding};
use crate::camera::usb::{Device, Part};

const RULE: &str = "Install the udev rule /lib/udev/rules.d/70-depthgate.rules (deploy/depthgate.udev in the source), run `sudo udevadm control --reload`, and plug the Kinect in again.";

/// Judges the Kinect with this serial, or else the first. `streamed` says whether frames came.
pub(super) fn check(
    attached: &[Device],
    serial: Option<&str>,
    streamed: bool,
    account: Option<Account>,
) -> Vec<Finding> {
    let cameras = attached.iter().filter_map(|device| match device.part {
        Part::Camera(model) => Some((device, model)),
        _ => None,
    });
    let count = cameras.clone().count();
    let Some((camera, model)) =
        cameras.min_by_key(|(device, _)| device.serial.as_deref() != serial)
    else {
        let rest = ["usb_access", "usb_link"]
            .map(|check| Finding::skipped(check, "no Kinect's camera is on USB"));
        return [absent(attached, streamed)]
            .into_iter()
            .chain(rest)
            .collect();
    };
    let mut found = format!("a Kinect v1, model {model}, with its 12 V supply");
    if count > 1 {
        found += &format!("; it is one of {count}, and camera.serial chooses");
    }
    vec![
        Finding::ok("usb", found),
        access(camera, account),
        link(camera),
    ]
}

fn absent(attached: &[Device], streamed: bool) -> Finding {
    let later = attached.iter().find_map(|device| match device.part {
        Part::Unsupported(name) => Some(name),
        _ => None,
    });
    if streamed {
        Finding::warning(
            "usb",
            "frames come, but no Kinect is on USB, so the library is a player such as fakenect",
            "For a door, unset LD_LIBRARY_PATH and camera.library.",
        )
    } else if attached.iter().any(|device| device.part == Part::Base) {
        Finding::fault(
            "usb",
            "a Kinect's motor or hub is on USB but its camera is not, so it has no 12 V supply",
            "Plug its power adapter into the mains; USB alone cannot power the camera. If it is plugged in, try another adapter.",
        )
    } else if let Some(name) = later {
        Finding::fault(
            "usb",
            format!("{name} is attached, which is not supported"),
            "Use a Kinect v1: model 1414, 1473 or 1517.",
        )
    } else {
        Finding::fault(
            "usb",
            "no Kinect is on USB",
            "Plug in its USB lead and its power adapter; `lsusb -d 045e:` should then list it. A virtual machine or a container needs USB passed through.",
        )
    }
}

fn access(camera: &Device, account: Option<Account>) -> Finding {
    let (check, path) = ("usb_access", camera.path.display());
    let Some(node) = &camera.node else {
        let remedy = "Make /dev/bus/usb visible to the container or the service.";
        return Finding::fault(check, format!("{path} is missing"), remedy);
    };
    let file = format!("{path} (mode {:03o}, group {})", node.mode, node.gid);
    let grants = |bits: u32| node.mode & bits == bits;
    let usable = match account {
        None => node.usable,
        Some(Account { uid, .. }) if uid == 0 || grants(0o006) => true,
        Some(Account { uid, .. }) if uid == node.uid => grants(0o600),
        Some(Account { gid, .. }) if gid == node.gid => grants(0o060),
        Some(_) if node.gid == 0 || !grants(0o060) => false,
        Some(_) => {
            let why = format!("only the daemon's own user can tell whether it may open {file}");
            return Finding::skipped(check, why);
        }
    };
    if !usable {
        let remedy =
            format!("{RULE} It admits the group depthgate, which the daemon's user must be in.");
        Finding::fault(
            check,
            format!("the daemon's user may not open {file}"),
            remedy,
        )
    } else if node.mode & 0o002 != 0 {
        Finding::warning(
            check,
            format!("any user can watch through, or take, {file}"),
            RULE,
        )
    } else {
        Finding::ok(check, format!("the daemon's user may open {file}"))
    }
}

fn link(camera: &Device) -> Finding {
    let check = "usb_link";
    let Some(speed) = camera.speed else {
        return Finding::skipped(check, "the kernel does not give its speed");
    };
    if speed < 480.0 {
        return Finding::fault(
            check,
            format!("{speed} Mbit/s, where a Kinect needs 480"),
            "Plug it straight into a USB 2 or USB 3 port, with no hub or extension lead.",
        );
    }
    let mut troubles = Vec::new();
    if camera.autosuspends {
        troubles.push(("autosuspend is on, which drops the device", RULE));
    }
    // The module gspca_kinect calls its driver so. `usbfs` is libfreenect's own claim.
    if camera.driver.as_deref() == Some("kinect") {
        troubles.push((
            "the kernel's gspca_kinect driver has claimed it",
            "Run `sudo modprobe -r gspca_kinect`, and put `blacklist gspca_kinect` in a .conf file in /etc/modprobe.d.",
        ));
    }
    let (causes, remedies): (Vec<_>, Vec<_>) = troubles.into_iter().unzip();
    match causes.is_empty() {
        true => Finding::ok(check, format!("{speed} Mbit/s, with autosuspend off")),
        false => Finding::warning(check, causes.join(", and "), remedies.join(" ")),
    }
}

#[cfg(test)]
mod tests {
    use super::super::Grade::{self, Fault, Skipped, Warning};
    use super::*;
    use crate::camera::usb::Node;

    fn device(part: Part) -> Device {
        Device {
            part,
            serial: None,
            speed: Some(480.0),
            autosuspends: false,
            driver: Some("usbfs".into()),
            path: "node".into(),
            node: Some(Node {
                mode: 0o660,
                uid: 0,
                gid: 7,
                usable: true,
            }),
        }
    }

    #[test]
    fn what_is_on_usb_says_what_is_missing() {
        for (parts, grade, words) in [
            (&[][..], Fault, "no Kinect is on USB"),
            (&[Part::Base], Fault, "12 V"),
            (&[Part::Unsupported("a Kinect v2")], Fault, "a Kinect v2 is"),
            (&[Part::Base, Part::Camera(1473)], Grade::Ok, "model 1473"),
        ] {
            let attached: Vec<_> = parts.iter().copied().map(device).collect();
            let findings = check(&attached, None, false, None);
            findings[0].is(grade, words);
            let rest = if grade == Fault { Skipped } else { Grade::Ok };
            assert!(findings[1..].iter().all(|finding| finding.status == rest));
        }
        let mut two = [1414, 1517].map(Part::Camera).map(device);
        two[1].serial = Some("B".into());
        check(&two, Some("B"), true, None)[0].is(Grade::Ok, "1517");
    }

    #[test]
    fn access_is_judged_for_the_daemons_user() {
        let service = Some(Account { uid: 5, gid: 7 });
        for (mode, gid, usable, account, grade) in [
            (0o664, 0, false, None, Fault),
            (0o666, 7, true, None, Warning),
            (0o660, 7, false, service, Grade::Ok),
            (0o664, 0, true, service, Fault),
            (0o660, 46, true, service, Skipped),
        ] {
            let mut camera = device(Part::Camera(1414));
            camera.node = Some(Node {
                mode,
                uid: 0,
                gid,
                usable,
            });
            access(&camera, account).is(grade, "node");
        }
    }

    #[test]
    fn each_trouble_of_the_link_is_named() {
        let mut camera = device(Part::Camera(1414));
        (camera.autosuspends, camera.driver) = (true, Some("kinect".into()));
        link(&camera).is(Warning, "autosuspend");
        link(&camera).is(Warning, "modprobe -r gspca_kinect");
        camera.speed = Some(12.0);
        link(&camera).is(Fault, "12 Mbit/s");
    }
}
