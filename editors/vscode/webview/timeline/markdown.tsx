// Markdown as elements. HTML stays text, links lead nowhere and images are never fetched.

import { lexer, type MarkedToken, type Token } from "marked";
import type { ComponentChild, VNode } from "preact";
import { useMemo } from "preact/hooks";

export function Markdown({ text }: { text: string }): VNode {
  return <div class="markdown">{useMemo(() => all(lexer(text)), [text])}</div>;
}

function all(tokens: Token[]): ComponentChild[] {
  return (tokens as MarkedToken[]).map(one);
}

function one(token: MarkedToken): ComponentChild {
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
      return <pre>{token.text}</pre>;
    case "codespan":
      return <code>{token.text}</code>;
    case "strong":
      return <strong>{all(token.tokens)}</strong>;
    case "em":
      return <em>{all(token.tokens)}</em>;
    case "del":
      return <del>{all(token.tokens)}</del>;
    case "link":
      return <span title={token.href}>{all(token.tokens)}</span>;
    case "text":
      return token.tokens ? all(token.tokens) : token.text;
    case "escape":
    case "image":
      return token.text;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    default:
      return token.raw;
  }
}
