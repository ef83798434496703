import "./replay.css";
import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { ToReplay } from "../../src/replay/messages";
import { count } from "../../src/words";
import { Action, Warning } from "../controls";
import { useMessages } from "../host";
import { Bubble, type Draft, send } from "./bubble";

function Replay(): VNode | null {
  const [timeline, setTimeline] = useState<wire.Timeline>();
  const [editing, setEditing] = useState(false);
  const [draft, setDraft] = useState<Draft>();
  useMessages((message: ToReplay) => {
    if (message.type === "saved") setDraft(undefined);
    else setTimeline(message.timeline);
  });
  if (!timeline) return null;

  const { counts, offset, bubbles } = timeline;
  const ids = `Session ${timeline.sessionId}\nRequest ${timeline.requestId}\nTurn ${timeline.replay_parent_turn_id}`;
  const facts = [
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
            draft={draft}
            setDraft={setDraft}
          />
        ))}
      </main>
    </>
  );
}

render(<Replay />, document.body);
