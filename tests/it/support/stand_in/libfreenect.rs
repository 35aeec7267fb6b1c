//! A stand-in for libfreenect, built as a shared library and steered by the files beside it.
//!
//! | File | Meaning |
//! |---|---|
//! | `devices` | The serials attached, a line each, in index order |
//! | `SERIAL.frames` | What that device shows, in a loop: 640x480 RGB, then millimetres, and so on |
//! | `fault` | The name of a `Fault`, while it lasts |
//! | `calls` | Written here: the calls that change the device, a line each |

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::thread::sleep;
use std::time::Duration;

const COLOUR_BYTES: usize = 640 * 480 * 3;
const DEPTH_BYTES: usize = 640 * 480 * 2;
const FRAME_TICKS: u32 = 2_002_155;
const MOTOR: c_int = 1;

type Callback = unsafe extern "C" fn(*mut Context, *const u8, u32);

/// Serves as the device too, as a context here has at most one.
#[derive(Default)]
struct Context {
    subdevices: c_int,
    serial: String,
    unplugged: bool,
    video: (Option<Callback>, bool),
    depth: (Option<Callback>, bool),
    frame: u32,
}

#[repr(C)]
#[derive(Clone, Copy)]
struct Mode {
    reserved: u32,
    resolution: i32,
    format: i32,
    bytes: i32,
    size: [i16; 2],
    bits_padding_rate_valid: [i8; 4],
}

const fn mode(format: i32, width: i16, height: i16, bytes_a_pixel: i8) -> Mode {
    Mode {
        reserved: 0,
        resolution: if width == 640 { 1 } else { 2 },
        format,
        bytes: width as i32 * height as i32 * bytes_a_pixel as i32,
        size: [width, height],
        bits_padding_rate_valid: [8 * bytes_a_pixel, 0, 30, 1],
    }
}

/// As in the real library, the wanted modes are not the first.
const VIDEO_MODES: [Mode; 3] = [
    mode(0, 1280, 1024, 3),
    mode(1, 640, 480, 1),
    mode(0, 640, 480, 3),
];
const DEPTH_MODES: [Mode; 3] = [
    mode(0, 640, 480, 2),
    mode(5, 640, 480, 2),
    mode(4, 640, 480, 2),
];

#[repr(C)]
struct Attributes {
    next: *mut Attributes,
    serial: *mut c_char,
}

unsafe extern "C" {
    /// `Dl_info` is four pointers, of which the first is the library's path.
    fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
}

fn beside(name: &str) -> PathBuf {
    let mut info = [std::ptr::null(); 4];
    let library = unsafe {
        assert_ne!(dladdr(beside as *const c_void, &mut info), 0);
        CStr::from_ptr(info[0])
    };
    Path::new(library.to_str().unwrap()).with_file_name(name)
}

fn lines(name: &str) -> Vec<String> {
    let text = fs::read_to_string(beside(name)).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}

fn fault(name: &str) -> bool {
    lines("fault") == [name]
}

fn block_during(name: &str) {
    while fault(name) {
        sleep(Duration::from_millis(20));
    }
}

fn record(call: &str) -> c_int {
    if let Ok(mut calls) = File::options().append(true).open(beside("calls")) {
        calls.write_all(format!("{call}\n").as_bytes()).unwrap();
    }
    0
}

fn open(context: &mut Context, device: &mut *mut Context, serial: Option<&String>) -> c_int {
    block_during("HangOpening");
    let motor = context.subdevices & MOTOR != 0;
    let Some(serial) = serial.filter(|_| !(motor && fault("NoMotor"))) else {
        return -1;
    };
    context.serial.clone_from(serial);
    *device = context;
    record(&format!(
        "open {serial}{}",
        if motor { " with motor" } else { "" }
    ))
}

