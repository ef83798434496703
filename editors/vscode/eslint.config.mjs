import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import ts from "typescript-eslint";

const asText = "Text from traces and chats must stay text.";

export default defineConfig(
  { ignores: ["dist", "src/protocol.ts", "test-results"] },
  js.configs.recommended,
  ts.configs.recommended,
  {
    files: ["src/**/*.ts", "webview/**/*.{ts,tsx}"],
    extends: [ts.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "no-restricted-syntax": [
        "error",
        { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: asText },
        { selector: "Identifier[name=/^(innerHTML|MarkdownString)$/]", message: asText },
        {
          selector: "Identifier[name=/^show(Information|Warning|Error)Message$/]",
          message: "These turn text into command links. Use src/notices.ts.",
        },
      ],
    },
  },
  { files: ["src/notices.ts"], rules: { "no-restricted-syntax": "off" } },
);
