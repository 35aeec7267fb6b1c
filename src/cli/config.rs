//! The config file. `docs/configuration.md` describes each key.

use std::net::SocketAddr;
use std::num::NonZero;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use clap::Args;
use serde::{Deserialize, Deserializer};

use super::args::{Global, duration};
use super::{listen, packaged};
use crate::api::TlsFiles;
use crate::camera::{CameraConfig, SourceSpec};
use crate::door::OutputConfigs;
use crate::door::mqtt::MqttConfig;
use crate::door::osdp::OsdpConfig;
use crate::door::webhook::WebhookConfig;
use crate::engine::{DoorConfig, EngineConfig, Retention};
use crate::matching::Fusion;
use crate::pipeline::{OwnEmbedding, Profile};
use crate::store::SiteConfig;
use crate::text::read_text;

/// Above this a door is as good as open, and the likely cause is a percentage typed as a fraction.
/// Below it no calibration has the data to say where the threshold lies.
const FALSE_MATCH_RATES: RangeInclusive<f64> = 1e-6..=0.05;

/// The flag of every command that reads the config file.
#[derive(Args)]
pub struct ConfigFile {
    /// A TOML file of settings, which flags override
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFile {
    /// The file that was typed, if any.
    pub fn named(&self) -> Option<&Path> {
        self.config.as_deref()
    }

    /// The file to read, if there is one.
    pub fn path(&self, global: &Global) -> Option<&Path> {
        self.named()
            .or(global.packaged.then_some(Path::new(packaged::CONFIG)))
    }

    /// The file's settings, or the defaults.
    pub fn load(&self, global: &Global) -> anyhow::Result<Config> {
        let Some(path) = self.path(global) else {
            return Ok(Config::default());
        };
        let config = Config::read(path).with_context(|| path.display().to_string())?;
        Ok(config.with_defaults_of(path))
    }
}

/// The flags of every command that opens the camera.
#[derive(Args)]
pub struct ConfigArgs {
    /// kinect, replay:DIR, simulated or none [default: kinect]
    #[arg(long, value_name = "SOURCE")]
    camera: Option<SourceSpec>,
    #[command(flatten)]
    file: ConfigFile,
}

impl ConfigArgs {
    /// The file's settings, or the defaults, under these flags.
    pub fn load(self, global: &Global) -> anyhow::Result<Config> {
        let mut config = self.file.load(global)?;
        if let Some(source) = self.camera {
            config.camera.source = source;
        }
        Ok(config)
    }
}

/// The daemon's settings.
#[derive(Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub data_dir: Option<PathBuf>,
    pub master_key: Option<PathBuf>,
    pub models: Option<PathBuf>,
    pub profile: Option<Profile>,
    pub fusion: Fusion,
    pub calibration: Option<PathBuf>,
    pub false_match_rate: f64,
    #[serde(rename = "drain_seconds", deserialize_with = "seconds")]
    pub drain: Duration,
    pub retention_days: Option<NonZero<u16>>,
    pub retention_max_erasures: Option<NonZero<usize>>,
    #[serde(deserialize_with = "listen::from_config")]
    pub listen: Option<SocketAddr>,
    pub tls: Option<TlsFiles>,
    pub hosts: Vec<String>,
    pub kiosk_words: Option<PathBuf>,
    pub events_megabytes: u64,
    pub metrics: listen::MetricsConfig,
    pub camera: CameraConfig,
    pub door: DoorConfig,
    pub site: SiteConfig,
    pub osdp: Option<OsdpConfig>,
    pub mqtt: Option<MqttConfig>,
    pub webhook: Vec<WebhookConfig>,
    pub embedding: Option<OwnEmbedding>,
}

impl Default for Config {
    fn default() -> Self {
        let engine = EngineConfig::default();
        Self {
            data_dir: None,
            master_key: None,
            models: None,
            profile: None,
            fusion: Fusion::default(),
            calibration: None,
            false_match_rate: engine.false_match_rate,
            drain: Duration::from_secs(10),
            retention_days: None,
            retention_max_erasures: None,
            listen: None,
            tls: None,
            hosts: Vec::new(),
            kiosk_words: None,
            events_megabytes: engine.event_bytes >> 20,
            metrics: Default::default(),
            camera: CameraConfig::default(),
            door: DoorConfig::default(),
            site: SiteConfig::default(),
            osdp: None,
            mqtt: None,
            webhook: Vec::new(),
            embedding: None,
        }
    }
}

