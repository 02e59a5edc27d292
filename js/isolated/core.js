// The entry point of the core bundle. It defines the globals through which Rust reaches this
// world.

import * as functions from "./api/core.js";
import { call, registerFunctions } from "./call.js";
import { possibleHosts } from "./dom/declared-roots.js";
import { element } from "./dom/handles.js";

registerFunctions(functions);
Object.assign(globalThis, { call, element, possibleHosts });
