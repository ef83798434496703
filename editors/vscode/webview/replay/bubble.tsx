// One section of a replayed request.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { FromReplay } from "../../src/replay/messages";
import { Action, Composer } from "../controls";
import { host } from "../host";

const PREVIEW_LENGTH = 200;

/** New words for a section, or with `call` for the arguments of that tool call. */
export interface Draft {
  section: string;
  call?: string;
  text: string;
}

interface Props {
  bubble: wire.Bubble;
  editing: boolean;
  draft?: Draft;
  setDraft: (draft?: Draft) => void;
}

export function send(message: FromReplay): void {
  host.postMessage(message);
}

export function Bubble({ bubble, editing, draft, setDraft }: Props): VNode {
  const { id: section, text, tool, toolCalls } = bubble;
  const [folded, setFolded] = useState(bubble.collapsed);
  const own = draft?.section === section ? draft : undefined;
  const canDraft = editing && bubble.editable && !draft;
  const act = (action: wire.SectionAction) => () =>
    send({ type: "edit", edit: { section, action } });
  return (
    <article class={`bubble ${bubble.kind}`}>
      <div class="heading">
        <h2>{bubble.label}</h2>
        {bubble.edited && <span class="chip edited">Edited</span>}
        {bubble.replayed && <span class="chip">replayed</span>}
        {bubble.answer && <span class="chip">answer, not part of the request</span>}
        <div class="actions">
          {bubble.edited && <Action run={() => send({ type: "diff", section })}>Show diff</Action>}
          {canDraft && <Action run={() => setDraft({ section, text })}>Edit</Action>}
          {editing && bubble.edited && <Action run={act("restore")}>Restore</Action>}
          {editing && bubble.deletable && !own && <Action run={act("delete")}>Delete</Action>}
          {bubble.collapsed && (
            <Action run={() => setFolded(!folded)}>
              {folded ? "View replayed prompt" : "Collapse"}
            </Action>
          )}
        </div>
      </div>
      {own ? (
        <Editor draft={own} setDraft={setDraft} />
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
                canDraft && (() => setDraft({ section, call: `${at + 1}`, text: call.arguments }))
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

function Editor({ draft, setDraft }: { draft: Draft } & Pick<Props, "setDraft">): VNode {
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
