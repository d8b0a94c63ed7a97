/** Checks two rules that oxlint cannot: where a service may hold SQL, and that its folders import one way. */
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const MAY_HOLD_SQL = /\.queries\.ts$|\/migrations\//;
const SQL =
  /\b(?:SELECT\s|INSERT INTO\s|DELETE FROM\s|UPDATE\s.*\sSET\s|(?:CREATE|ALTER|DROP) (?:TABLE|INDEX|SCHEMA)\s)/s;

/**
 * @param {ts.Node} node
 * @returns {boolean}
 */
function isSql(node) {
  if (ts.isStringLiteralLike(node) || ts.isTemplateExpression(node)) return SQL.test(node.getText());
  return (
    ts.isCallExpression(node) && ts.isPropertyAccessExpression(node.expression) && node.expression.name.text === 'query'
  );
}

/** @param {ts.SourceFile} file */
function sqlProblemsIn(file) {
  /** @type {string[]} */
  const problems = [];
  /**
   * @param {ts.Node} node
   * @returns {void}
   */
  function visit(node) {
    if (!isSql(node)) return ts.forEachChild(node, visit);
    const { line } = file.getLineAndCharacterOfPosition(node.getStart());
    problems.push(`${file.fileName}:${line + 1}: Use TypeORM, or move this SQL to a function in a *.queries.ts file.`);
  }
  if (!MAY_HOLD_SQL.test(file.fileName)) visit(file);
  return problems;
}

/** @typedef {Map<string, Map<string, string>>} Imports What each folder or file imports, with one import that shows it. */

/**
 * An import counts between the two entries of the deepest folder that holds both of its ends.
 * @param {ts.SourceFile[]} files
 */
function importsOf(files) {
  /** @type {Imports} */
  const imports = new Map();
  for (const { fileName, text } of files) {
    for (const { fileName: specifier } of ts.preProcessFile(text).importedFiles) {
      if (!specifier.startsWith('.')) continue;
      const ends = [fileName, join(dirname(fileName), specifier)].map((path) =>
        path.replace(/\.[jt]sx?$/, '').split('/'),
      );
      const depth = ends[0]?.findIndex((part, index) => part !== ends[1]?.[index]) ?? 0;
      const [from = '', to = ''] = ends.map(
        (parts) => parts.slice(0, depth + 1).join('/') + (parts.length > depth + 1 ? '/' : ''),
      );
      imports.set(from, (imports.get(from) ?? new Map()).set(to, `${fileName} imports ${specifier}`));
    }
  }
  return imports;
}

/**
 * Returns the imports that lead from a folder back to itself by the shortest way, if any do.
 * @param {Imports} imports
 * @param {string} folder
 */
function circleThrough(imports, folder) {
  /** @type {Map<string, string[]>} */
  const ways = new Map([[folder, []]]);
  for (const [from, way] of ways) {
    for (const [to, example] of imports.get(from) ?? []) {
      if (to === folder) return [...way, example];
      if (!ways.has(to)) ways.set(to, [...way, example]);
    }
  }
  return undefined;
}

/** @param {ts.SourceFile[]} files */
function importProblemsIn(files) {
  const imports = importsOf(files);
  const circles = [...imports.keys()].flatMap((entry) => {
    const circle = entry.endsWith('/') && circleThrough(imports, entry);
    return circle ? [`Folders must import one way, but:\n  ${circle.toSorted().join('\n  ')}`] : [];
  });
  return [...new Set(circles)];
}

/** @param {string} service */
function problemsIn(service) {
  const source = join('services', service, 'src');
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' })
    .filter((path) => /(?<!\.spec)\.tsx?$/.test(path))
    .map((path) => join(source, path))
    .map((path) => ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true));
  return [...files.flatMap(sqlProblemsIn), ...importProblemsIn(files)];
}

const problems = readdirSync('services').flatMap(problemsIn);
for (const problem of problems) console.error(problem);
if (problems.length > 0) process.exitCode = 1;
