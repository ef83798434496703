import type { VNode } from "preact";
import type * as wire from "../../src/protocol";
import { Icon } from "../controls";

/** A reviewer's comment, and the agent's replies. */
export function Thread({ text, replies, done }: wire.Thread): VNode {
  return (
    <>
      <p class="comment">
        <Icon name="comment" />
        <span class="text">
          {text} {done && <span class="chip">done</span>}
        </span>
      </p>
      {replies.map((reply) => (
        <p class="comment reply">
          <Icon name="indent" />
          <span class="text">{reply}</span>
        </p>
      ))}
    </>
  );
}
