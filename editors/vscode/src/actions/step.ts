import type { Link } from "../daemon/link";
import { findAgain } from "../player/stops";
import type * as wire from "../protocol";
import type { TraceRef } from "../traces/library";

/** Names a step as the trace now stands: an agent may have rewritten it while the reader thought. */
export async function locate(link: Link, ref: TraceRef, step: wire.Step): Promise<wire.Diff> {
  const found = findAgain(step, (await link.read("trace.get", ref)).steps);
  if (!found) throw new Error("That step is no longer in the trace, so nothing was saved.");
  return { ...ref, step: `@${found.index}` };
}
