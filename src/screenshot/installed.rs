//! The fonts of this machine, searched for a character that the embedded ones lack.
//!
//! Fonts can add up to gigabytes, so only a file's table of characters is read until it is needed.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use ab_glyph::FontVec;
use ttf_parser::{RawFace, Tag, cmap};

/// The depth to which directories are searched, which also ends a loop of symbolic links.
const MAX_DEPTH: usize = 5;
/// Enough bytes to hold the table directory of a file's first face.
const HEAD: u64 = 16 << 10;
/// A larger table of characters is damaged.
const MAX_TABLE: u32 = 8 << 20;
/// Words in a font's file name, each with a penalty. Fonts with the lowest sum are searched first.
const PREFERENCES: [(&str, i32); 9] = [
    ("mono", -2),
    ("sans", -1),
    ("serif", 2),
    ("bold", 4),
    ("italic", 4),
    ("oblique", 4),
    ("light", 4),
    ("unifont", 20),
    ("emoji", 40),
];

pub struct Installed {
    path: PathBuf,
    name: String,
    characters: OnceCell<Vec<u8>>,
    font: OnceCell<Option<FontVec>>,
}

impl Installed {
    /// Every font file, the most suitable first.
    pub fn all() -> Vec<Self> {
        let mut fonts = Vec::new();
        for folder in folders() {
            collect(&folder, MAX_DEPTH, &mut fonts);
        }
        fonts.sort_by_cached_key(|font| {
            let matching = PREFERENCES.iter().filter(|(w, _)| font.name.contains(w));
            let penalty: i32 = matching.map(|(_, penalty)| penalty).sum();
            (penalty, font.path.clone())
        });
        fonts
    }

    pub fn is_for_emoji(&self) -> bool {
        self.name.contains("emoji")
    }

    /// The font, if it can be read and has the character.
    pub fn having(&self, character: char) -> Option<&FontVec> {
        let read = || characters(&self.path).unwrap_or_default();
        let table = self.characters.get_or_init(read);
        let mut subtables = cmap::Table::parse(table)?.subtables.into_iter();
        subtables.find(|each| each.is_unicode() && each.glyph_index(character.into()).is_some())?;
        let load = || FontVec::try_from_vec(fs::read(&self.path).ok()?).ok();
        self.font.get_or_init(load).as_ref()
    }
}

fn folders() -> Vec<PathBuf> {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let home = PathBuf::from(variable("HOME").unwrap_or_default());
    let own = variable("XDG_DATA_HOME").map_or_else(|| home.join(".local/share"), PathBuf::from);
    let shared = variable("XDG_DATA_DIRS").unwrap_or_else(|| "/usr/local/share:/usr/share".into());
    let data = std::env::split_paths(&shared).chain([own]);
    let mut folders = Vec::from_iter(data.map(|data| data.join("fonts")));
    folders.push(home.join(".fonts"));
    if cfg!(target_os = "macos") {
        folders.extend(
            [&home, Path::new("/"), Path::new("/System")].map(|root| root.join("Library/Fonts")),
        );
    }
    folders.retain(|folder| folder.is_absolute());
    folders
}

fn collect(folder: &Path, depth: usize, fonts: &mut Vec<Installed>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let extensions = [".ttf", ".otf", ".ttc", ".otc"];
        let is_font = extensions.iter().any(|end| name.ends_with(end));
        // macOS's last resort has a placeholder for every character.
        if is_font && path.is_file() && !name.contains("lastresort") {
            fonts.push(Installed {
                path,
                name,
                characters: OnceCell::new(),
                font: OnceCell::new(),
            });
        } else if depth > 0 && path.is_dir() {
            collect(&path, depth - 1, fonts);
        }
    }
}

/// The `cmap` table of a file's first face.
fn characters(path: &Path) -> Option<Vec<u8>> {
    let file = File::open(path).ok()?;
    let read = |offset: u64, length: u64| {
        let mut bytes = vec![0; length as usize];
        file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    };
    let head = read(0, file.metadata().ok()?.len().min(HEAD))?;
    let mut tables = RawFace::parse(&head, 0).ok()?.table_records.into_iter();
    let table =
        tables.find(|table| table.tag == Tag::from_bytes(b"cmap") && table.length <= MAX_TABLE)?;
    read(table.offset.into(), table.length.into())
}
