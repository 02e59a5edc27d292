//! Checks that imports in `src/` point one way, as `docs/architecture.md` describes.
//!
//! An import is any path that names another module, in a `use` or in an expression. Declaring a
//! module with `mod name;` is not one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

/// The top-level modules, highest layer first. A module may import from its own layer and from
/// those below it.
const LAYERS: [&str; 10] = [
    "cli",
    "session mcp agent workflow serve dashboard setup",
    "toolbox",
    "engine",
    "config codegen",
    "commands",
    "page",
    "browser profile model formats security files log",
    "cdp",
    "platform http deadline error",
];

/// The folders inside which there is no cycle between files either.
const ACYCLIC_FOLDERS: [&str; 3] = ["page", "engine", "cli"];

/// A module's path from the root of the crate, as `["engine", "call"]`.
type Module = Vec<String>;

/// The names that each name imports from.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// A file that names something in another file.
struct Import {
    from: Module,
    to: Module,
    is_in_tests: bool,
}

/// Adds the source of each file under `folder`, by its module.
fn read_sources(folder: &Path, parent: &[String], sources: &mut BTreeMap<Module, String>) {
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let mut module = parent.to_vec();
        if name != "mod" {
            module.push(name.into());
        }
        if path.is_dir() {
            read_sources(&path, &module, sources);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            sources.insert(module, fs::read_to_string(&path).unwrap());
        }
    }
}

/// Adds each path in `tokens`, with the module that it is written in. `prefix` is the start that
/// all the paths share, if the tokens are the braces of `use prefix::{..}`.
fn collect_paths(
    tokens: TokenStream,
    module: &[String],
    prefix: &[String],
    paths: &mut Vec<(Module, Vec<String>)>,
) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let words: Vec<_> = tokens.iter().map(word_of).collect();
    let mut path = prefix.to_vec();
    for (index, token) in tokens.iter().enumerate() {
        let before: Vec<_> = words[index.saturating_sub(2)..index]
            .iter()
            .map(String::as_str)
            .collect();
        let continues_path = before == [":", ":"];
        match token {
            TokenTree::Group(group) => match before[..] {
                [":", ":"] => collect_paths(group.stream(), module, &path, paths),
                ["mod", name] => {
                    let inner = [module, &[name.into()]].concat();
                    collect_paths(group.stream(), &inner, &[], paths);
                }
                // The path in `pub(in crate::page)` imports nothing.
                [.., "pub"] => {}
                _ => collect_paths(group.stream(), module, &[], paths),
            },
            _ if words[index] == "as" || before.last() == Some(&"as") && !prefix.is_empty() => {}
            _ if matches!(token, TokenTree::Ident(_)) || words[index] == "*" => {
                if !continues_path {
                    path = prefix.to_vec();
                }
                path.push(words[index].clone());
                let after = &words[index + 1..];
                let goes_on =
                    matches!(after, [a, b, next, ..] if a == ":" && b == ":" && next != "<");
                if path.len() > 1 && !goes_on {
                    paths.push((module.to_vec(), path.clone()));
                }
            }
            _ => {}
        }
    }
}

/// Returns the text of a name or a punctuation mark, and an empty string for any other token.
fn word_of(token: &TokenTree) -> String {
    match token {
        TokenTree::Ident(_) | TokenTree::Punct(_) => token.to_string(),
        TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
    }
}

/// Returns the module of the file that a path leads to, if it is in this crate. A path that starts
/// with the name of another crate, or of something already imported, leads to the current file.
fn resolve(module: &[String], path: &[String], files: &BTreeMap<Module, String>) -> Option<Module> {
    let mut target = module.to_vec();
    for segment in path {
        match segment.as_str() {
            "crate" => target.clear(),
            "super" => drop(target.pop()),
            "self" => {}
            _ => target.push(segment.clone()),
        }
    }
    while !files.contains_key(&target) {
        target.pop()?;
    }
    Some(target)
}

fn imports_of(sources: &BTreeMap<Module, String>) -> Vec<Import> {
    let mut imports = Vec::new();
    for (file, source) in sources {
        let mut paths = Vec::new();
        collect_paths(source.parse().unwrap(), file, &[], &mut paths);
        for (module, path) in paths {
            if let Some(to) = resolve(&module, &path, sources)
                && to != *file
            {
                imports.push(Import {
                    from: file.clone(),
                    to,
                    is_in_tests: module.iter().any(|name| name == "tests"),
                });
            }
        }
    }
    imports
}

