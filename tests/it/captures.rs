//! Capture files as users really have them.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use depthgate::frame::{
    CameraFile, EncodedCapture, Frame, Intrinsics, MAX_FILE_BYTES, RawDepth, decode_colour,
    list_captures, list_people, read_capture, write_capture,
};
use depthgate::text::read_text;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage};
use ndarray::Array2;
use proptest::prelude::*;
use tempfile::TempDir;

fn colour(width: u32, height: u32) -> DynamicImage {
    RgbImage::from_fn(width, height, |x, y| {
        Rgb([(x * 4) as u8, (y * 4) as u8, 90])
    })
    .into()
}

fn grey16(width: u32, height: u32, value: impl Fn(u32, u32) -> u32) -> DynamicImage {
    ImageBuffer::from_fn(width, height, |x, y| Luma([value(x, y) as u16])).into()
}

fn depth(width: u32, height: u32) -> DynamicImage {
    grey16(width, height, |x, y| 700 + x + 64 * y)
}

fn saved(image: &DynamicImage, format: ImageFormat) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image.write_to(&mut file, format).unwrap();
    file.into_inner()
}

fn png(image: &DynamicImage) -> Vec<u8> {
    saved(image, ImageFormat::Png)
}

fn capture(colour: Vec<u8>, depth: Vec<u8>) -> EncodedCapture {
    EncodedCapture {
        colour,
        depth: Some(depth),
        camera: CameraFile::default(),
    }
}

fn decoded(colour: Vec<u8>, depth: Vec<u8>) -> Frame {
    capture(colour, depth).decode().unwrap()
}

fn clean() -> Frame {
    decoded(png(&colour(48, 32)), png(&depth(48, 32)))
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, impl ToString>, words: &str) {
    let error = result.map_err(|e| e.to_string()).unwrap_err();
    assert!(error.contains(words), "no {words:?} in {error:?}");
}

fn write_pair(folder: &Path, colour_name: &str, depth_name: &str) {
    fs::write(folder.join(colour_name), png(&colour(48, 32))).unwrap();
    fs::write(folder.join(depth_name), png(&depth(48, 32))).unwrap();
}

/// `upright` as a sensor stores it when the picture carries this EXIF orientation.
fn as_sensed(upright: &DynamicImage, tag: u8) -> DynamicImage {
    let inverse = match tag {
        6 => 8,
        8 => 6,
        other => other,
    };
    let mut image = upright.clone();
    image.apply_orientation(Orientation::from_exif(inverse).unwrap());
    image
}

fn write_tagged(upright: &DynamicImage, tag: u8, mut encoder: impl ImageEncoder) {
    let mut exif = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0".to_vec();
    exif.extend([tag, 0, 0, 0, 0, 0, 0, 0]);
    encoder.set_exif_metadata(exif).unwrap();
    as_sensed(upright, tag).write_with_encoder(encoder).unwrap();
}

#[test]
fn every_exif_orientation_comes_out_upright_and_aligned() {
    let (upright, clean) = (depth(48, 32), clean());
    let camera = Intrinsics {
        fx: 500.0,
        fy: 400.0,
        cx: 10.0,
        cy: 7.0,
    };
    for tag in 1..=8 {
        let (mut jpeg, mut tagged_depth) = (Vec::new(), Vec::new());
        write_tagged(
            &colour(48, 32),
            tag,
            JpegEncoder::new_with_quality(&mut jpeg, 100),
        );
        write_tagged(&upright, tag, PngEncoder::new(&mut tagged_depth));
        // The axis is wherever the sensor stored the pixel that it passes through.
        let sensed = as_sensed(&upright, tag);
        let (x, y, _) = (sensed.as_luma16().unwrap().enumerate_pixels())
            .find(|(.., mm)| mm.0[0] == clean.depth().0[[7, 10]])
            .unwrap();
        let (fx, fy) = if tag >= 5 {
            (400.0, 500.0)
        } else {
            (500.0, 400.0)
        };
        let sensed_camera = Intrinsics {
            fx,
            fy,
            cx: x as f32,
            cy: y as f32,
        };

        let mut depths = vec![(png(&upright), camera), (tagged_depth, sensed_camera)];
        if tag >= 5 {
            depths.push((png(&sensed), sensed_camera));
        }
        for (depth, stored) in depths {
            let files = EncodedCapture {
                camera: stored.into(),
                ..capture(jpeg.clone(), depth)
            };
            let frame = files.decode().unwrap();
            assert!(frame.depth() == clean.depth(), "orientation {tag}");
            assert_eq!(frame.intrinsics(), camera, "orientation {tag}");
            let pairs = frame
                .colour()
                .iter()
                .flatten()
                .zip(clean.colour().iter().flatten());
            assert!(
                pairs.into_iter().all(|(a, b)| a.abs_diff(*b) <= 4),
                "orientation {tag}"
            );
        }
    }
}

