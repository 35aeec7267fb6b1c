//! What the kernel says of the Kinects on USB. No device is opened.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

const MICROSOFT: u16 = 0x045e;
/// The `bcdDevice` by which libfreenect tells a 1414's camera from a 1473's.
const RELEASE_OF_1414: u16 = 0x010b;

/// What one of Microsoft's USB devices is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// A Kinect v1's camera, with its model number.
    Camera(u16),
    /// Its motor or hub, which run on USB's own power, or its microphones.
    Base,
    /// Any part of a later Kinect, by that one's name.
    Unsupported(&'static str),
}

/// A device's file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Node {
    /// Its permission bits.
    pub mode: u32,
    /// Its owner.
    pub uid: u32,
    /// Its group.
    pub gid: u32,
    /// Whether this process may read and write it.
    pub usable: bool,
}

/// A part of a Kinect.
#[derive(Debug, Clone, PartialEq)]
pub struct Device {
    /// Which.
    pub part: Part,
    /// Its serial number, if it gives one.
    pub serial: Option<String>,
    /// The speed of its link, in Mbit/s.
    pub speed: Option<f32>,
    /// Whether the kernel may suspend it.
    pub autosuspends: bool,
    /// The driver that has claimed it.
    pub driver: Option<String>,
    /// Where its file belongs.
    pub path: PathBuf,
    /// That file, if it is there.
    pub node: Option<Node>,
}

/// The parts of Kinects, by the `sys` and `dev` in `root`. A machine with no USB has none.
pub fn attached(root: &Path) -> Vec<Device> {
    let entries = fs::read_dir(root.join("sys/bus/usb/devices")).into_iter();
    let mut folders: Vec<_> = entries.flatten().flatten().map(|e| e.path()).collect();
    folders.sort();
    (folders.iter().filter_map(|folder| read(root, folder))).collect()
}

fn read(root: &Path, folder: &Path) -> Option<Device> {
    let text = |name| {
        Some(
            fs::read_to_string(folder.join(name))
                .ok()?
                .trim()
                .to_owned(),
        )
    };
    let hex = |name| u16::from_str_radix(&text(name)?, 16).ok();
    let part = match hex("idVendor")
        .filter(|&id| id == MICROSOFT)
        .and(hex("idProduct"))?
    {
        0x02ae if hex("bcdDevice") == Some(RELEASE_OF_1414) => Part::Camera(1414),
        0x02ae => Part::Camera(1473),
        0x02bf => Part::Camera(1517),
        0x02b0 | 0x02c2 | 0x02ad | 0x02be => Part::Base,
        0x02c4 | 0x02d8 | 0x02d9 => Part::Unsupported("a Kinect v2"),
        0x097a..=0x097e => Part::Unsupported("an Azure Kinect"),
        _ => return None,
    };
    let (bus, number) = (text("busnum")?, text("devnum")?);
    let path = root.join(format!("dev/bus/usb/{bus:0>3}/{number:0>3}"));
    let interface = format!("{}:1.0", folder.file_name()?.display());
    let driver = fs::read_link(folder.join(interface).join("driver")).ok();
    Some(Device {
        part,
        serial: text("serial"),
        speed: text("speed").and_then(|speed| speed.parse().ok()),
        // A negative delay forbids it too.
        autosuspends: text("power/control").is_some_and(|control| control == "auto")
            && !text("power/autosuspend_delay_ms").is_some_and(|delay| delay.starts_with('-')),
        driver: driver.and_then(|link| Some(link.file_name()?.display().to_string())),
        node: path.metadata().ok().map(|file| Node {
            mode: file.mode() & 0o777,
            uid: file.uid(),
            gid: file.gid(),
            usable: access(&path, Access::READ_OK | Access::WRITE_OK).is_ok(),
        }),
        path,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sysfs_is_read_and_other_devices_are_passed_over() {
        let root = tempfile::TempDir::new().unwrap();
        assert_eq!(attached(root.path()), []);
        let devices = root.path().join("sys/bus/usb/devices");
        let write = |path: PathBuf, text: &str| {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        for (number, ids) in [
            "045e 02ae 010b auto 2000",
            "045e 02ae 0205 auto -1000",
            "045e 02bf 010b on 2000",
            "045e 02b0 0107 on 0",
            "045e 02d8 0100 on 0",
            "045e 097c 0100 on 0",
            "045e 0745 0100 on 0",
            "046d 02ae 010b on 0",
        ]
        .iter()
        .enumerate()
        {
            let names = "idVendor idProduct bcdDevice power/control power/autosuspend_delay_ms \
                         speed busnum devnum";
            let values = format!("{ids} 480 1 {number}");
            for (name, value) in names.split(' ').zip(values.split(' ')) {
                write(devices.join(format!("1-{number}/{name}")), value);
            }
        }
        write(root.path().join("dev/bus/usb/001/000"), "");
        fs::create_dir(devices.join("1-0/1-0:1.0")).unwrap();
        std::os::unix::fs::symlink("../drivers/kinect", devices.join("1-0/1-0:1.0/driver"))
            .unwrap();

        let found = attached(root.path());
        let parts: Vec<_> = found.iter().map(|device| device.part).collect();
        assert_eq!(parts[..3], [1414, 1473, 1517].map(Part::Camera));
        let later = ["a Kinect v2", "an Azure Kinect"].map(Part::Unsupported);
        assert_eq!(parts[3..], [Part::Base, later[0], later[1]]);
        assert!(found[0].autosuspends && !found[1].autosuspends && !found[2].autosuspends);
        assert_eq!(
            (found[0].driver.as_deref(), found[0].speed),
            (Some("kinect"), Some(480.0))
        );
        assert!(found[0].node.as_ref().unwrap().usable && found[1].node.is_none());
    }
}
