import "./timeline.css";
import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { Draft, Position, ReviewState, ToTimeline } from "../../src/timeline/messages";
import { Action, Composer } from "../controls";
import { host, useMessages } from "../host";
import { Overview, Transport } from "./header";
import { Review } from "./review";
import { command, send } from "./send";
import { Steps } from "./steps";
import { ThreadActions, discussed } from "./thread";

function Timeline(): VNode | null {
  const [trace, setTrace] = useState<wire.Trace>();
  const [position, setPosition] = useState<Position>();
  const [review, setReview] = useState<ReviewState>();
  // Kept by VS Code, so that a reload loses no words.
  const [draft, showDraft] = useState(
    () => (host.getState() as { draft?: Draft } | undefined)?.draft,
  );
  const [wantsDraft, setWantsDraft] = useState(false);
  const setDraft = (draft?: Draft): void => {
    host.setState({ draft });
    showDraft(draft);
  };
  /** Words that were typed are never replaced. */
  const begin = (next: Draft): void => {
    const original = draft && "step" in draft ? (draft.step.comment ?? "") : "";
    if (!draft?.text || draft.text === original) setDraft(next);
    else document.querySelector("textarea")?.focus();
  };
  useMessages((message: ToTimeline) => {
    if (message.type === "compose") setWantsDraft(true);
    else if (message.type === "saved") setDraft(undefined);
    else if (message.type === "review") setReview(message.review);
    else {
      if (message.trace !== undefined) setTrace(message.trace ?? undefined);
      setPosition(message.position);
    }
  });

  const workspace = trace?.workspace ?? review?.workspace ?? "";
  const actions = {
    reply: (thread: wire.Thread) =>
      begin({ workspace, thread, text: "", once: crypto.randomUUID() }),
    close: ({ thread }: wire.Thread) => send({ type: "done", workspace, thread }),
  };
  const step = trace?.steps[(position?.index ?? 0) - 1];
  if (wantsDraft) {
    setWantsDraft(false);
    const thread = step && discussed(step);
    if (thread) actions.reply(thread);
    else if (step) begin({ workspace, trace: trace.info.path, step, text: step.comment ?? "" });
  }

  if (!position) return null;
  return (
    <ThreadActions.Provider value={actions}>
      {trace && <Transport trace={trace} position={position} />}
      <main key={`${workspace}/${trace?.info.path ?? ""}`}>
        {review?.workspace === workspace && <Review review={review} trace={trace} />}
        {trace ? (
          <>
            <Overview trace={trace} position={position} />
            <Steps trace={trace} position={position} />
          </>
        ) : (
          <p class="empty quiet">
            No trace is open. <Action run={command("openTrace")}>Open trace…</Action>
          </p>
        )}
      </main>
      {draft && (
        <footer>
          <Composer
            key={"step" in draft ? draft.step.identity : draft.once}
            label={labelOf(draft, trace)}
            text={draft.text}
            rows={3}
            change={(text) => setDraft({ ...draft, text })}
            save={() => send({ type: "save", draft })}
            cancel={() => setDraft(undefined)}
          />
        </footer>
      )}
    </ThreadActions.Provider>
  );
}

const QUOTED_LENGTH = 80;

/** Says what a draft is on. Its step may have been reworded since it was begun. */
function labelOf(draft: Draft, open: wire.Trace | undefined): string {
  if ("thread" in draft) {
    const last = Array.from(draft.thread.messages.at(-1)?.text ?? "");
    return `Reply to “${last.slice(0, QUOTED_LENGTH).join("")}${last.length > QUOTED_LENGTH ? "…" : ""}”`;
  }
  const { workspace, trace, step } = draft;
  const steps = open?.workspace === workspace && open.info.path === trace ? open.steps : [];
  return `Comment on “${(steps.find(({ identity }) => identity === step.identity) ?? step).label}”`;
}

render(<Timeline />, document.body);
