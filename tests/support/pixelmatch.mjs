// Usage: BASELINE PICTURE... Prints how many pixels of each picture pixelmatch finds changed, and how many it would if it
// counted anti-aliasing.

import { readFileSync } from "node:fs";

import pixelmatch from "pixelmatch";
import { PNG } from "pngjs";

const [baseline, ...pictures] = process.argv.slice(2).map((file) => PNG.sync.read(readFileSync(file)));
const count = (picture, includeAA) =>
  pixelmatch(baseline.data, picture.data, null, baseline.width, baseline.height, { includeAA });
console.log(JSON.stringify(pictures.map((picture) => [count(picture, false), count(picture, true)])));