#[test]
fn heic_is_named_whatever_the_file_is_called() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("photo.jpg");
    fs::write(&path, b"\0\0\0\x18ftypheic\0\0\0\0mif1heic").unwrap();
    assert_fails(read_capture(&path), "HEIC");
    fs::write(folder.path().join("photo.depth.png"), png(&depth(4, 4))).unwrap();
    assert_fails(read_capture(&path), "HEIC");
}

#[test]
fn every_lossless_form_gives_the_same_frame() {
    use ImageFormat::{Bmp, Png, Pnm, Tiff};
    let rgb = colour(48, 32);
    let forms: [(DynamicImage, _); 7] = [
        (rgb.clone(), Bmp),
        (rgb.clone(), Pnm),
        (rgb.clone(), Tiff),
        (rgb.to_rgba8().into(), Png),
        (rgb.to_rgb16().into(), Png),
        (rgb.to_rgba16().into(), Tiff),
        (rgb.resize_exact(144, 96, image::imageops::Nearest), Png),
    ];
    for (image, format) in forms {
        let frame = decoded(saved(&image, format), saved(&depth(48, 32), Tiff));
        assert_eq!(frame, clean(), "{:?} {format:?}", image.color());
    }
}

#[test]
fn larger_colour_is_averaged_down() {
    let checks = RgbImage::from_fn(4, 2, |x, y| {
        Rgb([((x + y) % 2 * 200) as u8, (x * 10) as u8, 0])
    });
    let frame = decoded(png(&checks.into()), png(&depth(2, 1)));
    assert_eq!(
        frame.colour().as_slice().unwrap(),
        [[100, 5, 0], [100, 25, 0]]
    );
}

#[test]
fn infrared_fills_the_range_whatever_bits_it_uses() {
    let grey = |image: DynamicImage| decode_colour(&png(&image)).unwrap();
    let expected = Array2::from_shape_fn((1, 256), |(_, x)| [x as u8; 3]);
    for shift in [0, 2, 4, 8] {
        assert_eq!(grey(grey16(256, 1, |x, _| x << shift)), expected, "{shift}");
    }
    let dark = grey(grey16(12, 1, |x, _| x * 257));
    assert_eq!(dark[[0, 11]], [11; 3]);
}

#[test]
fn pgm_depth_is_not_rescaled_by_its_maxval() {
    for maxval in [256u16, 2047, 4095, 10_000, 65_535] {
        let values: Vec<u16> = (0..=maxval).collect();
        let mut pgm = format!("P5\n# depth\n{} 1\n{maxval}\n", values.len()).into_bytes();
        pgm.extend(values.iter().flat_map(|v| v.to_be_bytes()));
        let frame = decoded(png(&colour(values.len() as u32, 1)), pgm);
        assert!(frame.depth().0.iter().eq(&values), "{maxval}");
    }
}

#[test]
fn the_depth_unit_scales_to_millimetres() {
    let mut files = capture(png(&colour(3, 1)), png(&grey16(3, 1, |x, _| x * 4003)));
    let mut depths = |unit| {
        files.camera.depth_unit_mm = Some(unit);
        files
            .decode()
            .map(|frame| frame.depth().0.iter().copied().collect::<Vec<_>>())
    };
    assert_eq!(depths(0.2).unwrap(), [0, 801, 1601]);
    assert_eq!(depths(10.0).unwrap(), [0, 40_030, 0]);
    assert_fails(depths(0.0), "depth_unit_mm must be a positive number");
}

