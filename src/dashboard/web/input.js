// Forwards the person's mouse and keyboard input to the session's page.

import { byId, inputById, notify } from "./parts.js";

const BUTTONS = ["left", "middle", "right"];

/**
 * The longest text that can be pasted, in characters. More could exceed the size limit of a
 * message.
 */
const MAX_PASTE_LENGTH = 150_000;

/**
 * Returns the modifier keys as the DevTools protocol's bit mask.
 * @param {MouseEvent | KeyboardEvent} event
 */
function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  return Number(altKey) | (Number(ctrlKey) << 1) | (Number(metaKey) << 2) | (Number(shiftKey) << 3);
}

/**
 * @param {(input: import("./control.js").Input) => void} send
 * @param {() => number} pageWidth Returns the width of the session's page in CSS pixels.
 */
export function forwardInput(send, pageWidth) {
  const picture = byId("picture");
  const keys = inputById("keys");
  let pressed = false;

  /** @param {MouseEvent} event */
  const pointerState = (event) => {
    const box = picture.getBoundingClientRect();
    const scale = pageWidth() / box.width;
    return {
      at: { x: (event.clientX - box.left) * scale, y: (event.clientY - box.top) * scale },
      modifiers: modifiersOf(event),
    };
  };
  /**
   * @param {MouseEvent} event
   * @param {boolean} down
   */
  const button = (event, down) => {
    pressed = down;
    if (BUTTONS[event.button])
      send({
        do: "button",
        ...pointerState(event),
        button: BUTTONS[event.button],
        down,
        count: Math.min(event.detail, 3),
      });
  };
  picture.addEventListener("mousedown", (event) => {
    event.preventDefault();
    keys.focus();
    button(event, true);
  });
  // These listen on the window, because a drag may leave the picture.
  addEventListener("mouseup", (event) => pressed && button(event, false));
  addEventListener(
    "mousemove",
    (event) =>
      (pressed || event.target === picture) && send({ do: "move", ...pointerState(event) }),
  );
  picture.addEventListener("contextmenu", (event) => event.preventDefault());
  picture.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const unit = [1, 40, 600][event.deltaMode];
      send({
        do: "wheel",
        ...pointerState(event),
        by: { x: event.deltaX * unit, y: event.deltaY * unit },
      });
    },
    { passive: false },
  );

  /** @param {KeyboardEvent} event */
  const key = (event) => {
    const isPaste =
      ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "v") ||
      (event.shiftKey && event.key === "Insert");
    // Escape belongs to the dashboard. Pastes and composed characters arrive as text, which
    // `forwardText` sends.
    if (
      isPaste ||
      event.isComposing ||
      ["Escape", "Dead", "Process", "Unidentified"].includes(event.key)
    )
      return;
    event.preventDefault();
    // AltGr, which is reported as Control and Alt, and a Mac's Option key enter characters. Leave
    // out their modifiers, so that the page sees no shortcut.
    const entersText =
      event.key.length === 1 &&
      (event.getModifierState("AltGraph") || (event.altKey && navigator.userAgent.includes("Mac")));
    send({
      do: "key",
      down: event.type === "keydown",
      key: event.key,
      code: event.code,
      number: event.keyCode,
      modifiers: entersText ? 0 : modifiersOf(event),
    });
  };
  keys.addEventListener("keydown", key);
  keys.addEventListener("keyup", key);

  const forwardText = () => {
    if (keys.value.length > MAX_PASTE_LENGTH) notify("That text is too long to paste here.");
    else if (keys.value) send({ do: "paste", text: keys.value });
    keys.value = "";
  };
  keys.addEventListener(
    "input",
    (event) => /** @type {InputEvent} */ (event).isComposing || forwardText(),
  );
  keys.addEventListener("compositionend", forwardText);
}