fn deliver(context: &mut Context) -> c_int {
    sleep(Duration::from_millis(33));
    block_during("Hang");
    context.unplugged |= !lines("devices").contains(&context.serial);
    let (false, Ok(file)) = (
        context.unplugged,
        File::open(beside(&format!("{}.frames", context.serial))),
    ) else {
        return -1;
    };
    if fault("Silence") {
        return 0;
    }
    // One byte in front makes the images odd-aligned, as fakenect's are.
    let mut buffer = vec![0; 1 + COLOUR_BYTES + DEPTH_BYTES];
    let pair = &mut buffer[1..];
    let start = u64::from(context.frame) * pair.len() as u64 % file.metadata().unwrap().len();
    file.read_exact_at(pair, start).unwrap();
    let (colour, depth) = pair.split_at(COLOUR_BYTES);
    // The clock wraps between the two halves of the third pair.
    let ticks = context
        .frame
        .wrapping_sub(2)
        .wrapping_mul(FRAME_TICKS)
        .wrapping_sub(400_000);
    context.frame += 1;
    for (stream, image, delay) in [(context.depth, depth, 0), (context.video, colour, 800_000)] {
        if let (Some(callback), true) = stream {
            unsafe { callback(context, image.as_ptr(), ticks.wrapping_add(delay)) };
        }
    }
    if fault("Interruptions") { -10 } else { 0 }
}

macro_rules! export {
    ($(fn $name:ident($($arg:ident: $type:ty),*) $(-> $ret:ty)? $body:block)*) => {$(
        #[unsafe(export_name = concat!("freenect_", stringify!($name)))]
        extern "C" fn $name($($arg: $type),*) $(-> $ret)? $body
    )*};
}

export! {
    fn init(context: &mut *mut Context, _usb: *mut c_void) -> c_int {
        *context = Box::into_raw(Box::new(Context { subdevices: 3, ..Context::default() }));
        0
    }
    fn shutdown(_context: Box<Context>) -> c_int { 0 }
    fn set_log_callback(_context: &Context, _callback: *const c_void) {}
    fn select_subdevices(context: &mut Context, subdevices: c_int) { context.subdevices = subdevices }
    fn num_devices(_context: &Context) -> c_int { lines("devices").len() as c_int }
    fn list_device_attributes(_context: &Context, list: &mut *mut Attributes) -> c_int {
        let serials = lines("devices");
        *list = serials.iter().rev().fold(null_mut(), |next, serial| {
            let serial = CString::new(serial.as_str()).unwrap().into_raw();
            Box::into_raw(Box::new(Attributes { next, serial }))
        });
        serials.len() as c_int
    }
    fn free_device_attributes(list: *mut Attributes) {
        if !list.is_null() {
            let entry = unsafe { Box::from_raw(list) };
            drop(unsafe { CString::from_raw(entry.serial) });
            free_device_attributes(entry.next);
        }
    }
    fn open_device(context: &mut Context, device: &mut *mut Context, index: c_int) -> c_int {
        open(context, device, lines("devices").get(index as usize))
    }
    fn open_device_by_camera_serial(context: &mut Context, device: &mut *mut Context, serial: *const c_char) -> c_int {
        let serial = unsafe { CStr::from_ptr(serial) }.to_str().unwrap();
        open(context, device, lines("devices").iter().find(|attached| *attached == serial))
    }
    fn close_device(_device: &Context) -> c_int { block_during("HangClosing"); record("close") }
    fn process_events_timeout(context: &mut Context, _timeout: *mut c_void) -> c_int { deliver(context) }
    fn get_video_mode_count() -> c_int { VIDEO_MODES.len() as c_int }
    fn get_depth_mode_count() -> c_int { DEPTH_MODES.len() as c_int }
    fn get_video_mode(index: c_int) -> Mode { VIDEO_MODES[index as usize] }
    fn get_depth_mode(index: c_int) -> Mode { DEPTH_MODES[index as usize] }
    fn set_video_mode(_device: &Context, mode: Mode) -> c_int { record(&format!("video_mode {} {}", mode.format, mode.size[0])) }
    fn set_depth_mode(_device: &Context, mode: Mode) -> c_int { record(&format!("depth_mode {}", mode.format)) }
    fn set_video_callback(device: &mut Context, callback: Option<Callback>) { device.video.0 = callback }
    fn set_depth_callback(device: &mut Context, callback: Option<Callback>) { device.depth.0 = callback }
    fn start_video(device: &mut Context) -> c_int { device.video.1 = true; record("start_video") }
    fn start_depth(device: &mut Context) -> c_int { device.depth.1 = true; record("start_depth") }
    fn stop_video(device: &mut Context) -> c_int { device.video.1 = false; record("stop_video") }
    fn stop_depth(device: &mut Context) -> c_int { device.depth.1 = false; record("stop_depth") }
    fn set_led(_device: &Context, led: c_int) -> c_int { record(&format!("led {led}")) }
    fn set_tilt_degs(_device: &Context, degrees: f64) -> c_int { record(&format!("tilt {degrees}")) }
}
