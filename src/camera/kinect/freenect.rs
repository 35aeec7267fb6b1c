//! A thin binding to libfreenect 0.5, and the only unsafe code in the crate.
//!
//! The library is loaded at run time, so the daemon starts without it and `LD_LIBRARY_PATH` can
//! put the fakenect player in its place. The handles hold raw pointers, which keeps them on the
//! thread that made them; libfreenect calls back only on that thread, from inside our own calls.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_long, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::time::{Duration, Instant};

use super::{HEIGHT, WIDTH};
use crate::camera::{CameraError, Led};

const SUBDEVICE_MOTOR: c_int = 1;
const SUBDEVICE_CAMERA: c_int = 2;
const VIDEO_RGB: i32 = 0;
/// `LIBUSB_ERROR_INTERRUPTED`: a signal arrived, and nothing is wrong.
const INTERRUPTED: c_int = -10;

/// The depth formats that can be used. The numbers are libfreenect's.
#[derive(Clone, Copy)]
pub enum DepthFormat {
    Raw = 0,
    Registered = 4,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Colour,
    Depth,
}

impl Stream {
    fn bytes(self) -> usize {
        match self {
            Self::Colour => WIDTH * HEIGHT * 3,
            Self::Depth => WIDTH * HEIGHT * 2,
        }
    }
}

/// A copy of one image from one stream.
pub struct Image {
    pub stream: Stream,
    pub bytes: Vec<u8>,
    /// The device's 60 MHz clock.
    pub ticks: u32,
    pub arrived: Instant,
}

/// `freenect_frame_mode`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Mode {
    reserved: u32,
    resolution: i32,
    format: i32,
    bytes: i32,
    width: i16,
    height: i16,
    data_bits: i8,
    padding_bits: i8,
    framerate: i8,
    is_valid: i8,
}

/// `struct freenect_device_attributes`.
#[repr(C)]
struct Attributes {
    next: *mut Attributes,
    camera_serial: *const c_char,
}

/// `struct timeval`.
#[repr(C)]
struct Timeval {
    seconds: c_long,
    microseconds: c_long,
}

type Handle = *mut c_void;
type ImageCallback = unsafe extern "C" fn(Handle, *const u8, u32);
type LogCallback = unsafe extern "C" fn(Handle, c_int, *const c_char);

macro_rules! library {
    (
        required { $($name:ident($($arg:ty),*) $(-> $ret:ty)?;)* }
        optional { $($o_name:ident($($o_arg:ty),*) $(-> $o_ret:ty)?;)* }
    ) => {
        /// libfreenect's functions, without their `freenect_` prefix.
        #[derive(Clone, Copy)]
        pub struct Library {
            $($name: unsafe extern "C" fn($($arg),*) $(-> $ret)?,)*
            $($o_name: Option<unsafe extern "C" fn($($o_arg),*) $(-> $o_ret)?>,)*
        }

        impl Library {
            /// Loads the library for the life of the process. Loading it again is cheap.
            pub fn load(name: &Path) -> Result<Self, CameraError> {
                let failed = |error| CameraError::Library(format!("{:#}", anyhow::Error::new(error)));
                // SAFETY: the operator names this library as libfreenect, whose initialisers do
                // nothing. The signatures are those of libfreenect.h, and the pointers stay valid
                // because the library is never unloaded.
                unsafe {
                    let library = libloading::Library::new(name).map_err(failed)?;
                    let functions = Self {
                        $($name: *library.get(concat!("freenect_", stringify!($name))).map_err(failed)?,)*
                        $($o_name: library.get(concat!("freenect_", stringify!($o_name))).ok().map(|f| *f),)*
                    };
                    std::mem::forget(library);
                    Ok(functions)
                }
            }
        }
    };
}

library! {
    required {
        init(*mut Handle, Handle) -> c_int;
        shutdown(Handle) -> c_int;
        select_subdevices(Handle, c_int);
        num_devices(Handle) -> c_int;
        open_device(Handle, *mut Handle, c_int) -> c_int;
        open_device_by_camera_serial(Handle, *mut Handle, *const c_char) -> c_int;
        close_device(Handle) -> c_int;
        process_events_timeout(Handle, *mut Timeval) -> c_int;
        get_video_mode_count() -> c_int;
        get_video_mode(c_int) -> Mode;
        set_video_mode(Handle, Mode) -> c_int;
        set_video_callback(Handle, ImageCallback);
        start_video(Handle) -> c_int;
        stop_video(Handle) -> c_int;
        get_depth_mode_count() -> c_int;
        get_depth_mode(c_int) -> Mode;
        set_depth_mode(Handle, Mode) -> c_int;
        set_depth_callback(Handle, ImageCallback);
        start_depth(Handle) -> c_int;
        stop_depth(Handle) -> c_int;
        set_led(Handle, c_int) -> c_int;
        set_tilt_degs(Handle, f64) -> c_int;
        set_log_callback(Handle, LogCallback);
    }
    // fakenect lacks these.
    optional {
        list_device_attributes(Handle, *mut *mut Attributes) -> c_int;
        free_device_attributes(*mut Attributes);
    }
}

