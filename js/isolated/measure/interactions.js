// Records how long the page takes to respond to clicks and keys, for `vitals`.
//
// The browser itself keeps only the first interaction and those over 100 ms, so the recording
// starts with the first action.

/** @type {Map<number, PerformanceEventTiming>} */
const slowestEvents = new Map();

/** @type {PerformanceObserver | undefined} */
let observer;

/** @param {PerformanceEntry[]} entries */
function record(entries) {
  for (const event of /** @type {PerformanceEventTiming[]} */ (entries)) {
    const slowest = slowestEvents.get(event.interactionId);
    if (event.interactionId && (!slowest || event.duration > slowest.duration)) {
      slowestEvents.set(event.interactionId, event);
    }
  }
}

/** Starts the recording, unless it is running. */
export function recordInteractions() {
  if (observer) return;
  observer = new PerformanceObserver((list) => record(list.getEntries()));
  const events = { type: "event", buffered: true, durationThreshold: 16 };
  observer.observe(events);
  observer.observe({ type: "first-input", buffered: true });
}

/** Returns the slowest event of each interaction so far. */
export function interactions() {
  recordInteractions();
  record(observer?.takeRecords() ?? []);
  return [...slowestEvents.values()];
}
