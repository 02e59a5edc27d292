// The entry point of the extended bundle, which is loaded after the core bundle and shares its
// modules.

import "./core.js";
import * as functions from "./api/extended.js";
import { registerFunctions } from "./call.js";
import { setPointerHandler } from "./early-state.js";
import { onPointerEvent } from "./input/guard.js";

registerFunctions(functions);
setPointerHandler(onPointerEvent);