fn check(code: c_int, meaning: &'static str) -> Result<c_int, CameraError> {
    if code < 0 {
        Err(CameraError::Driver { meaning, code })
    } else {
        Ok(code)
    }
}

/// A libfreenect context, before a device is opened in it.
pub struct Context {
    library: Library,
    handle: Handle,
}

impl Context {
    /// A context that opens the camera, and the motor with its LED only if `motor`.
    pub fn new(library: Library, motor: bool) -> Result<Self, CameraError> {
        let subdevices = SUBDEVICE_CAMERA | if motor { SUBDEVICE_MOTOR } else { 0 };
        let mut handle = null_mut();
        // SAFETY: a null USB context asks for a new one; `handle` is used only if that succeeds.
        unsafe {
            check(
                (library.init)(&mut handle, null_mut()),
                "USB is not available",
            )?;
            (library.set_log_callback)(handle, on_log);
            (library.select_subdevices)(handle, subdevices);
        }
        Ok(Self { library, handle })
    }

    pub fn device_count(&self) -> Result<c_int, CameraError> {
        // SAFETY: the context is live.
        let count = unsafe { (self.library.num_devices)(self.handle) };
        check(count, "USB devices cannot be listed")
    }

    /// The serials of the Kinects that this user may open; `None` if the library cannot tell.
    pub fn serials(&self) -> Result<Option<Vec<String>>, CameraError> {
        let library = self.library;
        let Some((list, free)) = library
            .list_device_attributes
            .zip(library.free_device_attributes)
        else {
            return Ok(None);
        };
        let (mut head, mut serials) = (null_mut(), Vec::new());
        // SAFETY: the context is live. The list and its strings are ours until they are freed.
        unsafe {
            check(list(self.handle, &mut head), "USB devices cannot be listed")?;
            let mut next = head;
            while let Some(entry) = next.as_ref() {
                if !entry.camera_serial.is_null() {
                    let serial = CStr::from_ptr(entry.camera_serial);
                    serials.push(serial.to_string_lossy().into_owned());
                }
                next = entry.next;
            }
            free(head);
        }
        Ok(Some(serials))
    }

    /// Opens the Kinect with this serial, or else the first.
    pub fn open(self, serial: Option<&str>) -> Result<Device, CameraError> {
        let serial = serial.map(|s| CString::new(s).expect("a serial is checked, or came from C"));
        let (library, mut handle) = (self.library, null_mut());
        // SAFETY: the context is live, and `serial` outlasts the call. A device left half open
        // by a failure is closed by the context's shutdown.
        let code = unsafe {
            match &serial {
                Some(s) => {
                    (library.open_device_by_camera_serial)(self.handle, &mut handle, s.as_ptr())
                }
                None => (library.open_device)(self.handle, &mut handle, 0),
            }
        };
        check(
            code,
            "the Kinect cannot be opened; another program or the gspca_kinect driver may hold it",
        )?;
        Ok(Device {
            context: self,
            handle,
        })
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context is live, and is not used again.
        unsafe { (self.library.shutdown)(self.handle) };
        // Closing handles USB events too, and what they deliver must not outlive the connection.
        INBOX.take();
    }
}

/// An open Kinect. Dropping it stops its streams and closes it, and then its context.
pub struct Device {
    context: Context,
    handle: Handle,
}

