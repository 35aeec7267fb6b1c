//! One image file's bytes to pixels, within limits.

use std::io::Cursor;

use image::codecs::pnm::PnmDecoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::{CaptureError, Part};

/// The most bytes in a colour or a depth file. Uncompressed 16-bit RGBA at 1920x1080 is half this.
pub const MAX_FILE_BYTES: usize = 32 << 20;
/// The most pixels in a colour image.
const MAX_COLOUR_PIXELS: u64 = 36_000_000;
/// The most pixels in a depth image, and so in a frame.
const MAX_DEPTH_PIXELS: u64 = 9_000_000;

/// An image whose header has been read and found within the limits.
pub(super) struct Picture<'a> {
    part: Part,
    bytes: &'a [u8],
    format: ImageFormat,
    decoder: Box<dyn ImageDecoder + 'a>,
    /// What the file says must be done to its pixels to make them upright.
    pub orientation: Orientation,
}

impl<'a> Picture<'a> {
    /// Reads the header. The format is told by content, as names often lie.
    pub fn open(part: Part, bytes: &'a [u8]) -> Result<Self, CaptureError> {
        if bytes.len() > MAX_FILE_BYTES {
            return Err(CaptureError::TooManyBytes {
                part,
                bytes: bytes.len(),
            });
        }
        let format = format_of(part, bytes)?;
        let mut decoder = ImageReader::with_format(Cursor::new(bytes), format)
            .into_decoder()
            .map_err(corrupt(part))?;
        let (width, height) = decoder.dimensions();
        let limit = match part {
            Part::Colour => MAX_COLOUR_PIXELS,
            Part::Depth => MAX_DEPTH_PIXELS,
        };
        match u64::from(width) * u64::from(height) {
            0 => Err(CaptureError::NotAnImage(part)),
            pixels if pixels > limit => Err(CaptureError::TooManyPixels {
                part,
                width,
                height,
                limit,
            }),
            _ => Ok(Self {
                part,
                bytes,
                format,
                orientation: decoder.orientation().map_err(corrupt(part))?,
                decoder: Box::new(decoder),
            }),
        }
    }

    /// Width and height as stored.
    pub fn size(&self) -> (u32, u32) {
        self.decoder.dimensions()
    }

    /// The kind of pixel that `pixels` will give.
    pub fn pixel_type(&self) -> image::ColorType {
        self.decoder.color_type()
    }

    /// The value that a PGM's header calls white, which `pixels` stretches to the type's maximum.
    pub fn declared_white(&self) -> Option<u32> {
        let decoder = PnmDecoder::new(self.bytes).ok()?;
        Some(decoder.header().maximal_sample())
    }

    /// The pixels as stored.
    pub fn pixels(self) -> Result<DynamicImage, CaptureError> {
        if self.format == ImageFormat::Jpeg {
            self.jpeg_pixels()
        } else {
            DynamicImage::from_decoder(self.decoder).map_err(corrupt(self.part))
        }
    }

    /// `image` decodes JPEG leniently, painting whatever is missing grey; half a face must be an
    /// error. Headers stay lenient, because cameras pad them.
    fn jpeg_pixels(&self) -> Result<DynamicImage, CaptureError> {
        let options = DecoderOptions::default()
            .set_max_width(usize::MAX)
            .set_max_height(usize::MAX)
            .jpeg_set_out_colorspace(ColorSpace::RGB);
        let mut decoder =
            JpegDecoder::new_with_options(ZCursor::new(self.bytes), options.set_strict_mode(false));
        decoder.decode_headers().map_err(corrupt(self.part))?;
        decoder.set_options(options.set_strict_mode(true));
        let (width, height) = self.size();
        let mut image = RgbImage::new(width, height);
        decoder
            .decode_into(&mut image)
            .map_err(corrupt(self.part))?;
        Ok(image.into())
    }
}

fn corrupt<E: ToString>(part: Part) -> impl Fn(E) -> CaptureError {
    move |error| CaptureError::Corrupt(part, error.to_string().trim().to_owned())
}

fn format_of(part: Part, bytes: &[u8]) -> Result<ImageFormat, CaptureError> {
    use ImageFormat::{Bmp, Jpeg, Png, Pnm, Tiff};
    // ISO/IEC 23008-12: the file opens with an `ftyp` box whose brand is one of these.
    let heif = [b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf"];
    if heif.iter().any(|brand| bytes.get(4..11) == Some(*brand)) {
        return Err(CaptureError::Unsupported(part, "HEIC".to_owned()));
    }
    match image::guess_format(bytes) {
        Ok(format @ (Png | Jpeg | Bmp | Pnm | Tiff)) => Ok(format),
        Ok(other) => Err(CaptureError::Unsupported(
            part,
            format!("{other:?}").to_uppercase(),
        )),
        Err(_) => Err(CaptureError::NotAnImage(part)),
    }
}
