//! Acting with the mouse.

use clap::{Args, Subcommand};

use super::{Handler, Kind, Outcome, family, finite};
use crate::error::Result;
use crate::page;
use crate::page::{Button, Direction, Modifiers, Page, Point, Target};

family!(Click, Dblclick, Hover, Drag, Scroll, Scrollintoview, Mouse);

/// Click, once the target is visible, enabled, at rest and not covered
#[derive(Debug, Args)]
pub struct Click {
    target: Target,
    /// The mouse button
    #[arg(long, default_value = "left")]
    button: Button,
    /// Keys to hold, as Control+Shift
    #[arg(long, value_name = "KEYS")]
    modifiers: Option<Modifiers>,
    /// Click where the target is, even if it is disabled or covered. Nothing checks what took the click
    #[arg(long)]
    force: bool,
}

impl Handler for Click {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let how = page::Click {
            button: self.button,
            modifiers: self.modifiers.unwrap_or_default(),
            force: self.force,
            double: false,
        };
        page.mouse().click(&self.target, how).map(Into::into)
    }
}

/// Double-click
#[derive(Debug, Args)]
pub struct Dblclick {
    target: Target,
}

impl Handler for Dblclick {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse()
            .click(
                &self.target,
                page::Click {
                    double: true,
                    ..Default::default()
                },
            )
            .map(Into::into)
    }
}

/// Move the pointer onto the target
#[derive(Debug, Args)]
pub struct Hover {
    target: Target,
}

impl Handler for Hover {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse().hover(&self.target).map(Into::into)
    }
}

/// Drag one element onto another
#[derive(Debug, Args)]
pub struct Drag {
    source: Target,
    destination: Target,
}

impl Handler for Drag {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse()
            .drag(&self.source, &self.destination)
            .map(Into::into)
    }
}

/// Scroll the pane that a wheel would, by PX or by most of a screen. Gives `x`, `y` and `at_end`
#[derive(Debug, Args)]
pub struct Scroll {
    direction: Direction,
    #[arg(value_name = "PX")]
    pixels: Option<u32>,
    /// Scroll this element, or the pane in or around it
    #[arg(long = "in", value_name = "TARGET")]
    within: Option<Target>,
}

impl Handler for Scroll {
    /// How far a pane can scroll depends on what the last step loaded into it.
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse()
            .scroll(self.direction, self.pixels, self.within.as_ref())
            .map(Outcome::value)
    }
}

/// Scroll until the target is on screen. Actions do this by themselves
#[derive(Debug, Args)]
pub struct Scrollintoview {
    target: Target,
}

impl Handler for Scrollintoview {
    fn kind(&self) -> Kind {
        Kind::Act
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse().scroll_into_view(&self.target).map(Into::into)
    }
}

/// Use the mouse by coordinates, in CSS pixels from the viewport's corner
#[derive(Debug, Args)]
pub struct Mouse {
    #[command(subcommand)]
    gesture: Gesture,
}

#[derive(Debug, Subcommand)]
enum Gesture {
    /// Move the pointer to a point, in CSS pixels from the viewport's corner
    Move(Place),
    /// Press a button and keep it down
    Down { button: Option<Button> },
    /// Let a button go
    Up { button: Option<Button> },
    /// Click at a point
    Click {
        #[command(flatten)]
        at: Place,
        button: Option<Button>,
    },
    /// Turn the wheel where the pointer is
    Wheel {
        #[arg(value_parser = finite)]
        dx: f64,
        #[arg(value_parser = finite)]
        dy: f64,
    },
}

#[derive(Debug, Args)]
struct Place {
    #[arg(value_parser = finite)]
    x: f64,
    #[arg(value_parser = finite)]
    y: f64,
}

impl Handler for Mouse {
    /// There is no target to wait for, so the page has to be as the caller last saw it.
    fn kind(&self) -> Kind {
        if matches!(self.gesture, Gesture::Click { .. } | Gesture::Down { .. }) {
            Kind::Read
        } else {
            Kind::Act
        }
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match self.gesture {
            Gesture::Move(Place { x, y }) => page.mouse().mouse_move(Point { x, y }),
            Gesture::Down { button } => page.mouse().mouse_button(button.unwrap_or_default(), true),
            Gesture::Up { button } => page.mouse().mouse_button(button.unwrap_or_default(), false),
            Gesture::Click {
                at: Place { x, y },
                button,
            } => page
                .mouse()
                .mouse_click(Point { x, y }, button.unwrap_or_default()),
            Gesture::Wheel { dx, dy } => page.mouse().mouse_wheel(Point { x: dx, y: dy }),
        }
        .map(Into::into)
    }
}