impl Device {
    /// Starts 640x480 colour and depth, registered if the library offers that.
    pub fn start(&mut self) -> Result<DepthFormat, CameraError> {
        let lib = self.context.library;
        let video = find_mode(lib, Stream::Colour, VIDEO_RGB).ok_or(CameraError::NoMode("RGB"))?;
        let (format, depth) = [DepthFormat::Registered, DepthFormat::Raw]
            .into_iter()
            .find_map(|format| Some((format, find_mode(lib, Stream::Depth, format as i32)?)))
            .ok_or(CameraError::NoMode("depth"))?;
        let refused = "the Kinect's streams cannot be started";
        // SAFETY: the device is open, and each callback is set for a mode of the size it copies.
        unsafe {
            // The registration tables are built for the video mode, so that is set first.
            check((lib.set_video_mode)(self.handle, video), refused)?;
            check((lib.set_depth_mode)(self.handle, depth), refused)?;
            (lib.set_video_callback)(self.handle, on_colour);
            (lib.set_depth_callback)(self.handle, on_depth);
            check((lib.start_depth)(self.handle), refused)?;
            check((lib.start_video)(self.handle), refused)?;
        }
        Ok(format)
    }

    /// Handles USB events for up to `timeout`, and returns the images that they completed.
    pub fn process_events(&mut self, timeout: Duration) -> Result<Vec<Image>, CameraError> {
        let mut timeout = Timeval {
            seconds: timeout.as_secs() as c_long,
            microseconds: timeout.subsec_micros() as c_long,
        };
        let Context { library, handle } = self.context;
        // SAFETY: the context is live, and `timeout` outlasts the call.
        let code = unsafe { (library.process_events_timeout)(handle, &mut timeout) };
        if code != INTERRUPTED {
            check(code, "the Kinect was disconnected")?;
        }
        Ok(INBOX.take())
    }

    pub fn set_led(&mut self, led: Led) -> Result<(), CameraError> {
        // SAFETY: the device is open, and `Led` has libfreenect's values.
        let code = unsafe { (self.context.library.set_led)(self.handle, led as c_int) };
        check(code, "the Kinect's LED cannot be set").map(drop)
    }

    pub fn tilt(&mut self, degrees: f64) -> Result<(), CameraError> {
        // SAFETY: the device is open.
        let code = unsafe { (self.context.library.set_tilt_degs)(self.handle, degrees) };
        check(code, "the Kinect cannot be tilted").map(drop)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        let library = self.context.library;
        // SAFETY: the device is open, and is not used again. Stopping a stream that never started
        // only returns an error.
        unsafe {
            (library.stop_video)(self.handle);
            (library.stop_depth)(self.handle);
            (library.close_device)(self.handle);
        }
    }
}

/// Searches the listed modes, because fakenect aborts when asked for one that it lacks.
fn find_mode(library: Library, stream: Stream, format: i32) -> Option<Mode> {
    let (count, get) = match stream {
        Stream::Colour => (library.get_video_mode_count, library.get_video_mode),
        Stream::Depth => (library.get_depth_mode_count, library.get_depth_mode),
    };
    // SAFETY: both only read a constant table, within the count that it gives.
    let modes: Vec<Mode> = unsafe { (0..count()).map(|index| get(index)).collect() };
    modes.into_iter().find(|mode| {
        mode.is_valid != 0
            && mode.format == format
            && (mode.width, mode.height) == (WIDTH as i16, HEIGHT as i16)
            && mode.bytes as usize == stream.bytes()
    })
}

thread_local! {
    /// Images that the callbacks have copied, until `process_events` returns them.
    static INBOX: RefCell<Vec<Image>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
/// `data` points to a whole image of the stream. It is copied as bytes: fakenect's is odd-aligned.
unsafe fn receive(stream: Stream, data: *const u8, ticks: u32) {
    // SAFETY: by this function's contract.
    let bytes = unsafe { std::slice::from_raw_parts(data, stream.bytes()) }.to_vec();
    INBOX.with_borrow_mut(|inbox| {
        inbox.push(Image {
            stream,
            bytes,
            ticks,
            arrived: Instant::now(),
        });
    });
}

unsafe extern "C" fn on_colour(_device: Handle, data: *const u8, ticks: u32) {
    // SAFETY: libfreenect passes an image of the video mode, whose size `find_mode` checked.
    unsafe { receive(Stream::Colour, data, ticks) }
}

unsafe extern "C" fn on_depth(_device: Handle, data: *const u8, ticks: u32) {
    // SAFETY: libfreenect passes an image of the depth mode, whose size `find_mode` checked.
    unsafe { receive(Stream::Depth, data, ticks) }
}

/// Left alone, libfreenect prints to standard error on every retry.
unsafe extern "C" fn on_log(_context: Handle, _level: c_int, message: *const c_char) {
    // SAFETY: libfreenect passes a terminated string that outlasts the call.
    let message = unsafe { CStr::from_ptr(message) }.to_string_lossy();
    tracing::debug!("libfreenect: {}", message.trim_end());
}
