// Markdown as elements. HTML stays text, links lead nowhere and images are never fetched.

import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";
import type * as wire from "../../src/protocol";
import { withPointers } from "../../src/words";
import { send } from "./send";

/** A line's number between two characters that Unicode keeps for a program's own use. */
const POINTER = /\ufdd0(\d+)\ufdd1/;

/** The text on each side of a token. */
type Around = Record<"before" | "after", string>;

export function Markdown({ text }: { text: string }): VNode {
  return <div class="markdown">{useMemo(() => all(lexer(text)), [text])}</div>;
}

/** A step's words, with a link wherever they point at a line. */
export function Narration({ step }: { step: wire.Step }): VNode | null {
  const text = withPointers(step, (line) => (step.state ? `\ufdd0${line}\ufdd1` : `line ${line}`));
  return text ? (
    <div class="narration">
      <Markdown text={text} />
    </div>
  ) : null;
}

function all(tokens: Token[]): ComponentChild[] {
  return (tokens as MarkedToken[]).map((token, at) =>
    one(token, { before: tokens[at - 1]?.raw ?? "", after: tokens[at + 1]?.raw ?? "" }),
  );
}

function one(token: MarkedToken, around: Around): ComponentChild {
  switch (token.type) {
    case "heading":
      return <h4>{all(token.tokens)}</h4>;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "blockquote":
      return <blockquote>{all(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item) => <li>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={Number(token.start)}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return (
        <table>
          {[token.header, ...token.rows].map((row) => (
            <tr>
              {row.map(({ header, tokens }) =>
                header ? <th>{all(tokens)}</th> : <td>{all(tokens)}</td>,
              )}
            </tr>
          ))}
        </table>
      );
    case "code":
      return <pre>{words(token.text)}</pre>;
    case "codespan":
      return <code>{words(token.text)}</code>;
    case "strong":
      return isEmphasis(token, around) ? <strong>{all(token.tokens)}</strong> : words(token.raw);
    case "em":
      return isEmphasis(token, around) ? <em>{all(token.tokens)}</em> : words(token.raw);
    case "del":
      return token.raw.startsWith("~~") ? <del>{all(token.tokens)}</del> : words(token.raw);
    case "link":
      return /^https?:/.test(token.href) ? (
        <span title={token.href}>{all(token.tokens)}</span>
      ) : (
        words(token.raw)
      );
    case "checkbox":
      return <input type="checkbox" checked={token.checked} disabled />;
    case "text":
      return token.tokens ? all(token.tokens) : words(token.text);
    case "escape":
      return token.text;
    case "space":
      return null;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return words(token.raw);
  }
}

/** The stars of file patterns and of sums are no emphasis, and nor are the marks of `__init__`. */
function isEmphasis({ raw, text }: Tokens.Em | Tokens.Strong, { before, after }: Around): boolean {
  if (raw.startsWith("_")) return !raw.startsWith("__");
  const opensInPath = /^\**(\/|\.\w)/.test(text) || before.endsWith("/");
  const closesInPath = /[/.]\**$/.test(text) || after.startsWith("/");
  const inWords = /\w$/.test(before) && /^\w/.test(after);
  return !((opensInPath && closesInPath) || /^\**\.\w/.test(after) || inWords);
}

function words(text: string): ComponentChild[] {
  return text.split(POINTER).map((part, at) =>
    at % 2 === 0 ? (
      part
    ) : (
      <button
        type="button"
        class="pointer"
        title={`Show line ${part}`}
        onClick={() => send({ type: "point", line: Number(part) })}
      >
        {part}
      </button>
    ),
  );
}
