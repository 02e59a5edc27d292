// Moves the time of day that a page or a worker sees, for `set clock`.
//
// The clock keeps running, and timers and `performance.now()` are left alone. So the page's own
// delays, and our settling, take as long as they would without it.

/** The global that changes the offset, once the built-ins have been patched. */
const SET_OFFSET = Symbol.for("browse:clock");

/**
 * Puts the clock ahead of the real one.
 * @param {number} offset In milliseconds. It is negative for the past.
 */
export default function setClock(offset) {
  if (!(SET_OFFSET in globalThis)) {
    Object.defineProperty(globalThis, SET_OFFSET, { value: patchBuiltins() });
  }
  Reflect.get(globalThis, SET_OFFSET)(offset);
}

/** Patches everything that tells the time, and returns the function that sets the offset. */
function patchBuiltins() {
  const realNow = Date.now;
  let offset = 0;
  const now = () => realNow() + offset;
  patchDate(now);
  patchDateTimeFormat(now);
  patchTemporal(now);
  patchGetter(Performance.prototype, "timeOrigin", (origin) => origin + offset);
  return (/** @type {number} */ next) => {
    offset = next;
  };
}

/** @param {() => number} now */
function patchDate(now) {
  const RealDate = Date;
  const { construct } = Reflect;
  RealDate.now = new Proxy(RealDate.now, { apply: now });
  globalThis.Date = new Proxy(RealDate, {
    apply: () => new RealDate(now()).toString(),
    construct: (_, args, newTarget) => construct(RealDate, args.length ? args : [now()], newTarget),
  });
  RealDate.prototype.constructor = Date;
}

/**
 * Patches the methods that format the present time when they are given none.
 * @param {() => number} now
 */
function patchDateTimeFormat(now) {
  const { prototype } = Intl.DateTimeFormat;
  const { apply } = Reflect;
  /** @type {ProxyHandler<any>} */
  const defaultToNow = {
    apply: (format, self, args) => apply(format, self, args[0] === undefined ? [now()] : args),
  };
  prototype.formatToParts = new Proxy(prototype.formatToParts, defaultToNow);
  patchGetter(prototype, "format", (format) => new Proxy(format, defaultToNow));
}

/** @param {() => number} now */
function patchTemporal(now) {
  if (!("Temporal" in globalThis)) return;
  const { Now, Instant } = Temporal;
  const instant = () => Instant.fromEpochMilliseconds(now());
  /** @param {Temporal.TimeZoneLike} [zone] */
  const zoned = (zone = Now.timeZoneId()) => instant().toZonedDateTimeISO(zone);
  Now.instant = instant;
  Now.zonedDateTimeISO = zoned;
  Now.plainDateTimeISO = (zone) => zoned(zone).toPlainDateTime();
  Now.plainDateISO = (zone) => zoned(zone).toPlainDate();
  Now.plainTimeISO = (zone) => zoned(zone).toPlainTime();
}

/**
 * Passes what a getter returns through `convert`.
 * @param {object} prototype
 * @param {string} name
 * @param {(value: any) => unknown} convert
 */
function patchGetter(prototype, name, convert) {
  const original = Object.getOwnPropertyDescriptor(prototype, name)?.get;
  if (!original) return;
  const get = new Proxy(original, { apply: (_, self) => convert(original.call(self)) });
  Object.defineProperty(prototype, name, { get });
}