#[test]
fn a_picture_of_depth_is_called_8_bit() {
    let grey = depth(48, 32).to_luma8().into();
    let jpeg = saved(&grey, ImageFormat::Jpeg);
    let pgm = [b"P5 48 32 255\n".as_slice(), grey.as_bytes()].concat();
    for file in [png(&grey), png(&colour(48, 32)), pgm, jpeg] {
        assert_fails(capture(png(&colour(48, 32)), file).decode(), "8-bit");
    }
}

#[test]
fn mismatched_and_oversized_files_are_refused_by_their_headers() {
    let with_colour = |file| capture(file, png(&depth(48, 32))).decode();
    for (width, height) in [(47, 32), (96, 32), (24, 16), (32, 48), (72, 48)] {
        let words = format!("colour is {width}x{height} but depth is 48x32");
        assert_fails(with_colour(png(&colour(width, height))), &words);
    }
    assert_fails(
        with_colour(b"P6 60000 60000 255\n".to_vec()),
        "too large: 60000x60000",
    );
    assert_fails(with_colour(vec![0; MAX_FILE_BYTES + 1]), "too large");
    assert_fails(with_colour(b"P6 0 0 255\n".to_vec()), "empty");
    assert_fails(with_colour(Vec::new()), "empty");
}

#[test]
fn truncated_files_are_refused_in_every_format() {
    use ImageFormat::{Bmp, Jpeg, Png, Pnm, Tiff};
    let noise = RgbImage::from_fn(48, 32, |x, y| {
        Rgb([(x * x * 37 + y * y * 101 + x * y) as u8; 3])
    });
    for format in [Png, Jpeg, Bmp, Pnm, Tiff] {
        let whole = saved(&noise.clone().into(), format);
        for percent in 0..98 {
            let cut = &whole[..whole.len() * percent / 100];
            assert!(decode_colour(cut).is_err(), "{percent}% of a {format:?}");
        }
    }
}

#[test]
fn a_jpeg_may_be_grey_or_carry_a_trailer() {
    let mut jpeg = saved(&colour(48, 32).to_luma8().into(), ImageFormat::Jpeg);
    let plain = decode_colour(&jpeg).unwrap();
    assert!(plain[[31, 47]][0] > plain[[0, 0]][0] + 80);
    jpeg.extend(b"a phone's motion clip");
    assert_eq!(decode_colour(&jpeg).unwrap(), plain);
}

#[test]
fn untidy_names_and_desktop_clutter_change_nothing() {
    let root = TempDir::new().unwrap();
    let person = root.path().join("Zoë O'Neil");
    for folder in [
        &person.join("old.png"),
        &root.path().join(".Trash"),
        &root.path().join("__MACOSX"),
    ] {
        fs::create_dir_all(folder).unwrap();
    }
    write_pair(&person, "A.PNG", "A.DEPTH.PNG");
    write_pair(&person, "b 2.1 (copy).Png", "b 2.1 (copy).depth.PNG");
    write_pair(&person, "depth.png", "depth.depth.png");
    for clutter in [
        ".DS_Store",
        "._A.PNG",
        "Thumbs.db",
        "desktop.ini",
        "../LICENSE",
    ] {
        fs::write(person.join(clutter), "clutter").unwrap();
    }
    let people = list_people(root.path()).unwrap();
    assert_eq!(
        people.iter().map(|p| &p.name).collect::<Vec<_>>(),
        ["Zoë O'Neil"]
    );
    let expected = ["A.PNG", "b 2.1 (copy).Png", "depth.png"].map(|name| person.join(name));
    assert_eq!(people[0].captures, expected);
    for path in expected {
        assert_eq!(read_capture(&path).unwrap(), clean());
    }
}

