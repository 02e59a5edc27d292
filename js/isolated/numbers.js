// Numbers that only the layout keeps apart.

/** @param {Text} node @param {number} at */
function characterBox(node, at) {
  const range = document.createRange();
  range.setStart(node, at);
  range.setEnd(node, at + 1);
  return range.getBoundingClientRect();
}

/** Keeps two numbers from reading as one: `^` before a raised one, a space where they are drawn apart. @type {Seam} */
function numberSeam(first, second) {
  if (!/\d/.test(first.data.slice(-1)) || !/^[-+−]?\d/.test(second.data)) return "";
  const [left, right] = [parentOf(first), parentOf(second)];
  if (!left || !right) return "";
  const [a, b] = [characterBox(first, first.length - 1), characterBox(second, 0)];
  if (!a.height || !b.height) return "";
  /** @param {(el: Element) => boolean} test */
  const differIn = (test) => closestWhere(left, test) !== closestWhere(right, test);
  // A long number may wrap.
  if (b.top >= a.bottom - a.height / 4 && b.left < a.left) return differIn((el) => !isInline(getComputedStyle(el).display)) ? " " : "";
  const [size, nextSize] = [left, right].map((el) => parseFloat(getComputedStyle(el).fontSize));
  const gap = Math.max(b.left - a.right, a.left - b.right) / size;
  const isRaised = a.bottom - b.bottom > a.height / 5 && nextSize <= size && !left.closest("sub");
  if (isRaised && gap < 0.5) return "^";
  // A thin gap before three digits groups thousands.
  const isApart = gap > (/^\d{3}(?!\d)/.test(second.data) ? 0.3 : 0.2);
  return isApart || isRaised || size !== nextSize || differIn((el) => isA(el, "s, del, sub, sup")) ? " " : "";
}
