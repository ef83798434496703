// What a pin would do, and the one question about it.

import "./pin.css";
import { render, type VNode } from "preact";
import { useState } from "preact/hooks";
import type { FromPin, PinAnswer } from "../../src/pin/messages";
import type * as wire from "../../src/protocol";
import { count, shortCommit } from "../../src/words";
import { Action } from "../controls";
import { host, useMessages } from "../host";

const HEADINGS: [wire.PinAction, string][] = [
  ["follow", "Pinned where their lines are now"],
  ["embed", "Written into the pin file"],
  ["skip", "Left out"],
];

function PinPreview(): VNode | null {
  const [preview, setPreview] = useState<wire.PinPreview>();
  useMessages((message: wire.PinPreview) => setPreview(message));
  if (!preview) return null;
  const { name, commit, matching, steps, uncommitted, question } = preview;
  return (
    <>
      {/* At the foot of the page, notifications would cover it. */}
      <header>
        <p class="text">{question}</p>
        <div class="actions">
          <button type="button" class="primary" onClick={answer("pin")}>
            Pin
          </button>
          <Action run={answer("otherCommit")}>Choose a commit…</Action>
          <Action run={answer("cancel")}>Cancel</Action>
        </div>
      </header>
      <main tabIndex={0}>
        <h1>
          Pin {name} to {shortCommit(commit)}
        </h1>
        {matching > 0 && <p class="quiet">The commit has {count(matching, "step")} in place.</p>}
        {HEADINGS.map(([action, heading]) => (
          <Steps heading={heading} steps={steps.filter((step) => step.action === action)} />
        ))}
        {uncommitted.length > 0 && (
          <section>
            <h2>Not committed, and needed by no step</h2>
            {uncommitted.map((file) => (
              <p>{file}</p>
            ))}
          </section>
        )}
      </main>
    </>
  );
}

function Steps({ heading, steps }: { heading: string; steps: wire.PreviewedStep[] }): VNode | null {
  if (steps.length === 0) return null;
  return (
    <section>
      <h2>{heading}</h2>
      {steps.map(({ id, label, message, published }) => (
        <article>
          <p>
            <b>{label}</b> <span class="quiet">{id}</span>
          </p>
          <p class="text">{message}</p>
          {published.length > 0 && <PublishedLines lines={published} />}
        </article>
      ))}
    </section>
  );
}

function PublishedLines({ lines }: { lines: wire.PublishedLine[] }): VNode {
  return (
    <table>
      {lines.map(({ line, text }) => (
        <tr>
          <th class="quiet">{line}</th>
          <td class="text">{text}</td>
        </tr>
      ))}
    </table>
  );
}

function answer(answer: PinAnswer): () => void {
  return () => host.postMessage({ type: "answer", answer } satisfies FromPin);
}

render(<PinPreview />, document.body);
