// Where the review stands, and the threads that are on no step of the open trace.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { ReviewState } from "../../src/timeline/messages";
import { count, remaining } from "../../src/words";
import { Action, Warning, singly } from "../controls";
import { command } from "./send";
import { Thread } from "./thread";

export function Review({ review, trace }: { review: ReviewState; trace?: wire.Trace }): VNode {
  const { progress, round, failure } = review;
  const words = progress && remaining(progress);
  const elsewhere = review.threads.filter(
    (thread) => !thread.step || thread.trace !== trace?.info.path,
  );
  const [open, done] = [
    elsewhere.filter(({ done }) => !done),
    elsewhere.filter(({ done }) => done),
  ];
  const other = trace ? "other " : "";
  return (
    <section class="overview review" aria-label="Review">
      {failure && <Warning>{failure}</Warning>}
      {words && (
        <div class="actions">
          <span class="remaining">{words}</span>
          <Action run={command("openReview")}>Open review</Action>
        </div>
      )}
      {round?.drafts ? (
        <div class="actions">
          <button type="button" class="primary" onClick={singly(command("sendComments"))}>
            Send {count(round.drafts, "comment")}
          </button>
        </div>
      ) : (
        round?.state && <p class="quiet note round">{round.summary}</p>
      )}
      <Threads heading={count(open.length, `${other}open comment`)} threads={open} open={!trace} />
      <Threads heading={`${done.length} done`} threads={done} open={false} />
    </section>
  );
}

interface ThreadsProps {
  heading: string;
  threads: wire.Thread[];
  open: boolean;
}

function Threads({ heading, threads, open }: ThreadsProps): VNode | null {
  const [chosen, choose] = useState<boolean>();
  const isOpen = chosen ?? open;
  if (threads.length === 0) return null;
  return (
    <details open={isOpen}>
      <summary
        onClick={(event) => {
          event.preventDefault();
          choose(!isOpen);
        }}
      >
        {heading}
      </summary>
      {isOpen && threads.map((thread) => <Thread key={thread.thread} thread={thread} alone />)}
    </details>
  );
}
