//! Stores of generated people, and the real binary as their daemon and its client.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, ensure};
use depthgate::features::{Channel, Template};
use depthgate::frame::{list_people, read_capture};
use depthgate::pipeline::{Pipeline, Profile};
use depthgate::store::{Actor, Change, Consent, Person, PersonId, SampleInfo, Store};
use jiff::Timestamp;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::common::process_status;
use crate::generated::Population;
use crate::report::wall_ms;
use crate::{pipeline, real_data};

const PEOPLE_PER_COMMIT: usize = 100;

/// Makes the stores of one profile.
pub struct Builder {
    pipeline: Pipeline,
    population: Population,
    /// What every generated person's sample holds: at first, the crop of one real capture.
    pub crop: Vec<u8>,
    /// How many variants an enrolled template has.
    variants: usize,
}

impl Builder {
    pub fn new(profile: Profile) -> anyhow::Result<Self> {
        let pipeline = pipeline(profile)?;
        let seen = pipeline.observe(&read_capture(&first_captures()?[0])?)?;
        let crop = seen.sample.context("the first capture has no face")?.crop;
        Ok(Self {
            population: Population::measure(&pipeline)?,
            variants: pipeline.enrolment_templates(&crop)?[0].variants.len(),
            crop: crop.to_bytes(),
            pipeline,
        })
    }

    /// A store of people called `person-0` onwards, with one sample each, who are all in the
    /// galleries `default` and `staff`.
    pub fn site(&self, people: usize) -> anyhow::Result<Site> {
        let mut site = Site {
            folder: TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?,
            profile: self.pipeline.profile(),
            ids: Vec::new(),
            flags: Vec::new(),
        };
        let mut store = Store::open(&site.data_dir())?;
        while site.ids.len() < people {
            let (done, mut change) = (site.ids.len(), Change::default());
            let count = PEOPLE_PER_COMMIT.min(people - done);
            for template in self.population.enrolled(done as u64, count) {
                let id = self.add(&mut change, site.ids.len(), template)?;
                site.ids.push(id);
            }
            store.commit(change)?;
        }
        Ok(site)
    }

    fn add(
        &self,
        change: &mut Change,
        number: usize,
        mut template: Template,
    ) -> anyhow::Result<PersonId> {
        let (now, sample) = (Timestamp::now(), SampleInfo::new(&self.crop));
        let person = Person {
            name: Some(format!("Generated Person {number}").parse()?),
            galleries: ["default".parse()?, "staff".parse()?].into(),
            card: Some((1_000_000 + number).to_string().parse()?),
            consents: vec![Consent {
                text: "generated for a benchmark".parse()?,
                time: now,
                actor: Actor::Daemon,
                notice: None,
            }],
            samples: vec![sample.clone()],
            ..Person::new(format!("person-{number}").parse()?, now)
        };
        let rise = template.vector(Channel::Rise).into_iter().cycle();
        template.variants = rise.take(self.variants).cloned().collect();
        let templates = postcard::to_stdvec(&vec![template])?;
        change.put_person(&person);
        change.put_crop(person.id, sample.id, self.crop.clone());
        change.put_templates(person.id, sample.id, self.pipeline.fingerprint(), templates);
        Ok(person.id)
    }
}

/// The first capture of each real person in `kiosk`.
pub fn first_captures() -> anyhow::Result<Vec<PathBuf>> {
    let people = list_people(&real_data("kiosk").context("the real data is missing")?)?;
    Ok((people.into_iter())
        .flat_map(|person| person.captures.into_iter().next())
        .collect())
}

/// A data directory, which goes when this is dropped.
pub struct Site {
    folder: TempDir,
    /// What its daemon runs.
    pub profile: Profile,
    /// The generated people, by number.
    pub ids: Vec<PersonId>,
    /// Further flags of its daemon.
    pub flags: Vec<OsString>,
}

impl Site {
    pub fn data_dir(&self) -> PathBuf {
        self.path("data")
    }

    /// A place for a file beside the data directory.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_depthgate"));
        command
            .env("DEPTHGATE_DATA_DIR", self.data_dir())
            .args(words.split(' '))
            .stdin(Stdio::null())
            .stdout(Stdio::null());
        command
    }

    /// The milliseconds that a command takes, with `paths` after its words, and whether it was
    /// accepted. An error of the command's is an error here.
    pub fn attempt(&self, words: &str, paths: &[impl AsRef<OsStr>]) -> anyhow::Result<(f64, bool)> {
        let (output, ms) = wall_ms(|| self.command(words).args(paths).output());
        let output = output?;
        ensure!(
            matches!(output.status.code(), Some(0 | 1)),
            "{words}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok((ms, output.status.success()))
    }

    /// The milliseconds of a command that has to succeed.
    pub fn time(&self, words: &str, paths: &[&Path]) -> anyhow::Result<f64> {
        let (ms, accepted) = self.attempt(words, paths)?;
        ensure!(accepted, "{words} was refused");
        Ok(ms)
    }

    /// Starts the daemon, and gives the milliseconds until `status` has answered.
    pub fn serve(&self) -> anyhow::Result<(Daemon, f64)> {
        let profile = self.profile.name();
        let words = format!("serve --camera none --log-level error --profile {profile}");
        let (daemon, ms) = wall_ms(|| {
            let mut daemon = Daemon(self.command(&words).args(&self.flags).spawn()?);
            let socket = self.data_dir().join("depthgate.sock");
            while !socket.exists() || self.time("status", &[]).is_err() {
                ensure!(daemon.0.try_wait()?.is_none(), "the daemon ended");
                std::thread::sleep(Duration::from_millis(5));
            }
            Ok(daemon)
        });
        Ok((daemon?, ms))
    }
}

/// A running daemon, which is stopped when this is dropped.
pub struct Daemon(Child);

impl Daemon {
    /// Its resident memory now and at its peak, in units of 10^6 bytes.
    pub fn resident_mb(&self) -> anyhow::Result<(f64, f64)> {
        let field = |name| anyhow::Ok(process_status(self.0.id(), name)? * 1024.0 / 1e6);
        Ok((field("VmRSS:")?, field("VmHWM:")?))
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if let Ok(None) = self.0.try_wait() {
            kill_process(Pid::from_child(&self.0), Signal::TERM).ok();
            self.0.wait().ok();
        }
    }
}
