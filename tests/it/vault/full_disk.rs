//! A disk that fills and is then freed, each in a process of its own.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::*;
use crate::support::daemon::Run;

/// Enrols until one is refused, and notes those that were not.
fn fill(store: &mut Store, expected: &mut Roll) {
    loop {
        let alias = format!("p{}", expected.len());
        match enrol(store, &alias) {
            Ok(_) => expected.insert(alias, false),
            Err(error) => return assert!(error.to_string().contains("is full"), "{error}"),
        };
    }
}

fn write_again_and_reopen(mut store: Store, dir: &Path, mut expected: Roll) {
    let alias = format!("p{}", expected.len());
    enrol(&mut store, &alias).unwrap();
    expected.insert(alias, false);
    assert_eq!(roll(&store).unwrap(), expected);
    drop(store);
    let store = Store::open(dir).unwrap();
    assert_eq!(roll(&store).unwrap(), expected);
    read_samples(&store).unwrap();
    println!("{} people acknowledged, none lost", expected.len());
}

fn run_child(shell: &mut Command, script: &str, dir: &Path) {
    let script = format!("{script} && exec \"$0\" \"$@\"");
    let shell = shell.args(["-c", &script]);
    let run = Run::of(as_child(shell.arg(std::env::current_exe().unwrap()), dir)).exits(0);
    println!("{}", run.stdout);
    assert!(run.stdout.contains("none lost"));
}

#[test]
fn a_full_file_system_refuses_enrolments_but_not_bars() {
    let Some(dir) = child_dir() else {
        let mount = format!("mount -t tmpfs -o size=8m tmpfs \"${CHILD_DIR}\"");
        let (dir, own_mounts) = (
            TempDir::new().unwrap(),
            ["--map-root-user", "--mount", "sh"],
        );
        let mut probe = Command::new("unshare");
        let probe = probe.args(own_mounts).args(["-c", &mount]);
        if !(probe.env(CHILD_DIR, dir.path()).output()).is_ok_and(|run| run.status.success()) {
            return println!("skipped: this user cannot mount a tmpfs");
        }
        return run_child(Command::new("unshare").args(own_mounts), &mount, dir.path());
    };
    let (ballast, dir) = (dir.join("ballast"), dir.join("data"));
    fs::write(&ballast, vec![1; 3 << 20]).unwrap();
    let (mut store, mut expected) = (Store::open(&dir).unwrap(), Roll::new());
    let [mut ada, bob] = ["ada", "bob"].map(|alias| enrol(&mut store, alias).unwrap());
    fill(&mut store, &mut expected);
    suspend(&mut store, &mut ada, true).unwrap();
    expected.insert("ada".to_owned(), true);

    // Something else takes the reserve too, to the last byte.
    fs::write(&ballast, vec![1; 8 << 20]).unwrap_err();
    store.erase(bob.id).unwrap();
    fill(&mut store, &mut expected);
    fs::remove_file(ballast).unwrap();
    write_again_and_reopen(store, &dir, expected);
}

/// A limit on file size cannot be seen coming, so these writes fail inside sled.
#[test]
fn a_write_that_fails_half_way_is_taken_back() {
    let Some(dir) = child_dir() else {
        let dir = TempDir::new().unwrap();
        return run_child(&mut Command::new("sh"), "trap '' XFSZ", dir.path());
    };
    let (mut store, mut expected) = (Store::open(&dir).unwrap(), Roll::new());
    let unlimited = getrlimit(Resource::Fsize);
    for step in 1..=12 {
        let current = Some(step * 130_001);
        setrlimit(
            Resource::Fsize,
            Rlimit {
                current,
                ..unlimited
            },
        )
        .unwrap();
        fill(&mut store, &mut expected);
        fill(&mut store, &mut expected);
    }
    setrlimit(Resource::Fsize, unlimited).unwrap();
    write_again_and_reopen(store, &dir, expected);
}
