import * as vscode from "vscode";

/** Loads one of the bundled pages. Its data arrives only as messages, never as markup. */
export function loadPage(
  webview: vscode.Webview,
  extension: vscode.Uri,
  name: "timeline" | "replay" | "pin",
): void {
  const dist = vscode.Uri.joinPath(extension, "dist");
  const url = (file: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, file)).toString();
  const own = webview.cspSource;
  webview.options = { enableScripts: true, localResourceRoots: [dist] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${own}; style-src ${own}; font-src ${own}">
    <link rel="stylesheet" href="${url(`${name}.css`)}">
  </head>
  <body class="${name}"><script src="${url(`${name}.js`)}"></script></body>
</html>`;
}
