import js from "@eslint/js";

// tsc knows the browser's names, and a test that misspells one fails.
export default [js.configs.recommended, { rules: { "no-undef": "off" } }];
