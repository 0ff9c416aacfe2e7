// pier's extension for pi. It forwards pi's awaited hooks to pier and applies the
// answers; every decision is made there. pi runs the factory again for each
// session and reload, so what must outlast one lives in the Host.

import * as sdk from "@earendil-works/pi-coding-agent";
import { attach } from "./extension.mjs";

/** @param {sdk.ExtensionAPI} api */
export default function bridge(api) {
  // Only in this file do pi's own modules resolve.
  attach(api, sdk, () => import("@earendil-works/pi-ai/compat"));
}
