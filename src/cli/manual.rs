//! `completions` and `man-pages`: the command line's definition, for shells and for `man`.

use std::fs;
use std::path::Path;

use anyhow::Context;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Exit;
use super::args::Cli;
use super::output::Output;
use super::packaged::{CONFIG, DATA_DIR, MASTER_KEY};

pub fn completions(shell: Shell) -> anyhow::Result<Exit> {
    // Through a buffer, as the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "depthgate", &mut script);
    Output { json: false }.lines(String::from_utf8(script)?.lines())?;
    Ok(Exit::Success)
}

pub fn man_pages(folder: &Path) -> anyhow::Result<Exit> {
    let command = Cli::command();
    let exit_status = command.get_after_help().cloned().unwrap_or_default();
    let command = command.after_long_help(format!(
        "{exit_status}\n\nThe packaged service reads {CONFIG}, and keeps its store in {DATA_DIR} \
         and its master key in {MASTER_KEY}.\n\nThe manual starts at \
         /usr/share/doc/depthgate/README.md."
    ));
    fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(command, folder))
        .with_context(|| folder.display().to_string())?;
    Ok(Exit::Success)
}
