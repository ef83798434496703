// A comment with all its answers.

import { createContext, type VNode } from "preact";
import { useContext } from "preact/hooks";
import type * as wire from "../../src/protocol";
import { place } from "../../src/words";
import { Action, Icon, Warning } from "../controls";
import { Markdown } from "./markdown";

/** What a reader can do to a thread. */
export const ThreadActions = createContext<
  Record<"reply" | "close", (thread: wire.Thread) => void> | undefined
>(undefined);

const STATES: Partial<Record<wire.ThreadState, string>> = {
  draft: "Not sent yet",
  queued: "Sent, and no agent has it yet",
  delivered: "An agent has it",
  answered: "The agent wrote last",
};

interface Props {
  thread: wire.Thread;
  /** Its step is not beside it, so it says what it is about. */
  alone?: boolean;
}

export function Thread({ thread, alone }: Props): VNode {
  const { messages, state, code, now, done } = thread;
  const actions = useContext(ThreadActions);
  return (
    <article class="thread">
      {alone && <p class="subject">{subject(thread)}</p>}
      {code && (alone || now) && <Code label={now ? "Then" : undefined} excerpt={code} />}
      {now && <Code label="Now" excerpt={now} />}
      {messages.map(({ author, text, time }) => (
        <div class={`comment ${author}`} title={time ? new Date(time).toLocaleString() : undefined}>
          <Icon name={author === "agent" ? "hubot" : "comment"} label={author} />
          <Markdown text={text} />
        </div>
      ))}
      <div class="actions">
        <span class="chip state" title={STATES[state]}>
          {state}
        </span>
        <Action run={() => actions?.reply(thread)}>Reply</Action>
        {!done && <Action run={() => actions?.close(thread)}>Mark done</Action>}
      </div>
    </article>
  );
}

/** A step's open thread that has had an answer. More words go there, and replace nothing. */
export function discussed({ threads }: wire.Step): wire.Thread | undefined {
  return threads.findLast(({ done, messages }) => !done && messages.length > 1);
}

function subject({ code, title, name }: wire.Thread): string {
  const step = name && [name, title].filter(Boolean).join(": ");
  return [step, code && place(code.path, code.range)].filter(Boolean).join(" · ") || "The change";
}

function Code({ label, excerpt }: { label?: string; excerpt: wire.Excerpt }): VNode | null {
  const { lines, confidence, warnings } = excerpt;
  const inDoubt = confidence === "suspect" || confidence === "missing";
  if (lines.length === 0 && !label && !inDoubt) return null;
  return (
    <figure>
      {label && <figcaption class="quiet">{label}</figcaption>}
      {lines.length > 0 ? <pre>{lines.join("\n")}</pre> : <p class="quiet">No lines.</p>}
      {inDoubt && <Warning>{warnings.map(({ message }) => message).join(" ")}</Warning>}
    </figure>
  );
}