fn seconds<'de, D: Deserializer<'de>>(value: D) -> Result<Duration, D::Error> {
    duration(f64::deserialize(value)?).map_err(serde::de::Error::custom)
}

impl Config {
    fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(&read_text(path)?, path.parent().unwrap_or(Path::new("")))
    }

    /// `folder` is where the file is, and so where its relative paths start.
    pub fn parse(text: &str, folder: &Path) -> anyhow::Result<Self> {
        let mut config: Self = toml::from_str(text).map_err(|error| {
            let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start)];
            let line = before.split(|&byte| byte == b'\n').count();
            anyhow!("line {line}: {}", error.message().trim_end())
        })?;
        ensure!(
            FALSE_MATCH_RATES.contains(&config.false_match_rate),
            "false_match_rate must be a fraction from {} to {} (0.001 is 0.1%), not {}",
            FALSE_MATCH_RATES.start(),
            FALSE_MATCH_RATES.end(),
            config.false_match_rate
        );
        ensure!(
            (1..=4096).contains(&config.events_megabytes),
            "events_megabytes must be from 1 to 4096, not {}",
            config.events_megabytes
        );
        config.camera.check()?;
        config.door.check()?;

        let own = config.embedding.iter_mut().map(|own| &mut own.file);
        for path in own
            .chain(&mut config.data_dir)
            .chain(&mut config.master_key)
            .chain(&mut config.models)
            .chain(&mut config.kiosk_words)
            .chain(&mut config.calibration)
            .chain(config.site.paths())
            .chain(config.mqtt.iter_mut().flat_map(MqttConfig::paths))
            .chain(config.webhook.iter_mut().flat_map(WebhookConfig::paths))
        {
            anchor(path, folder)?;
        }
        for tls in config.tls.iter_mut().chain(&mut config.metrics.tls) {
            for path in [&mut tls.cert, &mut tls.key]
                .into_iter()
                .chain(&mut tls.client_ca)
            {
                anchor(path, folder)?;
            }
        }
        if let Some(osdp) = &mut config.osdp {
            anchor(&mut osdp.port, folder)?;
            anchor(&mut osdp.key_file, folder)?;
        }
        if let SourceSpec::Replay(path) = &mut config.camera.source {
            anchor(path, folder)?;
        }
        // A bare name is for the dynamic loader to find.
        if config.camera.library.components().count() > 1 {
            anchor(&mut config.camera.library, folder)?;
        }
        Ok(config)
    }

    /// Gives the packaged service's file its own paths. Else one that was replaced whole would
    /// start a new store, with its key beside it.
    pub fn with_defaults_of(mut self, path: &Path) -> Self {
        if path
            .canonicalize()
            .is_ok_and(|path| path == Path::new(packaged::CONFIG))
        {
            self.data_dir.get_or_insert(packaged::DATA_DIR.into());
            if std::env::var_os("CREDENTIALS_DIRECTORY").is_none() {
                self.master_key.get_or_insert(packaged::MASTER_KEY.into());
            }
        }
        self
    }

    /// The data directory: the flag's, else the file's, else the user's own.
    pub fn data_dir(&self, global: &Global) -> anyhow::Result<PathBuf> {
        let chosen = global.data_dir.as_ref().or(self.data_dir.as_ref());
        chosen.cloned().map_or_else(|| global.data_dir(), Ok)
    }

    /// The outputs' share of the settings.
    pub fn outputs(&self) -> OutputConfigs {
        OutputConfigs {
            osdp: self.osdp.clone(),
            mqtt: self.mqtt.clone(),
            webhooks: self.webhook.clone(),
        }
    }

    /// The engine's share of the settings.
    pub fn engine(&self) -> EngineConfig {
        EngineConfig {
            master_key: self.master_key.clone(),
            calibration: self.calibration.clone(),
            site: self.site.clone(),
            false_match_rate: self.false_match_rate,
            event_bytes: self.events_megabytes << 20,
            retention: self.retention_days.map(|days| Retention {
                period: Duration::from_hours(24) * days.get().into(),
                most: self.retention_max_erasures.map(NonZero::get),
            }),
            ..EngineConfig::default()
        }
    }
}

