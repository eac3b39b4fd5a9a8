//! The paths and names that must not be published, and what counts as an occurrence of one.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Names that machines and accounts have everywhere, or that transcripts are made of. They tell
/// nothing about anyone.
const COMMON_NAMES: &str = "\
    admin administrator agent alpine app apple arch archlinux bash bot box build builder centos \
    claude client code codespace codex computer container core daemon data debian default demo \
    desktop dev devbox developer docker ec2-user error example fedora gemini git guest home host \
    imac jenkins laptop linux local localhost mac macbook machine main master nixos nobody node \
    none null operator output owner pairmux pane project public python raspberrypi recorder root \
    run runner sandbox server service session shell staff status system task temp terminal test \
    tester text tmp tmux tool ubuntu unknown user vagrant vscode web window work worker workspace \
    workstation www www-data";
/// Directories that every machine has, and the sandbox's placeholders.
const COMMON_PATHS: &str = "/ /bin /dev /etc /home /mnt /opt /private/tmp /sandbox /sandbox/home \
    /sandbox/project /srv /tmp /usr /usr/bin /usr/local /var /var/tmp";
/// A shorter name would occur by chance in any text.
const MIN_NAME: usize = 3;
/// A secret of this length counts even in the middle of a word.
const DISTINCTIVE: usize = 8;

pub struct Secret {
    /// What it is, for a message.
    pub kind: &'static str,
    /// In lowercase.
    text: String,
}

impl Secret {
    pub fn name(kind: &'static str, name: &str) -> Option<Self> {
        let text = name.trim().to_lowercase();
        let is_common = COMMON_NAMES.split(' ').any(|common| common == text);
        let has_letters = text.contains(char::is_alphabetic);
        (text.len() >= MIN_NAME && has_letters && !is_common).then_some(Self { kind, text })
    }

    pub fn path(kind: &'static str, path: &Path) -> Option<Self> {
        let path = PathBuf::from_iter(path.components());
        let text = path.to_string_lossy().to_lowercase();
        let is_common = COMMON_PATHS.split(' ').any(|common| common == text);
        (path.is_absolute() && !is_common).then_some(Self { kind, text })
    }

    /// The caller's paths and names, the most specific first.
    pub fn of_caller(sandbox: &Path) -> Vec<Self> {
        let variable = |name| std::env::var(name).ok();
        let here = std::env::current_dir().unwrap_or_default();
        let checkout = here.ancestors().find(|dir| dir.join(".git").exists());
        let home = PathBuf::from(variable("HOME").unwrap_or_default());
        let paths = [
            ("your current directory", Some(here.clone())),
            ("your current directory", variable("PWD").map(Into::into)),
            ("your checkout's path", checkout.map(Into::into)),
            ("your home directory", home.canonicalize().ok()),
            ("your home directory", Some(home)),
        ];
        // A static binary cannot ask the name service itself.
        let users = [
            output_of("id", "-un"),
            variable("USER"),
            variable("LOGNAME"),
        ];
        let hosts = [output_of("uname", "-n"), variable("HOSTNAME")];
        let random = sandbox.file_name().unwrap_or_default().to_string_lossy();
        let mut secrets = vec![Self::name("the sandbox's real path", &random)];
        secrets.extend(paths.map(|(kind, path)| Self::path(kind, &path?)));
        secrets.extend(users.map(|user| Self::name("your user name", &user?)));
        for host in hosts.iter().flatten() {
            let short = host.split('.').next().unwrap_or(host);
            let names = [host, short].into_iter();
            let names = names.filter(|name| !name.starts_with("localhost"));
            secrets.extend(names.map(|name| Self::name("this machine's name", name)));
        }
        secrets.into_iter().flatten().collect()
    }

    /// Whether `--allow TEXT` allows this secret, which it does if the secret occurs in `text`.
    pub fn is_covered_by(&self, text: &str) -> bool {
        self.is_in(&text.to_lowercase(), &[])
    }

    /// Whether the secret occurs in lowercase `text`. `boundaries` are sorted offsets that count as
    /// the edge of a word.
    pub fn is_in(&self, text: &str, boundaries: &[usize]) -> bool {
        let is_boundary = |offset| boundaries.binary_search(&offset).is_ok();
        text.match_indices(&self.text).any(|(start, _)| {
            let end = start + self.text.len();
            (is_boundary(start) || self.may_follow(&text[..start]))
                && (is_boundary(end) || self.may_precede(&text[end..]))
        })
    }

    /// Whether the secret can be put together from the end of one piece, any number of whole
    /// pieces, and the start of another.
    pub fn is_spelled_by(&self, pieces: &[String]) -> bool {
        let mut reached = Vec::new();
        for (cut, _) in self.text.char_indices().skip(1) {
            let (head, tail) = self.text.split_at(cut);
            let leads_here = |piece: &String| {
                let opens = piece.strip_suffix(head).is_some_and(|t| self.may_follow(t));
                opens || reached.iter().any(|from| head[*from..] == *piece)
            };
            if pieces.iter().any(leads_here) {
                let mut rests = pieces.iter().filter_map(|piece| piece.strip_prefix(tail));
                if rests.any(|rest| self.may_precede(rest)) {
                    return true;
                }
                reached.push(cut);
            }
        }
        false
    }

    fn may_follow(&self, before: &str) -> bool {
        self.text.len() >= DISTINCTIVE || !before.ends_with(char::is_alphanumeric)
    }

    /// `/home/al` is not shown by `/home/alice`, whatever its length.
    fn may_precede(&self, after: &str) -> bool {
        let is_distinctive = self.text.len() >= DISTINCTIVE && !self.text.starts_with('/');
        is_distinctive || !after.starts_with(char::is_alphabetic)
    }
}

fn output_of(program: &str, flag: &str) -> Option<String> {
    let mut command = Command::new(program);
    let output = command.arg(flag).stdin(Stdio::null()).output();
    String::from_utf8(output.ok()?.stdout).ok()
}
