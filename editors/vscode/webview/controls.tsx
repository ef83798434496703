// Small parts that both pages use.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

export function Icon({ name, label }: { name: string; label?: string }): VNode {
  const meaning = label ? ({ role: "img", "aria-label": label } as const) : { "aria-hidden": true };
  return <span class={`codicon codicon-${name}`} {...meaning} />;
}

interface ActionProps {
  run: () => void;
  title?: string;
  children: ComponentChildren;
}

/** A button that looks like a link. */
export function Action({ run, title, children }: ActionProps): VNode {
  return (
    <button type="button" class="action" title={title} onClick={singly(run)}>
      {children}
    </button>
  );
}

/** Ignores the second half of a double click, which may land on a button that has just moved up. */
export function singly(run: () => void): (event: MouseEvent) => void {
  return ({ detail }) => {
    if (detail <= 1) run();
  };
}

export function Warning({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="warning">
      <Icon name="warning" />
      <span>{children}</span>
    </p>
  );
}

interface ComposerProps {
  label: string;
  text: string;
  rows: number;
  change: (text: string) => void;
  save: () => void;
  cancel: () => void;
}

export function Composer({ label, text, rows, change, save, cancel }: ComposerProps): VNode {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) save();
    // Here these move by words. VS Code would take them for next and previous step.
    else if (!(event.altKey && event.key.startsWith("Arrow"))) return;
    event.stopPropagation();
  };
  return (
    <div class="composer">
      <label>
        {label}
        <textarea
          ref={box}
          rows={rows}
          value={text}
          onInput={(event) => change(event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      <div class="actions">
        <button type="button" class="primary" title="Ctrl+Enter or ⌘Enter" onClick={singly(save)}>
          Save
        </button>
        <Action run={cancel}>Cancel</Action>
      </div>
    </div>
  );
}
