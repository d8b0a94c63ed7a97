import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import tailwind from '@tailwindcss/vite';
import { defineConfig, type Plugin } from 'vite';

const root = join(import.meta.dirname, '../..');
const outDir = join(root, 'dist/console');

const precompress: Plugin = {
  name: 'precompress',
  writeBundle() {
    for (const name of readdirSync(join(outDir, 'assets')).filter((file) => /\.(js|css|svg)$/.test(file))) {
      const path = join(outDir, 'assets', name);
      const content = readFileSync(path);
      writeFileSync(`${path}.gz`, gzipSync(content, { level: 9 }));
      writeFileSync(`${path}.br`, brotliCompressSync(content, { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } }));
    }
  },
};

export default defineConfig({
  plugins: [tailwind(), precompress],
  logLevel: 'warn',
  resolve: {
    // Only these can be loaded, so no validation code reaches the browser.
    alias: [
      { find: /^@retinue\/client\/(.+)$/, replacement: `${root}/libs/client/src/$1.ts` },
      { find: '@retinue/formats/markdown', replacement: `${root}/libs/formats/src/markdown.ts` },
      {
        find: /^@retinue\/contracts\/(addresses|draft-settings|errors|names|numbers|pages|\w+-states)$/,
        replacement: `${root}/libs/contracts/src/$1.ts`,
      },
    ],
  },
  build: {
    outDir,
    emptyOutDir: true,
    license: { fileName: 'licenses.md' },
    assetsInlineLimit: 0,
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
    rolldownOptions: {
      checks: { pluginTimings: false, moduleLevelDirective: false },
      output: { codeSplitting: { groups: [{ name: 'core', test: /src\/(kit|api|people)\/|lucide-react/ }] } },
    },
  },
  server: { proxy: { '/api/v1': 'http://127.0.0.1:7420' } },
});
