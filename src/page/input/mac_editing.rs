//! The edits that shortcuts stand for, for a browser on macOS.
//!
//! There the system turns a shortcut into an edit, not the browser, so a key event has to name the
//! edit. Command and Option do what they do on a Mac. Control does what it does elsewhere, so that
//! steps that were written on Linux have the same effect.

use super::keys::Modifiers;

const ALT: u32 = Modifiers::ALT;
const CONTROL: u32 = Modifiers::CONTROL;
const META: u32 = Modifiers::META;

/// Returns the browser's editing command for a key's `code`, while the modifiers `held` are down.
pub(super) fn command(code: &str, held: Modifiers) -> Option<&'static str> {
    let (plain, with_shift) = match (held.0 & !Modifiers::SHIFT, code) {
        (META | CONTROL, "KeyA") => ("selectAll", "selectAll"),
        (META | CONTROL, "KeyC") => ("copy", "copy"),
        (META | CONTROL, "KeyX") => ("cut", "cut"),
        (META | CONTROL, "KeyV") => ("paste", "pasteAndMatchStyle"),
        (META | CONTROL, "KeyZ") => ("undo", "redo"),
        (CONTROL, "KeyY") => ("redo", "redo"),
        (META, "ArrowLeft") => (
            "moveToLeftEndOfLine",
            "moveToLeftEndOfLineAndModifySelection",
        ),
        (META, "ArrowRight") => (
            "moveToRightEndOfLine",
            "moveToRightEndOfLineAndModifySelection",
        ),
        (META, "ArrowUp") | (CONTROL, "Home") => (
            "moveToBeginningOfDocument",
            "moveToBeginningOfDocumentAndModifySelection",
        ),
        (META, "ArrowDown") | (CONTROL, "End") => (
            "moveToEndOfDocument",
            "moveToEndOfDocumentAndModifySelection",
        ),
        (ALT | CONTROL, "ArrowLeft") => ("moveWordLeft", "moveWordLeftAndModifySelection"),
        (ALT | CONTROL, "ArrowRight") => ("moveWordRight", "moveWordRightAndModifySelection"),
        (ALT, "ArrowUp") => (
            "moveToBeginningOfParagraph",
            "moveParagraphBackwardAndModifySelection",
        ),
        (ALT, "ArrowDown") => (
            "moveToEndOfParagraph",
            "moveParagraphForwardAndModifySelection",
        ),
        (CONTROL, "ArrowUp") => (
            "moveParagraphBackward",
            "moveParagraphBackwardAndModifySelection",
        ),
        (CONTROL, "ArrowDown") => (
            "moveParagraphForward",
            "moveParagraphForwardAndModifySelection",
        ),
        (META, "Backspace") => ("deleteToBeginningOfLine", "deleteToBeginningOfLine"),
        (ALT | CONTROL, "Backspace") => ("deleteWordBackward", "deleteWordBackward"),
        (ALT | CONTROL, "Delete") => ("deleteWordForward", "deleteWordForward"),
        _ => return None,
    };
    Some(if held.0 & Modifiers::SHIFT == 0 {
        plain
    } else {
        with_shift
    })
}
