import "./replay.css";
import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { Draft, ToReplay } from "../../src/replay/messages";
import { count } from "../../src/words";
import { Action, Warning } from "../controls";
import { useMessages } from "../host";
import { Bubble, Editor, send } from "./bubble";

function Replay(): VNode | null {
  const [timeline, setTimeline] = useState<wire.Timeline>();
  const [editing, setEditing] = useState(false);
  const [drafts, setDrafts] = useState<Draft[]>([]);
  const setDraftOf = (section: string) => (draft?: Draft) => {
    const others = drafts.filter((other) => other.section !== section);
    const next = draft ? [...others, draft] : others;
    send({ type: "drafts", drafts: next });
    setDrafts(next);
  };
  useMessages((message: ToReplay) => {
    if (message.type === "saved") setDraftOf(message.section)();
    else if (message.type === "timeline") setTimeline(message.timeline);
    else {
      setDrafts(message.drafts);
      setEditing(message.drafts.length > 0);
    }
  });
  if (!timeline) return null;

  const { counts, offset, bubbles } = timeline;
  const ids = `${timeline.file}\nSession ${timeline.sessionId}\nRequest ${timeline.requestId}\nTurn ${timeline.replay_parent_turn_id}`;
  const facts = [
    timeline.file.slice(timeline.file.lastIndexOf("/") + 1),
    count(counts.total, "section"),
    counts.edited && `${counts.edited} edited`,
    counts.deleted && `${counts.deleted} deleted`,
    timeline.model,
    "nothing is sent to a model",
  ];
  return (
    <>
      <header>
        <h1 title={ids}>{timeline.label}</h1>
        <span class="quiet">{facts.filter(Boolean).join(" · ")}</span>
        <div class="actions">
          {editing && timeline.canUndo && <Action run={() => send({ type: "undo" })}>Undo</Action>}
          <Action run={() => setEditing(!editing)}>{editing ? "Done" : "Edit request"}</Action>
        </div>
      </header>
      <main>
        {timeline.warnings.map(({ message }) => (
          <Warning>{message}</Warning>
        ))}
        {editing &&
          timeline.deletedSections.map(({ id, index, label }) => (
            <p class="quiet">
              Deleted: {label} (section {index}){" "}
              <Action run={() => send({ type: "edit", edit: { section: id, action: "restore" } })}>
                Restore
              </Action>
            </p>
          ))}
        {drafts
          .filter(({ section }) => !bubbles.some(({ id }) => id === section))
          .map((draft) => (
            <article key={draft.section} class="bubble">
              <h2>{draft.label}</h2>
              <p class="quiet">
                This section is not shown. Saving changes it, and brings it back if it was deleted.
              </p>
              <Editor draft={draft} setDraft={setDraftOf(draft.section)} />
            </article>
          ))}
        {offset > 0 && (
          <Action run={() => send({ type: "earlier" })}>
            View replayed prompt ({count(offset, "earlier section")})
          </Action>
        )}
        {bubbles.map((bubble) => (
          <Bubble
            key={bubble.id}
            bubble={bubble}
            editing={editing}
            draft={drafts.find(({ section }) => section === bubble.id)}
            setDraft={setDraftOf(bubble.id)}
          />
        ))}
      </main>
    </>
  );
}

render(<Replay />, document.body);
