//! Manifests, pre-cropped faces and 8-bit depth.

use std::fs;

use depthgate::eval::Dataset;
use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage};
use tempfile::TempDir;

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    let at = |name: String| folder.path().join(name);
    fs::create_dir(at("d".into())).unwrap();
    for i in 1..=3 {
        RgbImage::from_pixel(8, 8, Rgb([9, 90, 200]))
            .save(at(format!("{i}.png")))
            .unwrap();
        ImageBuffer::from_pixel(8, 8, Luma([400u16]))
            .save(at(format!("d/{i}.png")))
            .unwrap();
    }
    folder
}

fn open(folder: &TempDir, text: impl AsRef<[u8]>) -> Result<Dataset, String> {
    let path = folder.path().join("set.csv");
    fs::write(&path, text).unwrap();
    Dataset::open(&path).map_err(|error| error.to_string())
}

#[test]
fn a_manifest_reads_the_same_however_it_was_saved() {
    let folder = folder();
    let clean = "person,colour,depth,sitting,variation\nZoë,3.png,d/3.png,1,up\nNa,2.png,d/2.png,,\nZoë,1.png,d/1.png,2,\n";
    let windows = "My set\r\n\r\nRGB file;Session;Subject ID;Variation;Depth_Path\r\n3.png;1;Zoë;up;d\\3.png\r\n;;;;\r\n2.png;N/A; Na ;-;.\\d\\2.png\r\n1.png;2;Zoe\u{308};;d\\1.png";
    let marked = format!("\u{feff}{}", clean.replace(',', "\t"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [
        clean.as_bytes(),
        windows.as_bytes(),
        marked.as_bytes(),
        &utf16,
    ] {
        let mut rows = Vec::new();
        for person in open(&folder, text).unwrap().people {
            for capture in person.captures {
                let labels =
                    [capture.sitting(), capture.variation()].map(Option::unwrap_or_default);
                rows.push(format!(
                    "{} {} {}",
                    person.name,
                    capture.name(),
                    labels.join("|")
                ));
            }
        }
        assert_eq!(rows, ["Na 2.png |", "Zoë 3.png 1|up", "Zoë 1.png 2|"]);
    }
}

#[test]
fn a_fault_names_its_row_and_cause() {
    let folder = folder();
    for (row, words) in [
        (",2.png,d/2.png", "person is empty"),
        ("7,2.png,d/2.png", "may or may not be \"007\" of row 2"),
        ("b,2.png", "depth file is missing"),
        ("b,9.png,d/2.png", "cannot be found"),
        ("b,./1.png,d/2.png", "also in row 2"),
        ("b,2.png,d/2.png,x", "beyond the last column"),
    ] {
        let text = format!("id,color,depth\n007,1.png,d/1.png\n\n{row}");
        let error = open(&folder, text).err().unwrap();
        assert!(
            error.contains("row 4: ") && error.contains(words),
            "{error}"
        );
    }
    let error = open(&folder, "person,colour\na,1.png").err().unwrap();
    assert!(error.contains("no column \"depth\""), "{error}");
}

#[test]
fn the_camera_beside_the_depth_comes_before_the_manifests() {
    let folder = folder();
    for (file, unit) in [("camera.json", 2), ("d/camera.json", 3)] {
        fs::write(
            folder.path().join(file),
            format!("{{\"depth_unit_mm\":{unit}}}"),
        )
        .unwrap();
        let set = open(&folder, "person,colour,depth\na,1.png,d/1.png").unwrap();
        let capture = &set.people[0].captures[0];
        assert!(capture.has_millimetres().unwrap());
        assert_eq!(capture.frame().unwrap().depth().0[[0, 0]], 400 * unit);
    }
}

#[test]
fn eight_bit_depth_is_read_only_as_a_precropped_face() {
    let folder = folder();
    let grey = GrayImage::from_fn(32, 16, |x, _| Luma([if x < 16 { 0 } else { 200 }]));
    let rgb = image::DynamicImage::from(grey.clone()).into_rgb8();
    grey.save(folder.path().join("grey.png")).unwrap();
    for name in ["rgb.png", "rgb.bmp", "rgb.jpg"] {
        rgb.save(folder.path().join(name)).unwrap();
    }
    let capture = |name| {
        let set = open(&folder, format!("person,colour,depth\na,1.png,{name}"));
        set.unwrap().people[0].captures[0].clone()
    };
    for origin in ["grey.png", "rgb.png", "rgb.bmp", "rgb.jpg"].map(capture) {
        assert!(!origin.has_millimetres().unwrap());
        assert!(origin.frame().err().unwrap().to_string().contains("8-bit"));
        let face = origin.precropped().unwrap();
        assert_eq!(face.colour[[99, 99]], [9, 90, 200]);
        assert_eq!([face.raw.0[[50, 49]], face.raw.0[[50, 50]]], [0, 800]);
    }
    let error = capture("2.png").precropped().err().unwrap();
    assert!(error.to_string().contains("in colour"));
}
