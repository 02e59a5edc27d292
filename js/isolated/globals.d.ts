/** The binding that `page/setup.rs` adds to this world. */
declare var browseReport: ((json: string) => void) | undefined;

/** What `early.js` shares with the scripts that are loaded later. */
declare var browseEarly: {
  /** Handed over by the main-world hooks. */
  closedRoots: WeakMap<Element, ShadowRoot>;
  /** Elements with a click or press listener of their own, as those hooks last reported. */
  listening: WeakSet<EventTarget>;
  onPointerEvent(event: Event): void;
};
