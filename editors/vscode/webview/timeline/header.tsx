// What stands above the steps.

import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type * as wire from "../../src/protocol";
import { type Position, SPEEDS, type TimelineCommand } from "../../src/timeline/messages";
import { count, isLoud } from "../../src/words";
import { Action, Icon, Warning } from "../controls";
import { Markdown } from "./markdown";
import { command, send } from "./send";

const PROBLEMS_SHOWN = 5;

export interface Props {
  trace: wire.Trace;
  position: Position;
}

export function Transport({ trace, position }: Props): VNode {
  const stops = useMemo(() => trace.steps.filter(({ stop }) => stop), [trace]);
  const number = stops.findIndex(({ index }) => index === position.index) + 1;
  const button = (name: TimelineCommand, icon: string, label: string, hint = ""): VNode => (
    <button type="button" aria-label={label} title={label + hint} onClick={command(name)}>
      <Icon name={icon} />
    </button>
  );
  return (
    <header>
      {button("previousStep", "arrow-left", "Previous step", " (Alt+Left)")}
      {position.playing
        ? button("togglePlayPause", "debug-pause", "Pause")
        : button("togglePlayPause", "play", "Play")}
      {button("nextStep", "arrow-right", "Next step", " (Alt+Right)")}
      <span class="count quiet" role="status">
        {number} of {stops.length}
      </span>
      <select
        aria-label="Speed"
        value={position.speed}
        onChange={(event) => send({ type: "speed", speed: Number(event.currentTarget.value) })}
      >
        {SPEEDS.map((speed) => (
          <option value={speed}>{speed}×</option>
        ))}
      </select>
    </header>
  );
}

export function Overview({ trace, position }: Props): VNode {
  const { info, problems, summary } = trace;
  return (
    <section class="overview">
      {position.banner && <Banner />}
      {position.index === undefined && position.failure && <Warning>{position.failure}</Warning>}
      {info.warnings.map((warning) =>
        isLoud(warning) ? (
          <Warning>{warning.message}</Warning>
        ) : (
          <p class="quiet note">{warning.message}</p>
        ),
      )}
      {problems.slice(0, PROBLEMS_SHOWN).map((problem) => (
        <Warning>
          <Action run={() => send({ type: "openProblem", problem })}>
            {problem.file.slice(problem.file.lastIndexOf("/") + 1)}:{problem.line}
          </Action>{" "}
          {problem.message}
        </Warning>
      ))}
      {problems.length > PROBLEMS_SHOWN && (
        <Warning>And {count(problems.length - PROBLEMS_SHOWN, "more bad line")}.</Warning>
      )}
      {summary && (
        <details open={summary.length < 600}>
          <summary>Summary</summary>
          <Markdown text={summary} />
        </details>
      )}
      {trace.steps.length === 0 && <p class="quiet">This trace has no steps yet.</p>}
    </section>
  );
}

function Banner(): VNode {
  return (
    <aside class="banner">
      <p>This trace uses a snapshot so highlights stay accurate even if files change.</p>
      <div class="actions">
        <Action run={command("pinTraceToCommit")}>Pin to commit…</Action>
        <Action run={command("openWorkspaceVersion")} title="May not match highlights">
          Open workspace version
        </Action>
        <Action run={() => send({ type: "dismiss" })}>Dismiss</Action>
      </div>
    </aside>
  );
}
