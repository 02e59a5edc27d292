//! Commands that use the mouse.

use clap::{Args, Subcommand};
use serde_json::{Map, Value, json};

use super::arguments::finite;
use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, value_name};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::page;
use crate::page::{Button, Direction, Modifiers, Page, Point, Target};

family!(
    Click,
    Dblclick,
    Hover,
    Tap,
    Drag,
    Scroll,
    Scrollintoview,
    Mouse
);

/// Returns a call of a Playwright method, with its options if there are any.
fn method_call(name: &str, options: Map<String, Value>) -> String {
    if options.is_empty() {
        format!("{name}()")
    } else {
        format!("{name}({})", Value::from(options))
    }
}

/// Returns Playwright's options for the offsets that were given.
fn offset_options<const N: usize>(offsets: [(&str, Option<Point>); N]) -> Map<String, Value> {
    // A whole number is written without a fraction.
    let number = |pixels: f64| pixels.to_string().parse().unwrap_or(Value::Null);
    let mut options = Map::new();
    for (name, offset) in offsets {
        if let Some(Point { x, y }) = offset {
            options.insert(name.into(), json!({"x": number(x), "y": number(y)}));
        }
    }
    options
}

/// Click, once the target is visible, enabled, not moving and not covered
#[derive(Debug, Args)]
pub struct Click {
    target: Target,
    /// The mouse button
    #[arg(long, default_value = "left")]
    button: Button,
    /// Keys to hold, such as Control+Shift
    #[arg(long, value_name = "KEYS")]
    modifiers: Option<Modifiers>,
    /// Click where the target is, even if it is disabled or covered. What gets the click is not
    /// checked
    #[arg(long)]
    force: bool,
    /// Pixels from the target's top left corner
    #[arg(long, value_name = "X,Y")]
    position: Option<Point>,
}

impl Command for Click {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let options = page::Click {
            button: self.button,
            modifiers: self.modifiers.unwrap_or_default(),
            force: self.force,
            double: false,
            position: self.position,
        };
        page.mouse().click(&self.target, options).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let mut options = offset_options([("position", self.position)]);
        if self.button != Button::Left {
            options.insert("button".into(), json!(self.button));
        }
        if self.force {
            options.insert("force".into(), true.into());
        }
        if let Some(modifiers) = self.modifiers {
            options.insert("modifiers".into(), modifiers.names().into());
        }
        cx.call(&self.target, &method_call("click", options))
    }
}

/// Double-click
#[derive(Debug, Args)]
pub struct Dblclick {
    target: Target,
    /// Pixels from the target's top left corner
    #[arg(long, value_name = "X,Y")]
    position: Option<Point>,
}

impl Command for Dblclick {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let options = page::Click {
            double: true,
            position: self.position,
            ..Default::default()
        };
        page.mouse().click(&self.target, options).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let options = offset_options([("position", self.position)]);
        cx.call(&self.target, &method_call("dblclick", options))
    }
}

/// Move the pointer onto the target
#[derive(Debug, Args)]
pub struct Hover {
    target: Target,
    /// Pixels from the target's top left corner
    #[arg(long, value_name = "X,Y")]
    position: Option<Point>,
}

impl Command for Hover {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse()
            .hover(&self.target, self.position)
            .map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let options = offset_options([("position", self.position)]);
        cx.call(&self.target, &method_call("hover", options))
    }
}

/// Touch the target with a finger, as on a phone
#[derive(Debug, Args)]
pub struct Tap {
    target: Target,
}

impl Command for Tap {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse().tap(&self.target).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.call(&self.target, "tap()")
    }
}

/// Drag one element onto another. Fails if the page ignores the drag
#[derive(Debug, Args)]
pub struct Drag {
    source: Target,
    destination: Target,
    /// Where to press, in pixels from the source's top left corner
    #[arg(long, value_name = "X,Y")]
    from: Option<Point>,
    /// Where to drop, in pixels from the destination's top left corner. The point may be outside
    /// the destination
    #[arg(long, value_name = "X,Y")]
    to: Option<Point>,
}

impl Command for Drag {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        let drag = page::Drag {
            source: &self.source,
            destination: &self.destination,
            from: self.from,
            to: self.to,
        };
        page.mouse().drag(drag).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        let destination = cx.element(&self.destination)?;
        let mut options =
            offset_options([("sourcePosition", self.from), ("targetPosition", self.to)]);
        if options.is_empty() {
            return cx.call(&self.source, &format!("dragTo({destination})"));
        }
        // Playwright refuses a point outside the destination, which is how a handle is moved.
        if self.to.is_some() && self.source.to_string() == self.destination.to_string() {
            options.insert("force".into(), true.into());
        }
        let options = Value::from(options);
        cx.call(&self.source, &format!("dragTo({destination}, {options})"))
    }
}