fn anchor(path: &mut PathBuf, folder: &Path) -> anyhow::Result<()> {
    ensure!(!path.as_os_str().is_empty(), "a path may not be empty");
    *path = match path.strip_prefix("~") {
        Ok(rest) => (dirs::home_dir().context("this user has no home folder for ~")?).join(rest),
        Err(_) => folder.join(&path),
    };
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Config, String> {
        Config::parse(text, Path::new("/etc/dg")).map_err(|error| error.to_string())
    }

    #[test]
    fn the_documented_file_holds_the_defaults() {
        let page = include_str!("../../docs/configuration.md");
        let example = page
            .split("```toml")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap();
        assert_eq!(parse(example).unwrap(), Config::default());
    }

    #[test]
    fn the_packaged_file_is_the_defaults_and_each_of_its_examples_is_a_config() {
        let text = include_str!("../../deploy/depthgate.toml");
        let expected = Config {
            data_dir: Some(packaged::DATA_DIR.into()),
            master_key: Some(packaged::MASTER_KEY.into()),
            ..Config::default()
        };
        assert_eq!(parse(text).unwrap(), expected);
        // Prose has a space after its #.
        let settings = text.lines().filter(|line| !line.starts_with("# "));
        let uncommented: Vec<_> = settings.map(|line| line.trim_start_matches('#')).collect();
        let everything = parse(&uncommented.join("\n")).unwrap();
        assert!(everything.door.watch && everything.osdp.is_some());
    }

    #[test]
    fn every_documented_setup_of_a_door_is_a_config() {
        for name in ["access-control", "metrics", "osdp", "mqtt", "webhooks"] {
            let path = format!("{}/docs/{name}.md", env!("CARGO_MANIFEST_DIR"));
            let page = std::fs::read_to_string(path).unwrap();
            assert!(page.contains("```toml"), "{name}");
            for block in page.split("```toml").skip(1) {
                let (text, _) = block.split_once("```").unwrap();
                assert_eq!(parse(text).err(), None, "{name}: {text}");
            }
        }
    }

    #[test]
    fn relative_paths_start_at_the_file() {
        let config = parse("data_dir = 'd'\n[camera]\nsource = 'replay:/r'\nlibrary = './l.so'");
        let config = config.unwrap();
        assert_eq!(config.data_dir.unwrap(), Path::new("/etc/dg/d"));
        assert_eq!(config.camera.source, SourceSpec::Replay("/r".into()));
        assert_eq!(config.camera.library, Path::new("/etc/dg/l.so"));
        let home = parse("data_dir = '~/d'").unwrap().data_dir;
        assert_eq!(home, dirs::home_dir().map(|home| home.join("d")));
    }

    #[test]
    fn an_own_embedding_needs_its_preprocessing() {
        let own = |keys: &str| {
            parse(&format!("[embedding]\nfile = 'm.onnx'\n{keys}")).map(|c| c.embedding.unwrap())
        };
        let sface = own("preset = 'sface'").unwrap();
        assert_eq!(sface.file, Path::new("/etc/dg/m.onnx"));
        assert_eq!(sface.preprocessing, crate::features::Preprocessing::SFACE);
        let mixed = own("preset = 'arcface'\nmean = [1, 2.5, 3]\nscale = 1")
            .unwrap()
            .preprocessing;
        assert_eq!((mixed.mean, mixed.scale), ([1.0, 2.5, 3.0], [1.0; 3]));
        for (keys, words) in [
            ("", "needs a preset"),
            ("mean = 0\nscale = 1", "needs a preset"),
            ("preset = 'facenet'", "`sface` or `arcface`"),
            ("preset = 'sface'\nmean = [1, 2]", "a list of three"),
            ("preset = 'sface'\nmean = nan", "from 0 to 255"),
            ("preset = 'sface'\nscale = 127.5", "multiplies"),
            ("preset = 'sface'\nstd = 1", "unknown field"),
        ] {
            let error = own(keys).unwrap_err();
            assert!(error.contains(words), "{error}");
        }
    }

    #[test]
    fn values_out_of_range_are_refused() {
        for rate in ["0", "-0.001", "0.1", "1", "nan", "inf", "1e-9"] {
            let error = parse(&format!("false_match_rate = {rate}")).unwrap_err();
            assert!(error.starts_with("false_match_rate must be"), "{error}");
        }
        assert!(
            parse("\ndrain_seconds = -1")
                .unwrap_err()
                .starts_with("line 2: expected")
        );
        assert_eq!(parse("drain_seconds = 3").unwrap().drain.as_secs(), 3);
    }
}
