//! The sites that the manual's examples open.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::project;
use crate::support::{Reply, World};

/// A running `examples/invoices.py`, which stops when this is dropped.
pub struct InvoiceSite {
    /// The host and port that it listens on.
    pub address: String,
    process: Child,
}

impl InvoiceSite {
    /// The address that the manual gives. A test uses a free port in its place.
    pub const ADDRESS_IN_MANUAL: &str = "127.0.0.1:8420";

    pub fn start() -> Self {
        let mut process = Command::new("python3")
            .arg(project("examples/invoices.py"))
            .arg("0")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.take().unwrap())
            .read_line(&mut line)
            .unwrap();
        let address = line.trim().replace("Serving http://", "");
        Self { address, process }
    }
}

impl Drop for InvoiceSite {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Adds a guide, a shop and a feed with a login to the world's site, which stands for every host under `.example`.
pub fn serve_example_hosts(world: &World) {
    let guide = |title: &str| {
        format!(
            "<title>{title}</title><nav><a href=start>Start</a> <a href=settings>Settings</a></nav><main>About {title}.</main>"
        )
    };
    world.site.page("/guide/", &guide("Guide"));
    world.site.page("/guide/start", &guide("Getting started"));
    world.site.page("/guide/settings", &guide("Settings"));
    let mug = |name: &str, price: &str| {
        format!("<p class=mug><b class=name>{name}</b> <i class=price>{price}</i>")
    };
    world.site.page(
        "/mugs",
        &(mug("Blue mug", "7.50") + &mug("Red mug", "8.00") + "<a href=/mugs/2>Next</a>"),
    );
    world.site.page("/mugs/2", &mug("Tall mug", "9.00"));
    world.site.page("/login", "<form method=post action=/enter><input name=n aria-label=Name><input name=p type=password aria-label=Password><button>Log in</button></form>");
    world.site.answer("/enter", |request| {
        match request.contains("n=ann&p=correct-horse") {
            true => Reply::html("Welcome").header("Set-Cookie", "user=ann"),
            false => Reply::html("Wrong"),
        }
    });
    world.site.answer("/feed", |request| match request.contains("user=ann") {
        true => Reply::html("<body><script>let n=0;const add=()=>{for(let i=0;i<20&&n<60;i++)document.body.insertAdjacentHTML('beforeend',`<article style=height:90px>Post ${++n}</article>`)};add();onscroll=()=>scrollY+innerHeight>document.body.offsetHeight-50&&add()</script>"),
        false => Reply::redirect("/login"),
    });
}
