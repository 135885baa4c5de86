import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  { rules: { 'no-unused-vars': ['error', { caughtErrors: 'none' }] } },
  { files: ['**/*.js'], languageOptions: { sourceType: 'script', globals: globals.browser } },
  { files: ['**/*.cjs', 'examples/*.js'], languageOptions: { globals: globals.node } },
];
