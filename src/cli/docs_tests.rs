//! Keeps the manual true: its links lead somewhere, and its commands are ones that the parser takes.

use std::fs;
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser};
use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};

use super::args::Cli;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[derive(Default)]
struct Page {
    links: Vec<String>,
    anchors: Vec<String>,
    scripts: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let markdown = fs::read_to_string(path).unwrap();
        let (mut page, mut text, mut shell) = (Self::default(), String::new(), false);
        for event in pulldown_cmark::Parser::new(&markdown) {
            match event {
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Html(html) | Event::InlineHtml(html) => {
                    let rest = html.split("src=\"").skip(1);
                    let sources = rest.filter_map(|rest| rest.split('"').next());
                    page.links.extend(sources.map(str::to_owned));
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    shell = kind == CodeBlockKind::Fenced("sh".into());
                    text.clear();
                }
                Event::Text(part) | Event::Code(part) => text.push_str(&part),
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) if shell => page.scripts.push(text.clone()),
                _ => {}
            }
        }
        page
    }
}

/// A heading's fragment, as GitHub makes it.
fn anchor(heading: &str) -> String {
    let lower = heading.to_lowercase().replace(' ', "-");
    lower.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
}

fn pages() -> Vec<PathBuf> {
    let mut pages = vec![Path::new(ROOT).join("README.md")];
    let mut folders = vec![Path::new(ROOT).join("docs")];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|end| end == "md") {
                pages.push(path);
            }
        }
    }
    pages
}

/// The arguments of each run of `depthgate` in a shell script. A variable's value is taken to be 1.
fn invocations(script: &str) -> Vec<Vec<String>> {
    let mut found = Vec::new();
    for line in script.replace("\\\n", " ").lines() {
        // A subshell's brackets would stick to the words inside them.
        let line = line.trim_start_matches('(').trim_end_matches(')');
        let words = shlex::split(&line.replace("; ", " ; "))
            .unwrap_or_else(|| panic!("a quotation is not closed in: {line}"));
        for mut command in words.split(|word| [";", "|", "&", "&&", "||"].contains(&word.as_str()))
        {
            while let [first, rest @ ..] = command {
                command = match first.as_str() {
                    "-u" => &rest[1..],
                    word if word == "do" || word == "sudo" || word.contains('=') => rest,
                    _ => break,
                };
            }
            if command.first().is_some_and(|name| name == "depthgate") {
                let arguments = command.iter().take_while(|word| !word.contains(['<', '>']));
                let value =
                    |word: &String| if word.starts_with('$') { "1" } else { word }.to_owned();
                found.push(arguments.map(value).collect());
            }
        }
    }
    found
}

#[test]
fn commands_are_found_wherever_a_script_runs_them() {
    let script = "(umask 077; depthgate a 'b c' > d)\n\
        sudo -u depthgate A=1 depthgate e \\\n  --f # g\n\
        for n in 1 2; do depthgate h $n; done\n\
        createdb --owner depthgate depthgate";
    let found: Vec<_> = invocations(script).iter().map(|w| w.join("/")).collect();
    assert_eq!(
        found,
        ["depthgate/a/b c", "depthgate/e/--f", "depthgate/h/1"]
    );
}

#[test]
fn every_relative_link_resolves() {
    let (mut links, mut broken) = (0, Vec::new());
    for path in pages() {
        for link in Page::read(&path).links {
            if link.contains("://") {
                continue;
            }
            links += 1;
            let (file, fragment) = link.split_once('#').unwrap_or((&link, ""));
            let target = match file {
                "" => path.clone(),
                file => path.with_file_name(file),
            };
            let has_fragment = || Page::read(&target).anchors.iter().any(|a| a == fragment);
            if !(target.exists() && (fragment.is_empty() || has_fragment())) {
                broken.push(format!("{}: {link}", path.display()));
            }
        }
    }
    assert!(links > 100, "only {links} links were found");
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn every_example_parses() {
    let (mut examples, mut refused) = (0, Vec::new());
    for path in pages() {
        let scripts = Page::read(&path).scripts;
        for words in scripts.iter().flat_map(|script| invocations(script)) {
            examples += 1;
            // `--help` and `--version` end as errors too, but for standard output.
            if let Some(error) = Cli::try_parse_from(&words).err().filter(|e| e.use_stderr()) {
                refused.push(format!("{}: {}\n{error}", path.display(), words.join(" ")));
            }
        }
    }
    assert!(examples > 50, "only {examples} examples were found");
    assert!(refused.is_empty(), "{}", refused.join("\n"));
}

#[test]
fn every_command_is_in_the_table() {
    let page = include_str!("../../docs/cli.md");
    for command in Cli::command().get_subcommands() {
        let row = |end| page.contains(&format!("| `{}{end}", command.get_name()));
        assert!(command.is_hide_set() || row(' ') || row('`'), "{command}");
    }
}

#[test]
fn the_readme_names_the_packages_that_make_installs() {
    let mut lines = include_str!("../../Makefile").lines();
    let packages = lines.find_map(|line| line.strip_prefix("PACKAGES := "));
    let command = format!("sudo apt install {}\n", packages.unwrap());
    assert!(include_str!("../../README.md").contains(&command));
}
