/** The binding that Rust adds to this world. Use it through `report.js`. */
declare var browseReport: ((json: string) => void) | undefined;

/** The state that `early.js` shares with the later bundles. Use it through `early-state.js`. */
declare var browseEarly: {
  /** The closed shadow roots that the main-world hooks have passed on, by host. */
  closedRoots: WeakMap<Element, ShadowRoot>;
  /** The elements that have a click or press listener, as those hooks last reported. */
  listening: WeakSet<EventTarget>;
  onPointerEvent(event: Event): void;
  onKeyboardEvent(event: Event): void;
};

/** The parts of the EditContext API that we use. TypeScript's own declarations lack it. */
interface EditContext {
  readonly text: string;
  updateSelection(start: number, end: number): void;
}

interface HTMLElement {
  editContext?: EditContext | null;
}