#[test]
fn a_wrong_path_gets_advice() {
    let folder = TempDir::new().unwrap();
    let read = |name: &str| read_capture(&folder.path().join(name));
    write_pair(folder.path(), "a.png", "b.depth.png");
    assert_fails(read("a.png"), "a.png: the depth is missing");
    assert_fails(read("b.depth.png"), "name only its colour file");
    assert_fails(read("c.png"), "No such file");
    assert_fails(read(""), "folder");
    write_pair(folder.path(), "b.png", "b.depth.tif");
    assert_fails(read("b.png"), "remove one");
}

#[test]
fn camera_json_is_read_as_editors_save_it() {
    let folder = TempDir::new().unwrap();
    write_pair(folder.path(), "a.png", "a.depth.png");
    let with = |json: &[u8]| {
        fs::write(folder.path().join("camera.json"), json).unwrap();
        read_capture(&folder.path().join("a.png")).map(|frame| frame.intrinsics())
    };
    let text = "\u{feff}{\"fx\": 365, \"cy\": 3.5}\r\n";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for json in [text.as_bytes(), &text.as_bytes()[3..], &little, &big] {
        assert_eq!(
            with(json).unwrap(),
            Intrinsics {
                fx: 365.0,
                fy: 525.0,
                cx: 23.5,
                cy: 3.5
            }
        );
    }
    assert_fails(with(&little[2..]), "encoding");
    assert_fails(with(b"{\"caf\xe9\": 1}"), "encoding");
    assert_fails(
        with(br#"{"focal": 1}"#),
        "camera.json: bad camera settings: unknown field `focal`",
    );
    assert_fails(with(br#"{"fy": -2}"#), "fy must be a positive number");
    assert_fails(read_text(Path::new("/dev/zero")), "too large");
}

#[test]
fn writing_never_overwrites_or_mixes_cameras() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.png");
    write_capture(&path, &clean()).unwrap();
    assert_fails(write_capture(&path, &clean()), "exists");
    let other = decoded(png(&colour(4, 4)), png(&depth(4, 4)));
    assert_fails(
        write_capture(&folder.path().join("b.png"), &other),
        "another camera",
    );
    assert_eq!(list_captures(folder.path()).unwrap().len(), 1);
    assert_eq!(read_capture(&path).unwrap(), clean());
}

#[test]
fn real_captures_decode() {
    for set in ["kiosk", "poses", "infrared"] {
        let Some(folder) = crate::support::real_data(set) else {
            return;
        };
        for person in list_people(&folder).unwrap() {
            let frame = read_capture(&person.captures[0]).unwrap();
            assert!(frame.depth().0.iter().any(|mm| (400..2000).contains(mm)));
        }
    }
    let Some(photos) = crate::support::real_data("photos") else {
        return;
    };
    for person in list_people(&photos).unwrap() {
        decode_colour(&fs::read(&person.captures[0]).unwrap()).unwrap();
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_frame_survives_encoding(
        columns in 1..9usize,
        pixels in prop::collection::vec(any::<([u8; 3], u16)>(), 8..64),
        focal in 1.0..2000f32,
    ) {
        let size = (pixels.len() / columns, columns);
        let pixels = Array2::from_shape_fn(size, |(y, x)| pixels[y * columns + x]);
        let camera = Intrinsics::centred(focal, 5, 9);
        let frame = Frame::new(pixels.map(|p| p.0), RawDepth(pixels.map(|p| p.1)), camera).unwrap();
        prop_assert_eq!(EncodedCapture::encode(&frame).decode().unwrap(), frame);
    }

    #[test]
    fn a_damaged_file_gives_an_error_or_a_frame_of_the_right_size(
        format in prop::sample::select(&[ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Bmp, ImageFormat::Pnm, ImageFormat::Tiff][..]),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..6),
    ) {
        let mut file = saved(&colour(8, 6), format);
        for (at, byte) in damage {
            *at.get_mut(&mut file) = byte;
        }
        if let Ok(frame) = capture(file, png(&depth(8, 6))).decode() {
            prop_assert_eq!(frame.colour().len(), 48);
        }
    }
}
