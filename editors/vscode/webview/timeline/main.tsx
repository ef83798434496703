import "./timeline.css";
import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { Contents, Draft, Position, ToTimeline } from "../../src/timeline/messages";
import { Action, Composer } from "../controls";
import { host, useMessages } from "../host";
import { Overview, Transport } from "./header";
import { command, send } from "./send";
import { Steps } from "./steps";

function Timeline(): VNode | null {
  const [contents, setContents] = useState<Contents | null>(null);
  const [position, setPosition] = useState<Position>();
  // Kept by VS Code, so that a reload loses no words.
  const [draft, showDraft] = useState(
    () => (host.getState() as { draft?: Draft } | undefined)?.draft,
  );
  const [wantsDraft, setWantsDraft] = useState(false);
  const setDraft = (draft?: Draft): void => {
    host.setState({ draft });
    showDraft(draft);
  };
  useMessages((message: ToTimeline) => {
    if (message.type === "compose") setWantsDraft(true);
    else if (message.type === "saved") setDraft(undefined);
    else {
      if (message.contents !== undefined) setContents(message.contents);
      setPosition(message.position);
    }
  });

  const { trace, threads = [] } = contents ?? {};
  const step = trace?.steps[(position?.index ?? 0) - 1];
  if (wantsDraft) {
    setWantsDraft(false);
    if (trace && step && (!draft || draft.text === (draft.step.comment ?? ""))) {
      setDraft({
        workspace: trace.workspace,
        trace: trace.info.path,
        step,
        text: step.comment ?? "",
      });
    }
  }

  if (!position) return null;
  return (
    <>
      {trace ? (
        <>
          <Transport trace={trace} position={position} />
          <main key={`${trace.workspace}/${trace.info.path}`}>
            <Overview trace={trace} threads={threads} position={position} />
            <Steps trace={trace} threads={threads} position={position} />
          </main>
        </>
      ) : (
        <main class="empty quiet">
          No trace is open. <Action run={command("openTrace")}>Open trace…</Action>
        </main>
      )}
      {draft && (
        <footer>
          <Composer
            key={draft.step.identity}
            label={`Comment on “${labelOf(draft, trace)}”`}
            text={draft.text}
            rows={3}
            change={(text) => setDraft({ ...draft, text })}
            save={() => send({ type: "comment", draft })}
            cancel={() => setDraft(undefined)}
          />
        </footer>
      )}
    </>
  );
}

/** The label of a draft's step, which may have been reworded since the draft was begun. */
function labelOf({ workspace, trace, step }: Draft, open: wire.Trace | undefined): string {
  const steps = open?.workspace === workspace && open.info.path === trace ? open.steps : [];
  return (steps.find(({ identity }) => identity === step.identity) ?? step).label;
}

render(<Timeline />, document.body);
