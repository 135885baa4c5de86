import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

// Text from a trace must never become markup.
const markupSinks =
  'Identifier[name=/^(innerHTML|outerHTML|insertAdjacentHTML)$/], JSXIdentifier[name=dangerouslySetInnerHTML]';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  { rules: { 'no-unused-vars': ['error', { caughtErrors: 'none' }] } },
  { files: ['**/*.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
  { files: ['src/speedometer/*.js'], languageOptions: { sourceType: 'module' } },
  { files: ['**/*.cjs', 'examples/*.js'], languageOptions: { globals: globals.node } },
  { files: ['{tests,bench}/**/*.mjs'], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  ...typescript.configs.strict.map((config) => ({ ...config, files: ['web/**/*.{ts,tsx}'] })),
  {
    files: ['web/**/*.{ts,tsx}'],
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  { files: ['web/**/*.{ts,tsx}', 'src/**/*.js'], rules: { 'no-restricted-syntax': ['error', markupSinks] } },
];
