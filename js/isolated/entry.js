// Defines the globals through which Rust reaches this world. It is loaded with any function.

import { call } from "./call.js";
import { possibleHosts } from "./dom/declared-roots.js";
import { element } from "./dom/handles.js";

Object.assign(globalThis, { call, element, possibleHosts });
