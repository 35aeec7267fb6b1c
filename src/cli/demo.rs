//! `demo`: a daemon on the simulator, with a throwaway store, and a client that puts it to work.

use std::net::Ipv4Addr;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::Args;
use tracing::level_filters::LevelFilter;

use super::args::Global;
use super::client::{Client, connect_local};
use super::config::Config;
use super::output::Output;
use super::recognise::{self, Question};
use super::serve::{Daemon, log_to_stderr, pipeline};
use super::{Exit, enroll, signals};
use crate::api::proto::{CreateTokenRequest, Enrollee, Outcome, Role, StatusRequest};
use crate::camera::{SourceSpec, Stage};

/// Who is enrolled, and the simulator's seed for each.
const PEOPLE: [(&str, u64); 3] = [ADA, GRACE, ("linus", 6)];
const ADA: (&str, u64) = ("ada", 5);
const GRACE: (&str, u64) = ("grace", 2);
const STRANGER: u64 = 9;

/// Who comes to the kiosk first: those least like the others. Any later seed follows.
const VISITORS: [u64; 3] = [STRANGER, 10, 18];

/// How long a visitor stays after enrolling, for the trial recognition.
const LINGER: Duration = Duration::from_secs(6);

/// For each step. It is generous because the machine may be busy; a step ends when it is sure.
const PATIENCE: Option<Duration> = Some(Duration::from_secs(90));

#[derive(Args)]
pub struct DemoArgs {
    /// Leave the daemon running afterwards, and print links to its pages and commands to try
    #[arg(long)]
    stay: bool,
}

pub async fn run(global: &Global, args: DemoArgs) -> anyhow::Result<Exit> {
    let out = global.output();
    let mut signal = signals::termination()?;
    let folder = tempfile::Builder::new().prefix("depthgate-").tempdir()?;
    let config = Config {
        camera: SourceSpec::Simulated.into(),
        listen: args.stay.then_some((Ipv4Addr::LOCALHOST, 0).into()),
        ..Config::default()
    };
    out.text("The people and the camera in this demo are simulated, and its store is temporary.")?;
    log_to_stderr(LevelFilter::ERROR);
    let pipeline = pipeline(global, &config)?;
    let daemon = Daemon::open(config, folder.path().to_owned(), pipeline).await?;
    let stage = daemon
        .camera()
        .stage()
        .context("the camera is not simulated")?;

    let url = daemon.url();

    let demonstration = async {
        let client = connect_local(folder.path()).await?;
        let visits = Visits { out, client, stage };
        tokio::select! {
            result = visits.run() => result?,
            () = &mut signal => bail!("the demo was interrupted"),
        }
        if let Some(url) = url {
            let console = visits.link(&url, "/", Role::Admin).await?;
            let kiosk = visits.link(&url, "/kiosk", Role::Kiosk).await?;
            suggest(out, folder.path(), &console, &kiosk)?;
            tokio::select! {
                result = visits.queue_at_kiosk() => result?,
                () = signal => {}
            }
        }
        Ok(())
    };
    daemon.serve_until(demonstration).await?;
    Ok(Exit::Success)
}

/// The demo's client. It picks who stands before the camera; the daemon sees only the frames.
struct Visits {
    out: Output,
    client: Client,
    stage: Stage,
}

impl Visits {
    async fn run(&self) -> anyhow::Result<()> {
        self.heading("1. Three people enrol at the camera.")?;
        for (person, seed) in PEOPLE {
            self.enrol(person, seed).await?;
        }
        let who = || Question::Identify {
            top: PEOPLE.len() as u32,
        };

        self.heading("2. grace comes back. Who is it?")?;
        self.expect(GRACE.1, who(), Some(GRACE.0)).await?;

        self.heading("3. ada comes back, and says that she is ada. Is she?")?;
        let claim = Question::Verify {
            person: ADA.0.to_owned(),
        };
        self.expect(ADA.1, claim, Some(ADA.0)).await?;

        self.heading("4. A stranger steps up. Who is it?")?;
        self.expect(STRANGER, who(), None).await?;

        self.heading("Every answer was right.")
    }

    /// A page's address, with a new token in the fragment, which a browser never sends.
    async fn link(&self, url: &str, page: &str, role: Role) -> anyhow::Result<String> {
        let request = CreateTokenRequest {
            name: format!("the demo's {page}"),
            role: role.into(),
            ..CreateTokenRequest::default()
        };
        let made = self.client.clone().create_token(request).await?;
        Ok(format!("{url}{page}#token={}", made.get_ref().secret))
    }

    /// Keeps someone who is not yet enrolled before the camera.
    async fn queue_at_kiosk(&self) -> anyhow::Result<()> {
        let count = async || {
            let status = self.client.clone().status(StatusRequest {}).await?;
            anyhow::Ok(status.get_ref().people)
        };
        for seed in VISITORS.into_iter().chain(100..) {
            self.stage.show(Some(seed));
            let mut people = count().await?;
            loop {
                tokio::time::sleep(Duration::from_millis(250)).await;
                let before = std::mem::replace(&mut people, count().await?);
                if people > before {
                    break;
                }
            }
            tokio::time::sleep(LINGER).await;
        }
        Ok(())
    }

    fn heading(&self, text: &str) -> anyhow::Result<()> {
        self.out.lines(["", text])
    }

    async fn enrol(&self, person: &str, seed: u64) -> anyhow::Result<()> {
        self.stage.show(Some(seed));
        let enrollee = Enrollee {
            person: person.to_owned(),
            consent: "a simulated person".to_owned(),
            ..Enrollee::default()
        };
        let response = enroll::live(self.client.clone(), enrollee, None, PATIENCE).await?;
        let exit = enroll::print(self.out, person, &response)?;
        ensure!(exit == Exit::Success, "{person} should have been enrolled");
        Ok(())
    }

    /// Asks about the person with this seed, who must be named as `person`, or else be unknown.
    async fn expect(
        &self,
        seed: u64,
        question: Question,
        person: Option<&str>,
    ) -> anyhow::Result<()> {
        self.stage.show(Some(seed));
        let answer = question
            .ask(self.client.clone(), String::new(), None, PATIENCE)
            .await?;
        recognise::print(self.out, None, &answer)?;
        let outcome = person.map_or(Outcome::Unknown, |_| Outcome::Match);
        ensure!(
            answer.outcome() == outcome && answer.person.as_deref() == person,
            "the answer should have been {}",
            person.unwrap_or("unknown")
        );
        Ok(())
    }
}

fn suggest(out: Output, data_dir: &Path, console: &str, kiosk: &str) -> anyhow::Result<()> {
    out.object(&serde_json::json!({ "data_dir": data_dir, "console": console, "kiosk": kiosk }))?;
    let program = quoted(&std::env::current_exe()?);
    out.lines([
        "",
        "The daemon is still running. A simulated visitor waits to be enrolled at the kiosk, and",
        "another takes their place a few seconds after each enrolment. The kiosk asks for an",
        "invitation code: make one in the console, with \"Enrol someone\".",
        "",
        &format!("  Kiosk:   {kiosk}"),
        &format!("  Console: {console}"),
        "",
        "In another terminal, try:",
        "",
    ])?;
    out.text(format_args!(
        "    export DEPTHGATE_DATA_DIR={}",
        quoted(data_dir)
    ))?;
    let commands = ["status", "people list", "identify", "verify ada --json"];
    out.lines(commands.map(|command| format!("    {program} {command}")))?;
    out.lines(["", "Ctrl-C stops it and deletes its store."])
}

/// A path as a shell reads it.
fn quoted(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"))
}
