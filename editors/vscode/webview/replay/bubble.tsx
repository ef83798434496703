// One section of a replayed request.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { Draft, FromReplay } from "../../src/replay/messages";
import { Action, Composer } from "../controls";
import { host } from "../host";

const PREVIEW_LENGTH = 200;

interface Props {
  bubble: wire.Bubble;
  editing: boolean;
  /** Its own. */
  draft?: Draft;
  setDraft: (draft?: Draft) => void;
}

export function send(message: FromReplay): void {
  host.postMessage(message);
}

export function Bubble({ bubble, editing, draft, setDraft }: Props): VNode {
  const { id: section, label, text, tool, toolCalls } = bubble;
  const [wantsFolded, setFolded] = useState(bubble.collapsed);
  const folded = bubble.collapsed && wantsFolded;
  const canDraft = editing && bubble.editable && !draft;
  const act = (action: wire.SectionAction) => () =>
    send({ type: "edit", edit: { section, action } });
  return (
    <article class={`bubble ${bubble.kind}`}>
      <div class="heading">
        <h2>{label}</h2>
        {bubble.edited && <span class="chip edited">Edited</span>}
        {bubble.replayed && <span class="chip">replayed</span>}
        {bubble.answer && <span class="chip">answer, not part of the request</span>}
        <div class="actions">
          {bubble.edited && <Action run={() => send({ type: "diff", section })}>Show diff</Action>}
          {canDraft && <Action run={() => setDraft({ section, label, text })}>Edit</Action>}
          {editing && bubble.edited && <Action run={act("restore")}>Restore</Action>}
          {editing && bubble.deletable && !draft && <Action run={act("delete")}>Delete</Action>}
          {bubble.collapsed && (
            <Action run={() => setFolded(!folded)}>
              {folded ? "View replayed prompt" : "Collapse"}
            </Action>
          )}
        </div>
      </div>
      {draft ? (
        <Editor draft={draft} setDraft={setDraft} />
      ) : folded ? (
        <p class="preview quiet">
          {[tool?.name, ...toolCalls.map(({ name }) => name), text.slice(0, PREVIEW_LENGTH)]
            .filter(Boolean)
            .join(" · ")}
        </p>
      ) : (
        <>
          {tool && <Call call={tool} />}
          {text && (bubble.kind === "tool" ? <pre>{text}</pre> : <p class="text">{text}</p>)}
          {toolCalls.map((call, at) => (
            <Call
              call={call}
              edit={
                canDraft &&
                (() => setDraft({ section, label, call: `${at + 1}`, text: call.arguments }))
              }
            />
          ))}
        </>
      )}
    </article>
  );
}

function Call({ call, edit }: { call: wire.ToolCall; edit?: false | (() => void) }): VNode {
  return (
    <div class="call">
      <b>{call.name}</b> {edit && <Action run={edit}>Edit arguments</Action>}
      <pre>{call.arguments}</pre>
    </div>
  );
}

export function Editor({ draft, setDraft }: { draft: Draft } & Pick<Props, "setDraft">): VNode {
  const { section, call, text } = draft;
  const edit = call ? { section, call, arguments: text } : { section, text };
  return (
    <Composer
      label={call ? "Arguments" : "Text"}
      text={text}
      rows={Math.min(text.split("\n").length + 2, 24)}
      change={(text) => setDraft({ ...draft, text })}
      save={() => send({ type: "edit", edit })}
      cancel={() => setDraft(undefined)}
    />
  );
}
