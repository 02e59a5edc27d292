//! A build with `--no-default-features`.

use crate::support::World;

#[test]
fn it_browses_and_says_how_to_get_the_rest() {
    let world = World::new("<button>Go</button>");
    assert_eq!(world.snapshot(&["-i"]), "[@e1] [button] Go");
    world
        .call(&["serve", "serve.json"])
        .fails("INVALID_REQUEST")
        .has("/hint", "--features serve");
    let run = world.call(&["mcp"]);
    assert!(
        run.status == Some(2)
            && run.stdout.is_empty()
            && run.stderr.contains("without the mcp feature"),
        "{run:?}"
    );
}
