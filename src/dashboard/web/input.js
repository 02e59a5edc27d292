// Forwards the person's mouse and keyboard input to the session's page.

import { byId, inputById, notify } from "./parts.js";

const BUTTONS = ["left", "middle", "right"];

/**
 * The longest text that can be pasted, in characters. More could exceed the size limit of a
 * message.
 */
const MAX_PASTE_LENGTH = 150_000;

/** Two presses that are closer than this, in milliseconds and pixels, are a double click. */
const DOUBLE_CLICK_TIME = 500;
const DOUBLE_CLICK_DISTANCE = 4;

/**
 * Swallows the second click of a double click if the first has removed its target, such as a card
 * or a menu. It would land on whatever has taken that place, which the person has not yet seen.
 */
export function ignoreStrayClicks() {
  /** @type {MouseEvent | null} */
  let last = null;
  let isStray = false;
  /** @param {MouseEvent} event */
  const filter = (event) => {
    if (event.type === "mousedown") {
      const isRepeat =
        last &&
        event.timeStamp - last.timeStamp < DOUBLE_CLICK_TIME &&
        Math.hypot(event.x - last.x, event.y - last.y) <= DOUBLE_CLICK_DISTANCE;
      const hasGone = last?.target instanceof Element && !last.target.checkVisibility();
      isStray = hasGone && (event.detail > 1 || isRepeat === true);
      if (!isStray) last = event;
    }
    // A click that a key made has no count.
    if (!isStray || event.detail === 0) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of /** @type {const} */ (["mousedown", "mouseup", "click"])) {
    addEventListener(type, filter, true);
  }
}

/**
 * Returns the modifier keys as the DevTools protocol's bit mask.
 * @param {MouseEvent | KeyboardEvent} event
 */
function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  return Number(altKey) | (Number(ctrlKey) << 1) | (Number(metaKey) << 2) | (Number(shiftKey) << 3);
}

/**
 * @param {(input: import("./control.js").Input) => void} send
 * @param {() => import("./parts.js").Picture | null} shown Returns the picture on the screen.
 */
export function forwardInput(send, shown) {
  const picture = byId("picture");
  const keys = inputById("keys");
  let pressed = false;
  /**
   * What the picture showed at the last single click. A double click is aimed at that too.
   * @type {import("./parts.js").Seen | undefined}
   */
  let seenAtClick;
  /** The codes of the keys that went down in the page. No other key is released there. */
  const keysDown = new Set();

  /** @param {MouseEvent} event */
  const pointerState = (event) => {
    const box = picture.getBoundingClientRect();
    const scale = (shown()?.width ?? 0) / box.width;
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
    if (down && event.detail <= 1) seenAtClick = shown()?.seen;
    if (BUTTONS[event.button])
      send({
        do: "button",
        ...pointerState(event),
        button: BUTTONS[event.button],
        down,
        seen: seenAtClick,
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
    // Escape and F6 belong to the dashboard. Pastes and composed characters arrive as text.
    if (
      isPaste ||
      event.isComposing ||
      ["Escape", "F6", "Dead", "Process", "Unidentified"].includes(event.key)
    )
      return;
    event.preventDefault();
    if (event.type === "keydown") keysDown.add(event.code);
    else if (!keysDown.delete(event.code)) return;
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

  /**
   * @param {string} text
   * @param {boolean} clipboard
   */
  const sendText = (text, clipboard) => {
    if (text.length > MAX_PASTE_LENGTH) notify("That text is too long to paste here.");
    else send({ do: "paste", text, clipboard });
  };
  keys.addEventListener("paste", (event) => {
    event.preventDefault();
    sendText((event.clipboardData?.getData("text/plain") ?? "").replaceAll("\r\n", "\n"), true);
  });
  const forwardText = () => {
    if (keys.value) sendText(keys.value, false);
    keys.value = "";
  };
  keys.addEventListener(
    "input",
    (event) => /** @type {InputEvent} */ (event).isComposing || forwardText(),
  );
  keys.addEventListener("compositionend", forwardText);
}