/// Returns every file in `src/` but the two crate roots.
fn sources() -> BTreeMap<Module, String> {
    let mut sources = BTreeMap::new();
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    read_sources(&folder, &[], &mut sources);
    sources.retain(|module, _| *module != ["lib"] && *module != ["main"]);
    sources
}

/// Returns the shortest cycle through `start`, as `a -> b -> a`, if there is one.
fn cycle_through(start: &str, graph: &Graph) -> Option<String> {
    let mut seen = BTreeSet::new();
    let mut routes = vec![vec![start]];
    while !routes.is_empty() {
        let route = routes.remove(0);
        for next in graph.get(route[route.len() - 1]).into_iter().flatten() {
            let longer = [&route[..], &[next.as_str()]].concat();
            if next == start {
                return Some(longer.join(" -> "));
            }
            if seen.insert(next) {
                routes.push(longer);
            }
        }
    }
    None
}

/// Returns a cycle for each name that is in one.
fn cycles(edges: impl IntoIterator<Item = (String, String)>) -> Vec<String> {
    let mut graph = Graph::new();
    for (from, to) in edges {
        if from != to {
            graph.entry(from).or_default().insert(to);
        }
    }
    let names = graph.keys();
    names
        .filter_map(|name| cycle_through(name, &graph))
        .collect()
}

/// Returns the cycles between the files of one top-level folder. Unit tests do not count.
fn cycles_inside(folder: &str, imports: &[Import]) -> Vec<String> {
    let mut edges = Vec::new();
    for import in imports {
        if import.from[0] == folder && import.to[0] == folder && !import.is_in_tests {
            edges.push((import.from.join("::"), import.to.join("::")));
        }
    }
    cycles(edges)
}

fn layer_of(module: &[String]) -> usize {
    let name = &module[0];
    LAYERS
        .iter()
        .position(|layer| layer.split(' ').any(|listed| listed == name))
        .unwrap_or_else(|| panic!("LAYERS does not list {name}"))
}

#[test]
fn imports_point_down() {
    let mut upward = BTreeSet::new();
    for Import { from, to, .. } in imports_of(&sources()) {
        if layer_of(&to) < layer_of(&from) {
            upward.insert(format!("{} imports {}", from.join("::"), to.join("::")));
        }
    }
    assert!(upward.is_empty(), "imports of a higher layer: {upward:#?}");
}

#[test]
fn the_modules_of_one_layer_form_no_cycle() {
    let mut edges = Vec::new();
    for Import { from, to, .. } in imports_of(&sources()) {
        if layer_of(&to) == layer_of(&from) {
            edges.push((from[0].clone(), to[0].clone()));
        }
    }
    let cycles = cycles(edges);
    assert!(cycles.is_empty(), "import cycles: {cycles:#?}");
}

#[test]
fn the_files_of_the_large_folders_form_no_cycle() {
    let imports = imports_of(&sources());
    let cycles: Vec<_> = ACYCLIC_FOLDERS
        .iter()
        .flat_map(|folder| cycles_inside(folder, &imports))
        .collect();
    assert!(cycles.is_empty(), "import cycles: {cycles:#?}");
}

#[test]
fn the_architecture_page_lists_every_top_level_module() {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/architecture.md");
    let page = fs::read_to_string(file).unwrap();
    for module in sources().keys() {
        let name = &module[0];
        assert!(
            page.contains(&format!("`{name}/`")) || page.contains(&format!("`{name}.rs`")),
            "docs/architecture.md does not list {name}"
        );
    }
}

#[test]
fn a_cycle_is_found_however_it_is_spelt() {
    let has_cycle = |source_of_b: &str| {
        let files = [
            ("top", "mod a; mod b; pub use a::A;"),
            ("top a", "use super::b::B;"),
            ("top b", source_of_b),
        ];
        let sources = files
            .map(|(module, source)| (module.split(' ').map(Into::into).collect(), source.into()));
        !cycles_inside("top", &imports_of(&sources.into())).is_empty()
    };
    for source in [
        "use super::a::A;",
        "use super::A;",
        "use super::*;",
        "use super::{a::{self as first}};",
        "use crate::{other::C, top::a::A};",
        "fn f() { crate::top::a::g::<u8>() }",
        "mod inner { use super::super::a; }",
    ] {
        assert!(has_cycle(source), "{source}");
    }
    for source in [
        "// use super::a::A;",
        "const TEXT: &str = \"super::a::A\";",
        "pub(in crate::top) struct B;",
        "use super::{b as same};",
        "mod tests { use crate::top::a::A; }",
    ] {
        assert!(!has_cycle(source), "{source}");
    }
}