/// Scroll as the mouse wheel would, by PX or else by most of a screen. Gives `x`, `y` and `at_end`
#[derive(Debug, Args)]
pub struct Scroll {
    direction: Direction,
    #[arg(value_name = "PX")]
    pixels: Option<u32>,
    /// Scroll this element, or the pane in or around it
    #[arg(long = "in", value_name = "TARGET")]
    within: Option<Target>,
}

impl Command for Scroll {
    fn traits(&self) -> Traits<'_> {
        // How far a pane can scroll depends on what the last step loaded into it.
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse()
            .scroll(self.direction, self.pixels, self.within.as_ref())
            .map(Outcome::data)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        // This is most of a screen at the default viewport.
        const DEFAULT_PIXELS: u32 = 630;
        const TO_THE_END: i64 = 10_000_000;
        let pixels = i64::from(self.pixels.unwrap_or(DEFAULT_PIXELS));
        let (x, y) = match self.direction {
            Direction::Up => (0, -pixels),
            Direction::Down => (0, pixels),
            Direction::Left => (-pixels, 0),
            Direction::Right => (pixels, 0),
            Direction::Top => (0, -TO_THE_END),
            Direction::Bottom => (0, TO_THE_END),
        };
        match &self.within {
            Some(pane) => cx.call(
                pane,
                &format!("evaluate((pane) => pane.scrollBy({x}, {y}))"),
            ),
            None => Ok(format!("await page.mouse.wheel({x}, {y});")),
        }
    }
}

/// Scroll until the target is on screen. Actions do this by themselves
#[derive(Debug, Args)]
pub struct Scrollintoview {
    target: Target,
}

impl Command for Scrollintoview {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::Target,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.mouse().scroll_into_view(&self.target).map(Into::into)
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.call(&self.target, "scrollIntoViewIfNeeded()")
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
    /// Move the pointer to a point, in CSS pixels from the viewport's corner. While a button is
    /// down, it moves there gradually
    Move(Position),
    /// Press a button and keep it down
    Down { button: Option<Button> },
    /// Release a button
    Up { button: Option<Button> },
    /// Click at a point
    Click {
        #[command(flatten)]
        at: Position,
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
struct Position {
    #[arg(value_parser = finite)]
    x: f64,
    #[arg(value_parser = finite)]
    y: f64,
}

impl Command for Mouse {
    fn traits(&self) -> Traits<'_> {
        let wait = match self.gesture {
            // A press has no target to wait for, so the page has to be as the caller last saw it.
            Gesture::Click { .. } | Gesture::Down { .. } => WaitFor::SettledPage,
            Gesture::Move(_) | Gesture::Up { .. } | Gesture::Wheel { .. } => WaitFor::Target,
        };
        Traits {
            wait,
            effect: Effect::Page,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match self.gesture {
            Gesture::Move(Position { x, y }) => page.mouse().mouse_move(Point { x, y }),
            Gesture::Down { button } => page.mouse().mouse_button(button.unwrap_or_default(), true),
            Gesture::Up { button } => page.mouse().mouse_button(button.unwrap_or_default(), false),
            Gesture::Click {
                at: Position { x, y },
                button,
            } => page
                .mouse()
                .mouse_click(Point { x, y }, button.unwrap_or_default()),
            Gesture::Wheel { dx, dy } => page.mouse().mouse_wheel(Point { x: dx, y: dy }),
        }
        .map(Into::into)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        let options = |button: Option<Button>| match button {
            Some(button) => format!("{{ button: {} }}", value_name(&button)),
            None => String::new(),
        };
        let call = match self.gesture {
            Gesture::Move(Position { x, y }) => format!("move({x}, {y})"),
            Gesture::Down { button } => format!("down({})", options(button)),
            Gesture::Up { button } => format!("up({})", options(button)),
            Gesture::Click {
                at: Position { x, y },
                button: None,
            } => format!("click({x}, {y})"),
            Gesture::Click {
                at: Position { x, y },
                button,
            } => format!("click({x}, {y}, {})", options(button)),
            Gesture::Wheel { dx, dy } => format!("wheel({dx}, {dy})"),
        };
        Ok(format!("await page.mouse.{call};"))
    }
}
