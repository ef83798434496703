// A page's line to the extension.

import { useLayoutEffect, useRef } from "preact/hooks";

declare function acquireVsCodeApi(): {
  postMessage(message: unknown): void;
  getState(): unknown;
  setState(state: unknown): void;
};

export const host = acquireVsCodeApi();

/** Listens to the extension, and tells it once that the page is ready. */
export function useMessages(listener: (message: never) => void): void {
  const latest = useRef(listener);
  latest.current = listener;
  useLayoutEffect(() => {
    const receive = (event: MessageEvent): void => latest.current(event.data as never);
    window.addEventListener("message", receive);
    host.postMessage({ type: "ready" });
    return () => window.removeEventListener("message", receive);
  }, []);
}
