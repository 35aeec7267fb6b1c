//! libfreenect, OpenCV's cascade and the models.

use super::{Setup, patiently};
use crate::camera::check_library;
use crate::cli::profile;
use crate::engine::checkup::Finding;
use crate::face::ViolaJones;
use crate::pipeline::{ModelError, Models, Pipeline, Profile};

const FETCH: &str = "Run `depthgate models fetch`, and restart the daemon if it runs.";

pub async fn library(setup: &Setup) -> Finding {
    let name = setup.config.camera.library.clone();
    let load = move || match check_library(&name) {
        Ok(()) => Finding::ok("libfreenect", format!("{} loads", name.display())),
        Err(error) => Finding::fault(
            "libfreenect",
            error,
            "Run `sudo apt install libfreenect0.5`, or mend camera.library in the config.",
        ),
    };
    patiently("libfreenect", load)
        .await
        .unwrap_or_else(|stuck| stuck)
}

pub fn cascade() -> Finding {
    match ViolaJones::new() {
        Ok(_) => Finding::ok("cascade", "OpenCV's face cascade loads"),
        Err(error) => Finding::from_error(
            "cascade",
            error,
            "Run `sudo apt install --reinstall opencv-data`.",
        ),
    }
}

/// Loads the models, and gives the pipeline that `serve` would have, if it would have one.
pub async fn models(setup: &Setup) -> (Finding, Option<Pipeline>) {
    let config = &setup.config;
    if let Some(profile @ (Profile::Paper | Profile::Classic)) = config.profile {
        return (
            needless(profile.name()),
            profile::assemble(config, None).ok(),
        );
    }
    let (folder, own) = (setup.models.clone(), config.embedding.clone());
    let load = move || match own {
        Some(own) => Models::with_own_embedding(&folder, &own).map(Some),
        None => Models::open(&folder),
    };
    let (folder, optional) = (
        setup.models.display(),
        config.profile.is_none() && config.embedding.is_none(),
    );
    let lacking = |what: String| match optional {
        true => (
            Finding::warning(
                "models",
                format!("{what}, so the weaker classic profile is used"),
                FETCH,
            ),
            profile::assemble(config, None).ok(),
        ),
        false => (
            Finding::fault(
                "models",
                format!("{what}, and the full profile is asked for"),
                FETCH,
            ),
            None,
        ),
    };
    match patiently("models", load).await {
        Ok(Ok(Some(models))) => (
            Finding::ok(
                "models",
                format!("those of the full profile load from {folder}"),
            ),
            profile::assemble(config, Some(&models)).ok(),
        ),
        Ok(Ok(None)) => lacking(format!("there are none in {folder}")),
        Ok(Err(ModelError::Incomplete(path))) => lacking(format!("{} is missing", path.display())),
        Ok(Err(error)) => (
            Finding::from_error(
                "models",
                error,
                "Let the daemon's user read that file, or mend `models` or [embedding] in the config.",
            ),
            None,
        ),
        Err(stuck) => (stuck, None),
    }
}

/// What a running daemon's profile says of its models.
pub fn models_in_use(running: &str, asked: Option<Profile>) -> Finding {
    if running == Profile::Full.name() {
        Finding::ok("models", "the daemon has loaded those of the full profile")
    } else if asked.is_some_and(|asked| asked.name() == running) {
        needless(running)
    } else {
        let remedy = "Run `depthgate models fetch` if they are not installed, and restart the daemon with no other profile set.";
        Finding::warning(
            "models",
            format!("the daemon runs the weaker {running} profile, without them"),
            remedy,
        )
    }
}

fn needless(profile: &str) -> Finding {
    Finding::skipped("models", format!("the {profile} profile needs none"))
}
