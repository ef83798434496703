// Which events a reader stops at, and how to find one again after the trace is rewritten.

import type * as wire from "../protocol";

/** Section marks are passed over unless they have something to say or to show. */
export function isStop(step: wire.Step): boolean {
  const isMark = step.type === "sectionStart" || step.type === "sectionEnd";
  const says = step.text.trim() !== "" || step.risks.length > 0 || Boolean(step.comment);
  return !isMark || says || Boolean(step.state);
}

/** Agents reuse ids and positions in every rewrite, so neither identifies a step. */
export function sameStep(one: wire.Step, other: wire.Step): boolean {
  return (
    one.type === other.type &&
    one.title === other.title &&
    one.narration === other.narration &&
    one.path === other.path
  );
}

/** Finds a step in a later reading of its trace. */
export function findAgain(step: wire.Step, stops: wire.Step[]): wire.Step | undefined {
  const twins = stops.filter((stop) => sameStep(stop, step));
  return twins.find(({ index }) => index === step.index) ?? twins[0];
}

export function stopNear(index: number, stops: wire.Step[]): wire.Step | undefined {
  return stops.find((stop) => stop.index >= index) ?? stops.at(-1);
}
