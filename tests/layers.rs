//! Holds the source to the layers that `docs/architecture.md` lists.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

fn sources(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => Vec::from_iter(
            path.extension()
                .is_some_and(|extension| extension == "rs")
                .then(|| path.into()),
        ),
    }
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let cells = page
        .lines()
        .filter_map(|line| line.strip_prefix("| ")?.split('|').next());
    let names = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2));
    let layers: Vec<_> = names
        .map(|name| name.trim_end_matches('/').trim_end_matches(".rs"))
        .collect();
    let import = Regex::new(r"crate::(\w+|\{[^;]*\})").unwrap();
    for entry in fs::read_dir(root.join("src"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let layer = entry.file_stem().unwrap().to_str().unwrap();
        let Some(index) = layers.iter().position(|listed| *listed == layer) else {
            assert!(
                ["lib", "main"].contains(&layer),
                "docs/architecture.md does not list {layer}"
            );
            continue;
        };
        for file in sources(&entry) {
            let source = fs::read_to_string(&file).unwrap();
            let mut named = import
                .find_iter(&source)
                .flat_map(|found| found.as_str().split(|next: char| !next.is_alphanumeric()));
            assert_eq!(
                named.find(|name| layers[..index].contains(name)),
                None,
                "{}",
                file.display()
            );
        }
    }
}
