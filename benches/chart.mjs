// Draws the jobs' medians as bars, in colours that read on a light page and on a dark one.

const WIDTH = 720;
const LEFT = 130;
const RIGHT = 150;
const BAR = 16;
const GAP = 4;
const TITLE = 34;
const OURS = "#6366f1";
const THEIRS = "#9ca3af";
const INK = "#7d8590";

/** @type {Record<string, string>} */
const OUR_LABELS = { browse: "browse", prewarm: "browse --prewarm" };

/**
 * @param {string} text
 * @returns {string}
 */
function escape(text) {
  return text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);
}

/**
 * Draws the chart. Each job has its own scale, which starts at zero.
 * @param {import("./report.mjs").Report} report
 * @returns {string} An SVG document.
 */
export function chart({ jobs, runs, machine }) {
  const shapes = [];
  let y = 0;
  for (const { title, ms, speedup } of jobs.filter((job) => job.speedup)) {
    shapes.push(`<text x="0" y="${y + TITLE - 10}" font-weight="600">${escape(title)}</text>`);
    y += TITLE;
    const bars = Object.entries(ms)
      .filter(([tool]) => !tool.startsWith("floor"))
      .map(([tool, { median }]) => ({ tool, median }));
    const longest = Math.max(...bars.map(({ median }) => median));
    for (const { tool, median } of bars.toSorted((a, b) => a.median - b.median)) {
      const length = Math.round(((WIDTH - LEFT - RIGHT) * median) / longest);
      const baseline = y + BAR - 4;
      const isOurs = tool in OUR_LABELS;
      const times = ((speedup ?? 0) * ms.browse.median) / median;
      const ratio = isOurs ? `, ${times.toFixed(1)} times as fast` : "";
      shapes.push(
        `<text x="${LEFT - 8}" y="${baseline}" text-anchor="end">${escape(OUR_LABELS[tool] ?? tool)}</text>`,
        `<rect x="${LEFT}" y="${y}" width="${length}" height="${BAR}" rx="3" fill="${isOurs ? OURS : THEIRS}"/>`,
        `<text x="${LEFT + length + 8}" y="${baseline}">${Math.round(median).toLocaleString("en")} ms${ratio}</text>`,
      );
      y += BAR + GAP;
    }
  }
  const method = `Process start to browser gone, median of ${runs} runs. ${machine.cpu}, ${machine.cores} cores.`;
  shapes.push(`<text x="0" y="${y + 22}" font-size="11">${escape(method)}</text>`);
  const root = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${y + 30}" font-family="sans-serif" font-size="13" fill="${INK}">`;
  return [root, ...shapes, "</svg>", ""].join("\n");
}
