// One step. The present one is opened out, with its narration and actions.

import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type * as wire from "../../src/protocol";
import type { Position } from "../../src/timeline/messages";
import { place } from "../../src/words";
import { Action, Icon, Warning } from "../controls";
import { Narration } from "./markdown";
import { command, send } from "./send";
import { Thread, discussed } from "./thread";

const ICONS: Record<string, string> = {
  highlightRange: "code",
  openFile: "file",
  showDiff: "diff",
  say: "quote",
};
const DEEPEST_INDENT = 6;

interface Props {
  step: wire.Step;
  /** Given for the present step. */
  position?: Position;
  /** Given for a section's heading. */
  fold?: VNode;
}

type Present = Required<Pick<Props, "step" | "position">>;

export function StepRow({ step, position, fold }: Props): VNode {
  const row = useRef<HTMLLIElement>(null);
  const isPresent = position !== undefined;
  useLayoutEffect(() => {
    if (isPresent) row.current?.scrollIntoView({ block: "nearest" });
  }, [isPresent]);
  const where = step.path && place(step.path, step.range);
  const since = step.state?.since?.message;
  return (
    <li
      ref={row}
      class={fold ? "step section" : "step"}
      style={{ "--depth": Math.min(step.depth, DEEPEST_INDENT) }}
      aria-current={isPresent ? "step" : undefined}
    >
      {fold ?? <Icon name={ICONS[step.type] ?? "circle-small"} />}
      <div class="body">
        <button
          type="button"
          class="title"
          title={[step.id, where].filter(Boolean).join(" · ")}
          onClick={() => send({ type: "goTo", index: step.index })}
        >
          <span class="name">{step.label}</span> <Doubt state={step.state} />
        </button>
        {position && <Detail step={step} position={position} />}
        {since && !position?.badge?.warnings.includes(since) && (
          <p class="quiet note since" title={since}>
            {since}
          </p>
        )}
        {step.risks.map(({ category, label }) => (
          <p class="risk">
            <Icon name="flame" />
            <span>
              <b>{category}</b> {label}
            </span>
          </p>
        ))}
        {step.threads.map((thread) => (
          <Thread key={thread.thread} thread={thread} />
        ))}
        {position && <Actions step={step} position={position} />}
      </div>
    </li>
  );
}

function Doubt({ state }: Pick<wire.Step, "state">): VNode | null {
  if (state?.confidence !== "suspect" && state?.confidence !== "missing") return null;
  return (
    <span class="chip loud" title={state.warnings.map(({ message }) => message).join("\n")}>
      {state.confidence}
    </span>
  );
}

function Detail({ step, position: { badge, failure } }: Present): VNode {
  return (
    <>
      {step.path && (
        <p class="quiet where">
          {place(step.path, step.range)}{" "}
          {badge && <span class={badge.loud ? "chip loud" : "chip"}>{badge.label}</span>}{" "}
          {badge?.confidence === "inferred" && <span class="chip">inferred</span>}
        </p>
      )}
      {failure && <Warning>{failure}</Warning>}
      {badge?.warnings.map((warning) => (
        <Warning>{warning}</Warning>
      ))}
      <Narration step={step} />
      {badge?.notes
        .filter((note) => note !== step.state?.since?.message)
        .map((note) => (
          <p class="quiet note">{note}</p>
        ))}
    </>
  );
}

function Actions({ step, position: { offers } }: Present): VNode {
  return (
    <div class="actions">
      {offers.offersAuthored && (
        <Action run={command("openAuthoredVersion")}>Open authored version</Action>
      )}
      {offers.offersWorkspace && (
        <Action run={command("openWorkspaceVersion")} title="May not match highlights">
          Open workspace version
        </Action>
      )}
      {offers.offersDiff && (
        <Action run={command("showDiff")} title="Authored ↔ workspace">
          Show diff
        </Action>
      )}
      {(offers.inDoubt || step.state?.since) && <Action run={command("rebind")}>Rebind…</Action>}
      {!discussed(step) && (
        <Action run={command("comment")}>{step.comment ? "Edit comment" : "Comment"}</Action>
      )}
    </div>
  );
}
