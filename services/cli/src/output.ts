import { allPages } from '@retinue/client';
import { Option, type Command } from 'commander';

export interface OutputOptions {
  output: 'table' | 'json';
  fullId?: boolean;
}

export type Columns<Row> = Record<
  string,
  (row: Row, shorten: (id: string) => string) => string | number | boolean | null | undefined
>;

const MAX_CELL = 72;

/** Names and transcripts are other people's text, and must not be able to steer the terminal. */
export const printable = (text: string): string =>
  text.replaceAll('\r\n', '\n').replaceAll(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '\uFFFD');

export const notice = (line: string): void => console.error(printable(line));

export const withOutput = (command: Command, byDefault: OutputOptions['output']): Command =>
  command
    .addOption(new Option('--output <format>', 'how to print').choices(['table', 'json']).default(byDefault))
    .option('--full-id', 'do not shorten ids in a table');

/** `JSON.stringify` escapes only the lower control characters. */
export const asJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replaceAll(
    /[\x7f-\x9f]/g,
    (control) => `\\u00${control.charCodeAt(0).toString(16)}`,
  );

export function oneLine(text: string, max = MAX_CELL): string {
  const line = printable(text.slice(0, max * 4))
    .replaceAll(/\s+/g, ' ')
    .trim();
  return line.length > max ? `${line.slice(0, max - 1).toWellFormed()}…` : line;
}

function printTable(lines: string[][]): void {
  const widths = lines[0]!.map((_, column) =>
    lines.reduce((widest, line) => Math.max(widest, line[column]!.length), 0),
  );
  console.log(
    lines
      .map((line) =>
        line
          .map((cell, column) => cell.padEnd(widths[column]!))
          .join('  ')
          .trimEnd(),
      )
      .join('\n'),
  );
}

export function printList<Row>(rows: Row[], { output, fullId }: OutputOptions, columns: Columns<Row>): void {
  if (output === 'json') return console.log(asJson(rows, 2));
  const shorten = (id: string): string => (fullId ? id : id.slice(0, 8));
  const cells = rows.map((row) => Object.values(columns).map((cell) => oneLine(String(cell(row, shorten) ?? ''))));
  printTable([Object.keys(columns), ...cells]);
}

/** Prints at most `--limit` rows, and says so if there are more. */
export async function printFirst<Row>(
  read: Parameters<typeof allPages<Row>>[0],
  options: OutputOptions & { limit: number },
  columns: Columns<Row>,
): Promise<void> {
  const rows = await allPages(read, options.limit + 1);
  printList(rows.slice(0, options.limit), options, columns);
  if (rows.length > options.limit) notice(`There are more than these ${options.limit}. Raise --limit to see them.`);
}

/** Prints one resource, which a table shows as a list of one. */
export const printRow = <Row extends object>(row: Row, options: OutputOptions, columns: Columns<Row>): void =>
  options.output === 'json' ? printOne(row, options) : printList([row], options, columns);

/** As a table, one resource is a field to a line. */
export function printOne(resource: object, { output }: OutputOptions): void {
  if (output === 'json') return console.log(asJson(resource, 2));
  const text = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  printTable(
    Object.entries(resource)
      .filter(([, value]) => value !== undefined)
      .map(([field, value]) => [field, oneLine(text(value), 200)]),
  );
}
