import { existsSync, writeFileSync } from 'node:fs';
import { RetinueError, type Client } from '@retinue/client';
import type { FileRemark, Plan, PlanAgents, UnsetSecret } from '@retinue/contracts';
import { Option, type Command } from 'commander';
import { confirm, repeatable } from '../input.js';
import { asJson, notice, printable } from '../output.js';
import { agentId, runtimeId } from '../references.js';
import type { Session } from '../session.js';
import { warnIfSecretsWait } from './agent-secrets.js';

interface ExportFlags {
  file: string;
  agent?: string[];
  force?: boolean;
  allowCredentials?: boolean;
}

interface ApplyFlags {
  file: string;
  dryRun?: boolean;
  check?: boolean;
  prune?: boolean;
  plan?: string;
  runtimeId?: string[];
  yes?: boolean;
  output: 'text' | 'json';
}

/** Apart from the codes of failures, so that a pipeline can tell drift from a fault. */
const EXIT_DIFFERS = 6;

const HOW_TO_SET: Record<UnsetSecret['kind'], (name: string) => string> = {
  variable: (name) => `the variable ${name}, with "retinue agent env set"`,
  own_mcp_server: (name) => `its own MCP server ${name}, with "retinue agent mcp set"`,
  library_mcp_server: (name) => `the library's MCP server ${name}, with "retinue workspace mcp add"; then apply again`,
};

const remark = ({ path, message }: FileRemark): string => `${path}: ${message}`;
const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

async function exportTo(api: Client, { file, agent, force = false, allowCredentials }: ExportFlags): Promise<void> {
  const ids = agent && (await Promise.all(agent.map((ref) => agentId(api, ref)))).join();
  const input = { ids, allow_credentials: allowCredentials };
  if (/\.zip$/i.test(file)) {
    if (existsSync(file) && !force) throw new Error(`${file} exists. Add --force to replace it.`);
    writeFileSync(file, (await api.downloadAgents(input)).content, 'base64');
    return notice(`Wrote ${file}.`);
  }
  const [{ files }, { writeExport }] = await Promise.all([api.exportAgents(input), import('../export-folder.js')]);
  const { written, removed, kept } = writeExport(file, files, { force, isWhole: !ids });
  for (const path of kept) notice(`${path} is no longer in the workspace. It was edited, so it is left here.`);
  notice(`Exported ${counted(files.length, 'file')} to ${file}: ${written.length} written, ${removed.length} removed.`);
}

function printPlan({ plan_id, changes, unchanged, notes, unset }: Plan): void {
  const lines = [
    ...changes.map(({ action, kind, name, patch }) => `${action} ${kind} "${name}"\n${patch}`),
    ...notes.map(remark),
    ...unset.map(({ agent, kind, name }) => `Still to be set for "${agent}": ${HOW_TO_SET[kind](name)}.`),
    changes.length > 0
      ? `Plan ${plan_id}: ${counted(changes.length, 'change')}, ${unchanged} unchanged.`
      : `No changes: ${unchanged} unchanged.`,
  ];
  console.log(printable(lines.join('\n')));
}

async function applyAll(api: Client, source: Omit<PlanAgents, 'workspace_id'>, plan: Plan): Promise<FileRemark[]> {
  const notes: FileRemark[] = [];
  for (let { plan_id } = plan, remaining = plan.changes.length; remaining > 0;) {
    const part = await api.applyAgents({ ...source, plan_id });
    ({ plan_id, remaining } = part);
    notes.push(...part.notes);
    notice(`Applied ${plan.changes.length - remaining} of ${counted(plan.changes.length, 'change')}.`);
  }
  return notes;
}

async function apply(api: Client, flags: ApplyFlags): Promise<void> {
  const { readSource } = await import('../export-folder.js');
  const runtime_ids = await Promise.all((flags.runtimeId ?? []).map((ref) => runtimeId(api, ref)));
  const source = { ...(await readSource(flags.file)), prune: flags.prune, runtime_ids };
  const plan = await api.planAgents(source);
  if (flags.output === 'json') console.log(asJson(plan, 2));
  else if (plan.problems.length === 0) printPlan(plan);

  if (plan.problems.length > 0)
    throw new RetinueError('invalid_input', `Nothing was changed.\n${plan.problems.map(remark).join('\n')}`);
  if (plan.changes.length === 0) return;
  if ((flags.plan ?? plan.plan_id) !== plan.plan_id)
    throw new RetinueError(
      'plan_stale',
      `The workspace or the files have changed since plan ${flags.plan}. Nothing was changed.`,
    );
  if (flags.check) process.exitCode = EXIT_DIFFERS;
  if (flags.check || flags.dryRun) return;

  const removes = plan.changes.some(({ action }) => action === 'archive' || action === 'delete');
  if (!flags.yes && !flags.plan && (process.stdin.isTTY || removes)) await confirm('Apply these changes?');
  for (const note of await applyAll(api, source, plan)) notice(remark(note));
  await warnIfSecretsWait(api);
}

export function agentFileCommands(program: Command, session: Session): void {
  program
    .command('export')
    .description('write agents, skills and MCP assignments as files, with no secret')
    .requiredOption('-f, --file <path>', 'a folder, or a .zip')
    .option('--agent <agent>', 'only this agent and its skills; repeatable', repeatable)
    .option('--force', 'replace files that were edited, or that export did not write')
    .option('--allow-credentials', 'export even text that has the form of a credential')
    .action((flags: ExportFlags) => exportTo(session.api, flags));

  program
    .command('apply')
    .description('show how the workspace differs from some files, and make it match them')
    .requiredOption('-f, --file <path>', "a folder as exported, a .zip or .tar.gz of one, or one agent's file")
    .option('--dry-run', 'only show the plan')
    .option('--check', `as --dry-run, and exit with ${EXIT_DIFFERS} if anything would change`)
    .option('--prune', 'also archive agents, and delete unused skills, that the folder lacks')
    .option('--plan <id>', 'refuse unless the changes are still those of this plan')
    .option(
      '--runtime-id <runtime>',
      'stands in for runtimes of its tool that this workspace lacks; repeatable',
      repeatable,
    )
    .option('--yes', 'do not ask first')
    .addOption(new Option('--output <format>', 'how to print the plan').choices(['text', 'json']).default('text'))
    .action((flags: ApplyFlags) => apply(session.api, flags));
}
