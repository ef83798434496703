// The list of steps, in their sections.

import type { VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type * as wire from "../../src/protocol";
import { count } from "../../src/words";
import { Action, Icon } from "../controls";
import type { Props } from "./header";
import { StepRow } from "./step";

/** A trace may have 100,000 steps, so only those near the present one are drawn. */
const ROWS_EACH_SIDE = 150;

export function Steps({ trace, position }: Props): VNode {
  const present = position.index ?? 1;
  const [folded, setFolded] = useState<ReadonlySet<number>>(new Set());
  const [paged, setPaged] = useState<{ at: number; centre: number }>();

  useLayoutEffect(() => {
    const around = trace.sections.filter((section) => holds(section, present));
    if (around.some(({ start }) => folded.has(start))) {
      setFolded(new Set([...folded].filter((at) => !around.some(({ start }) => start === at))));
    }
  }, [present]);

  const rows = useMemo(() => {
    const closed = trace.sections.filter(({ start }) => folded.has(start));
    return trace.steps.filter(
      (step) =>
        (step.type === "sectionStart" || step.stop) &&
        !closed.some((section) => holds(section, step.index)),
    );
  }, [trace, folded]);

  const centre =
    paged?.at === present ? paged.centre : rows.findLastIndex(({ index }) => index <= present);
  const [from, to] = [
    Math.max(centre - ROWS_EACH_SIDE, 0),
    Math.min(centre + ROWS_EACH_SIDE, rows.length),
  ];
  const more = (amount: number, side: string, centre: number): VNode | false =>
    amount > 0 && (
      <li class="more">
        <Action run={() => setPaged({ at: present, centre })}>
          {count(amount, `${side} step`)}
        </Action>
      </li>
    );

  const fold = ({ index, title }: wire.Step): VNode => (
    <button
      type="button"
      class="fold"
      aria-label={`Section ${title}`}
      aria-expanded={!folded.has(index)}
      onClick={() => {
        const next = new Set(folded);
        if (!next.delete(index)) next.add(index);
        setFolded(next);
      }}
    >
      <Icon name={folded.has(index) ? "chevron-right" : "chevron-down"} />
    </button>
  );

  return (
    <ol class="steps">
      {more(from, "earlier", from)}
      {rows.slice(from, to).map((step) => (
        <StepRow
          key={step.index}
          step={step}
          position={step.index === position.index ? position : undefined}
          fold={step.type === "sectionStart" ? fold(step) : undefined}
        />
      ))}
      {more(rows.length - to, "later", to)}
    </ol>
  );
}

function holds({ start, end }: wire.Section, index: number): boolean {
  return start < index && index <= (end ?? Infinity);
}
