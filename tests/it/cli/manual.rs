//! Man pages and shell completions.

use std::fs;
use std::process::Command;

use super::Files;
use crate::support::daemon::{Run, depthgate};

#[test]
fn bash_completes_commands_and_flags() {
    let script = Run::of(depthgate().args(["completions", "bash"])).exits(0);
    let files = Files::new();
    let script = files.write("completions", script.stdout);
    for (words, completed) in [
        ("depthgate ide", "identify\n"),
        ("depthgate people sus", "suspend\n"),
        ("depthgate serve --wat", "--watch\n"),
    ] {
        let complete = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _depthgate depthgate "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
        let mut bash = Command::new("bash");
        bash.args(["-c", complete]).arg(&script);
        assert_eq!(Run::of(bash.args(words.split(' '))).stdout, completed);
    }
}

#[test]
fn each_command_has_a_man_page_that_holds_nothing_of_the_environment() {
    let files = Files::new();
    let mut command = depthgate();
    command.arg("man-pages").arg(files.path("man1"));
    Run::of(command.env("DEPTHGATE_DATA_DIR", "/a/private/place")).exits(0);
    for (name, words) in [
        ("depthgate", "Exit status"),
        ("depthgate-serve", r"\-\-watch"),
        ("depthgate-people-erase", r"\-\-yes"),
    ] {
        let page = fs::read_to_string(files.path(&format!("man1/{name}.1"))).unwrap();
        assert!(
            page.contains(words) && !page.contains("private/place"),
            "{page}"
        );
    }
}
