/** Writes what is derived from the contracts and the tools' descriptors. With `--check`, fails instead if any of it is out of date. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { OPERATIONS, takesKey, type Operation } from '@retinue/contracts';
import { extendFieldNumbers, FIELD_NUMBERS, openApiDocument, protoFile } from '@retinue/contracts/derive/index';
import { STALL_REASONS } from '@retinue/harnesses';
import { comparisonTable } from '@retinue/harnesses/comparison';
import { eventTable } from './event-table.js';
import { serviceFiles } from './service-files.js';

const asJson = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

const numbers = extendFieldNumbers(FIELD_NUMBERS);
function traitsOf(operation: Operation): string {
  if (operation.follow) return `, { cursor: '${operation.follow.cursorField}' }`;
  return takesKey(operation) ? `, { adds: ${Boolean(operation.creates ?? operation.adds)} }` : '';
}
const routes = OPERATIONS.map(
  (operation) => `  ${operation.name}: ['${operation.method}', '${operation.path}'${traitsOf(operation)}],\n`,
);

const GENERATED_TABLE = /(?<=<!-- prettier-ignore-start -->\n)[^]*(?=<!-- prettier-ignore-end -->)/;
const withTable = (page: string, table: string) => ({
  [page]: readFileSync(page, 'utf8').replace(GENERATED_TABLE, () => `${table}\n`),
});

const files = {
  ...serviceFiles(),
  ...withTable('docs/tools.md', comparisonTable()),
  ...withTable('docs/architecture.md', eventTable()),
  'libs/contracts/src/field-numbers.json': asJson(numbers),
  'libs/contracts/src/stall-reasons.generated.ts':
    `// Generated from the tools' descriptors by "npm run generate", because the contracts import no tool.\n` +
    `export const STALL_REASONS: \`\${string}_inactivity\`[] = ${JSON.stringify(STALL_REASONS)};\n`,
  'api/openapi.json': asJson(openApiDocument()),
  'api/retinue.proto': protoFile(numbers),
  'libs/client/src/routes.generated.ts':
    '// Generated from libs/contracts by "npm run generate", so that clients load no validation code.\n' +
    `export const ROUTES = {\n${routes.join('')}} as const;\n`,
};

const stale = Object.entries(files).filter(
  ([path, content]) => !existsSync(path) || readFileSync(path, 'utf8') !== content,
);
if (!process.argv.includes('--check')) {
  for (const [path, content] of stale) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
} else if (stale.length > 0) {
  console.error(`Out of date: ${stale.map(([path]) => path).join(', ')}. Run "npm run generate".`);
  process.exitCode = 1;
}
